package squad_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
)

func TestAViewCanReadARunThroughSquadAlone(t *testing.T) {
	t.Parallel()
	sq, status := runSteps(t, &scripted{}, func(job *squad.Job) {
		job.Config.Attempts = 1
		job.Config.Gate = []string{"echo gated"}
		job.Plan.Steps = []plan.Step{
			{ID: "good", Title: "Good", Run: "seq 1000; echo hello >good"},
			{ID: "bad", Title: "Bad", Run: "touch bad", Accept: []string{"echo wrong; exit 7"}},
			{ID: "never", Title: "Never", Run: "true", After: []string{"bad"}},
		}
	})
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	// wrote checks what has been written to out since the last call.
	wrote := func(what, phrase string, want bool) {
		t.Helper()
		testkit.Equal(t, fmt.Sprintf("%s holds %q", what, phrase), strings.Contains(out.String(), phrase), want)
		out.Reset()
	}

	must(sq.WriteLog(t.Context(), &out, "", "good", 1, squad.LogOptions{Follow: true}))
	wrote("the log", "\n1\n2\n3\n", true)
	must(sq.WriteLog(t.Context(), &out, "", "good", 1, squad.LogOptions{Tail: 1000}))
	testkit.Equal(t, "the tail has the end", strings.Contains(out.String(), "\n999\n1000\n"), true)
	wrote("the tail", "\n1\n2\n3\n", false)
	must(sq.WriteMergeLog(t.Context(), &out, "", squad.LogOptions{}))
	wrote("the merge log", "gated", true)
	must(sq.WriteDiff(&out, "", "good", squad.DiffOptions{}))
	wrote("the diff", "+hello", true)

	must(sq.WriteLog(t.Context(), &out, "", "never", 1, squad.LogOptions{}))
	must(sq.WriteDiff(&out, "", "never", squad.DiffOptions{}))
	testkit.Equal(t, "the log and diff of a step that never ran", out.String(), "")
	_, err := sq.Evidence("", "never")
	testkit.Equal(t, "it has no evidence", errors.Is(err, squad.ErrNoEvidence), true)
	_, err = sq.Step("", "missing")
	testkit.Equal(t, "an unknown step is ErrNoStep", errors.Is(err, squad.ErrNoStep), true)
	_, err = sq.Checks("missing", "good")
	testkit.Equal(t, "an unknown run is ErrNoRun", errors.Is(err, squad.ErrNoRun), true)

	_, err = sq.Send(t.Context(), "", squad.Command{Verb: squad.VerbRetry, Steps: []string{"bad"}})
	testkit.Equal(t, "a command for a stopped run is ErrNotRunning", errors.Is(err, squad.ErrNotRunning), true)

	checks, err := sq.Checks(status.Run, "bad")
	must(err)
	last := checks[len(checks)-1]
	testkit.Equal(t, "the failed check", fmt.Sprintln(last.Stage, last.Passed, last.ExitCode), "step false 7\n")
	attempts, err := sq.Attempts("")
	must(err)
	testkit.Equal(t, "attempts", len(attempts), 2)

	stored, err := sq.Events("", 0)
	must(err)
	var watched []squad.Event
	for event, err := range sq.Watch(t.Context(), "", stored[0].Seq) {
		must(err)
		watched = append(watched, event)
	}
	testkit.Equal(t, "the watched events", fmt.Sprint(watched), fmt.Sprint(stored[1:]))
}
