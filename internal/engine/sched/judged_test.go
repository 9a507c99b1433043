package sched

import (
	"testing"

	"github.com/ralph-squad/ralph/squad/plan"
)

func TestJudged(t *testing.T) {
	for _, c := range []struct {
		step   plan.Step
		gate   []string
		judged bool
	}{
		{plan.Step{}, []string{"make"}, true},
		{plan.Step{Accept: []string{"true"}}, nil, false},
		{plan.Step{AcceptFiles: []string{"a"}}, nil, false},
		{plan.Step{Run: "true"}, nil, false},
		{plan.Step{Branch: "b"}, nil, true},
		{plan.Step{Branch: "b"}, []string{"make"}, false},
	} {
		if Judged(c.step, c.gate) != c.judged {
			t.Errorf("%+v with the gate %q: judged is not %v", c.step, c.gate, c.judged)
		}
	}
}
