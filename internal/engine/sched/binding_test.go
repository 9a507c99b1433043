package sched

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/squad/plan"
)

func TestAnAcceptanceBindsAgainWhenItsReplacementIsGone(t *testing.T) {
	t.Parallel()
	landed := func(id string, after ...string) Step {
		return Step{Step: plan.Step{ID: id, After: after}, Commit: "commit of " + id}
	}
	carried := func(revertedBy, id string, after ...string) Step {
		s := landed(id, after...)
		s.Earlier = &EarlierLanding{Commit: s.Commit, RevertedBy: revertedBy, Waived: revertedBy != ""}
		return s
	}
	checks := func(id string, after ...string) Step { return Step{Step: plan.Step{ID: id, After: after}} }
	undoB := landed("undo")
	undoB.Undoes = []string{"b"}
	for name, c := range map[string]struct {
		steps []Step
		want  string
	}{
		"replaced":               {[]Step{landed("a"), landed("b", "a")}, "b"},
		"undone":                 {[]Step{landed("a"), landed("b", "a"), undoB}, "a undo"},
		"one of two undone":      {[]Step{landed("a"), landed("b", "a"), landed("c", "a"), undoB}, "c undo"},
		"the middle undone":      {[]Step{landed("a"), landed("b", "a"), landed("c", "b"), undoB}, "c undo"},
		"carried and undone":     {[]Step{carried("", "a"), carried("", "b", "a"), undoB}, "a undo"},
		"a check of undone work": {[]Step{landed("b"), checks("c", "b"), landed("d"), undoB}, "d undo"},
		"a check of other work":  {[]Step{landed("b"), landed("d"), checks("c", "d"), undoB}, "d c undo"},
		"a check of nothing":     {[]Step{landed("b"), checks("c"), undoB}, "undo"},
		"reverted by hand":       {[]Step{carried("", "a"), carried("a revert", "b", "a")}, "a"},
	} {
		got := strings.Join(IDs(Binding(c.steps)), " ")
		if got != c.want {
			t.Errorf("%s: %q bind, want %q", name, got, c.want)
		}
	}
}
