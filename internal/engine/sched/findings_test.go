package sched

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

func TestAnAgentThatChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		builtin     bool
		output      string
		want        Stage
		emptyHanded bool
	}{
		"a built-in agent asks":       {true, "Which database?", NeedsAnswer, true},
		"unless it declares it":       {true, "Looked.\n**RALPH_NO_CHANGE: it is there**\n", Checking, false},
		"with a reason":               {true, "RALPH_NO_CHANGE:", NeedsAnswer, true},
		"any other goes on, in doubt": {false, "Which database?", Checking, true},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, "a", func(s *setup) { s.providers[0].Builtin = c.builtin })
			job := take[StartWork](h, "a").Job
			exit := work.Exit{Output: c.output}
			h.apply(WorkerExited{Job: job, Steps: []work.Exited{{Step: "a", Exit: exit}}})
			h.apply(WorkEnded{Job: job, Results: []AttemptResult{{Step: "a", Edited: work.Edited{Snapshot: "s", Exit: &exit}}}})
			s := h.run.Steps()[0]
			if s.Stage != c.want || s.Attempt.Exit.EmptyHanded != c.emptyHanded {
				t.Fatalf("it is %s, and empty-handed is %v", s.Stage, s.Attempt.Exit.EmptyHanded)
			}
			if s.Stage == NeedsAnswer && s.Question != c.output {
				t.Errorf("it asks %q", s.Question)
			}
		})
	}
}

func TestOnDoubt(t *testing.T) {
	for holds, want := range map[bool]Stage{false: Queued, true: Held} {
		h := start(t, "a", func(s *setup) { s.HoldDoubts = holds })
		h.exit("a", work.Exit{})
		h.apply(VerifyEnded{Job: take[StartVerify](h, "a").Job, Findings: Findings{Doubts: []Doubt{{Kind: Undid}}}})
		if got := h.run.Steps()[0].Stage; got != want {
			t.Errorf("with HoldDoubts %v it is %s, want %s", holds, got, want)
		}
	}
}
