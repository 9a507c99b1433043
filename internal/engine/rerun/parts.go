package rerun

import (
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/sched"
)

// savedParts returns the work that a step's parts have done for its findings, and that the target lacks.
func savedParts(then *sched.Step, earlier []*sched.Step, run string, found Traced) []sched.SavedPart {
	if then.Kind() != sched.FixStep {
		return nil
	}
	var saved []sched.SavedPart
	for _, part := range earlier {
		isReady := part.Stage == sched.Merged && !found.Holds(part.ID)
		isKept := isReady || !part.Stage.Complete() && hasUnjudgedWork(part)
		if part.IsPartOf(then.ID) && isKept && part.Next.Work.Snapshot != part.Next.Work.Base {
			wasHeld := part.Stage == sched.Held
			saved = append(saved, sched.SavedPart{Run: run, Items: part.Items, Work: part.Next.Work, WasHeld: wasHeld})
		}
	}
	return slices.Concat(saved, then.Saved)
}
