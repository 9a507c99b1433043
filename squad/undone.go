package squad

import (
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/control"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
)

// markUndone shows the steps that have been reverted as not done. In the store
// they stay complete, since nothing changes a complete step.
func (s *Squad) markUndone(run string, shown []StepStatus) error {
	// Reading the whole steps costs more, and few runs need it.
	if !slices.ContainsFunc(shown, func(step StepStatus) bool { return strings.HasPrefix(step.ID, control.UndoID) }) {
		return nil
	}
	steps, err := stored.Steps(s.db, run)
	if err != nil {
		return err
	}
	undoes := map[string][]string{}
	undoneBy := map[string]string{}
	onTarget := map[string]bool{}
	isBranch := map[string]bool{}
	for _, step := range steps {
		isBranch[step.ID] = step.Branch != ""
		onTarget[step.ID] = step.Stage == sched.Landed
		undoes[step.ID] = step.Undoes
		for _, id := range step.Undoes {
			// Work that is on the target stays until its undo is there too.
			if step.Stage.Complete() && (step.Stage != sched.Merged || !onTarget[id]) {
				undoneBy[id] = step.ID
			}
		}
	}
	for i := range shown {
		step := &shown[i]
		step.Undoes = undoes[step.ID]
		if undo := undoneBy[step.ID]; undo != "" {
			step.Undone = true
			step.State = StateCanceled
			step.Outcome = OutcomeSkipped
			step.Reason = "step " + undo + " has reverted it, so the next run of the plan does it again"
			if isBranch[step.ID] {
				step.Reason = "step " + undo + " has reverted it. Git still counts the branch as merged: " +
					"to bring it back, revert that step's commit"
			}
			step.Verified = false
			step.Broken = false
			step.Proof = ""
			step.Doubts = []Doubt{}
		}
	}
	return nil
}
