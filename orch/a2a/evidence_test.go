package a2a_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/orch/a2a"
)

var whole = a2a.Evidence{Ran: "make", ExitCode: 2, Output: "said", Diff: "+x", FilesChanged: []string{"a b", "é"}}

func TestEncoding(t *testing.T) {
	for want, ev := range map[string]a2a.Evidence{
		`{"exit_code":0}`: {},
		`{"ran":"make","exit_code":2,"output":"said","diff":"+x","files_changed":["a b","é"]}`: whole,
	} {
		if got, err := a2a.MarshalEvidence(ev); got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
		if got, err := a2a.UnmarshalEvidence(want); !reflect.DeepEqual(got, ev) || err != nil {
			t.Errorf("got %+v, %v; want %+v", got, err, ev)
		}
	}
	if _, err := a2a.UnmarshalEvidence("{"); err == nil {
		t.Error("broken JSON was read")
	}
}

func TestOutputKeepsItsEndAndDiffItsStart(t *testing.T) {
	long := "start" + strings.Repeat("é", 1<<20) + "end"
	ev, err := a2a.EvidenceFromMessage(a2a.NewEvidenceMessage(a2a.RoleAgent, "t", "c", a2a.Evidence{Output: long, Diff: long}))
	if err != nil || len(ev.Output) > 32<<10 || len(ev.Diff) > 128<<10 || !utf8.ValidString(ev.Output+ev.Diff) ||
		!strings.HasSuffix(ev.Output, "end") || !strings.HasPrefix(ev.Diff, "start") {
		t.Errorf("%d bytes of output, %d of diff, %v", len(ev.Output), len(ev.Diff), err)
	}
}

func TestMessagesSurviveTheWire(t *testing.T) {
	sent := a2a.NewEvidenceMessage(a2a.RoleAgent, "task", "context", whole)
	if len(sent.Parts) != 1 || sent.TaskID != "task" || sent.ContextID != "context" || sent.Role != a2a.RoleAgent {
		t.Errorf("%+v", sent)
	}
	sent.Parts = append(sdk.ContentParts{sdk.NewTextPart("before")}, sent.Parts[0], sdk.NewDataPart(map[string]any{"ran": "second"}))
	wire, err := json.Marshal(sent)
	if err != nil {
		t.Fatal(err)
	}
	var received a2a.Message
	if err := json.Unmarshal(wire, &received); err != nil {
		t.Fatal(err)
	}
	if got, err := a2a.EvidenceFromMessage(&received); !reflect.DeepEqual(got, whole) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, empty := range []*a2a.Message{nil, sdk.NewMessage(a2a.RoleUser, sdk.NewTextPart("words"))} {
		if _, err := a2a.EvidenceFromMessage(empty); err == nil {
			t.Errorf("evidence was read from %+v", empty)
		}
	}
}
