package report

import (
	"testing"

	"github.com/ralph-squad/ralph/squad"
)

func TestAStepWantsOnlyWhatItsRunWouldAccept(t *testing.T) {
	t.Parallel()
	type step = squad.StepStatus
	const waits = squad.StateInputRequired
	for name, c := range map[string]struct {
		step        step
		want        Want
		needsPerson bool
	}{
		"held":        {step{State: waits, Held: true}, WantsReview, true},
		"taken":       {step{State: waits, Taken: true}, WantsSubmit, true},
		"asking":      {step{State: waits, Question: "Which?"}, WantsAnswer, true},
		"unapproved":  {step{State: waits}, WantsStart, true},
		"failed":      {step{State: squad.StateFailed}, WantsRetry, true},
		"canceled":    {step{State: squad.StateCanceled}, WantsRetry, false},
		"undone":      {step{State: squad.StateCanceled, Undone: true}, WantsNothing, false},
		"failed undo": {step{State: squad.StateFailed, Undoes: []string{"a"}}, WantsNothing, false},
		"working":     {step{State: squad.StateWorking}, WantsNothing, false},
	} {
		if got := WantOf(squad.RunWaiting, c.step); got != c.want {
			t.Errorf("%s: it wants %q, not %q", name, got, c.want)
		}
		if got := NeedsPerson(squad.RunWaiting, c.step); got != c.needsPerson {
			t.Errorf("%s: NeedsPerson is %t", name, got)
		}
		if got := WantOf(squad.RunReplaced, c.step); got != WantsNothing {
			t.Errorf("%s: in a replaced run it wants %q", name, got)
		}
	}
}
