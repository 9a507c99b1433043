package a2a

import (
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// The most bytes of each field that evidence carries. The whole output is in
// the step's log, and the whole diff is in git.
const (
	maxOutput = 32 << 10
	maxDiff   = 128 << 10
)

// Evidence is what a worker submits for a step. It never completes the step:
// the orchestrator runs the step's checks itself.
type Evidence struct {
	// Ran is the command or agent that did the work. It is advisory.
	Ran string `json:"ran,omitempty"`
	// ExitCode is how Ran ended. It is advisory.
	ExitCode int `json:"exit_code"`
	// Output is what the worker said. Encoding keeps its last 32 KiB.
	Output string `json:"output,omitempty"`
	// Diff is the patch, taken from git. Encoding keeps its first 128 KiB.
	Diff string `json:"diff,omitempty"`
	// FilesChanged lists the changed paths, taken from git. A renamed file is
	// there under both names.
	FilesChanged []string `json:"files_changed,omitempty"`
}

func (ev Evidence) bounded() Evidence {
	ev.Output = text.Tail(ev.Output, maxOutput)
	ev.Diff = text.Head(ev.Diff, maxDiff)
	return ev
}

// MarshalEvidence encodes ev as JSON, with Output and Diff bounded.
func MarshalEvidence(ev Evidence) (string, error) {
	raw, err := json.Marshal(ev.bounded())
	if err != nil {
		return "", fmt.Errorf("encode evidence: %w", err)
	}
	return string(raw), nil
}

// UnmarshalEvidence decodes what MarshalEvidence wrote.
func UnmarshalEvidence(raw string) (Evidence, error) {
	var ev Evidence
	if err := json.Unmarshal([]byte(raw), &ev); err != nil {
		return Evidence{}, fmt.Errorf("decode evidence: %w", err)
	}
	return ev, nil
}

// NewEvidenceMessage returns a message whose one part holds ev as data.
func NewEvidenceMessage(role MessageRole, taskID, contextID string, ev Evidence) *Message {
	// The SDK's stores copy data with gob, which takes plain JSON values but no
	// struct of ours.
	ev = ev.bounded()
	data := map[string]any{"exit_code": float64(ev.ExitCode)}
	for key, value := range map[string]string{"ran": ev.Ran, "output": ev.Output, "diff": ev.Diff} {
		if value != "" {
			data[key] = value
		}
	}
	if len(ev.FilesChanged) > 0 {
		files := make([]any, len(ev.FilesChanged))
		for i, file := range ev.FilesChanged {
			files[i] = file
		}
		data["files_changed"] = files
	}
	msg := sdk.NewMessage(role, sdk.NewDataPart(data))
	msg.TaskID, msg.ContextID = sdk.TaskID(taskID), contextID
	return msg
}

// EvidenceFromMessage decodes the first data part of msg. It is an error if
// there is none.
func EvidenceFromMessage(msg *Message) (Evidence, error) {
	if msg == nil {
		return Evidence{}, errors.New("no message to read evidence from")
	}
	for _, part := range msg.Parts {
		if part == nil {
			continue
		}
		if data, ok := part.Content.(sdk.Data); ok {
			raw, err := json.Marshal(data.Value)
			if err != nil {
				return Evidence{}, fmt.Errorf("decode evidence: %w", err)
			}
			return UnmarshalEvidence(string(raw))
		}
	}
	return Evidence{}, errors.New("the message has no data part to read evidence from")
}
