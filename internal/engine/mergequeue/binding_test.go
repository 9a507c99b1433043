package mergequeue

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/squad/plan"
)

func TestAnAcceptanceBindsAgainWhenItsReplacementIsGone(t *testing.T) {
	t.Parallel()
	landed := func(id string, after ...string) sched.Step {
		return sched.Step{Step: plan.Step{ID: id, After: after}, Commit: "commit of " + id}
	}
	carried := func(revertedBy, id string, after ...string) sched.Step {
		s := landed(id, after...)
		s.Earlier = &sched.EarlierLanding{Commit: s.Commit, RevertedBy: revertedBy, Waived: revertedBy != ""}
		return s
	}
	undoB := landed("undo")
	undoB.Undoes = []string{"b"}
	for name, c := range map[string]struct {
		steps []sched.Step
		want  string
	}{
		"replaced":           {[]sched.Step{landed("a"), landed("b", "a")}, "b"},
		"undone":             {[]sched.Step{landed("a"), landed("b", "a"), undoB}, "a undo"},
		"one of two undone":  {[]sched.Step{landed("a"), landed("b", "a"), landed("c", "a"), undoB}, "c undo"},
		"the middle undone":  {[]sched.Step{landed("a"), landed("b", "a"), landed("c", "b"), undoB}, "c undo"},
		"carried and undone": {[]sched.Step{carried("", "a"), carried("", "b", "a"), undoB}, "a undo"},
		"reverted by hand":   {[]sched.Step{carried("", "a"), carried("a revert", "b", "a")}, "a"},
	} {
		got := strings.Join(sched.IDs(Binding(c.steps)), " ")
		if got != c.want {
			t.Errorf("%s: %q bind, want %q", name, got, c.want)
		}
	}
}
