package rerun

import (
	"slices"

	"github.com/ralph-squad/ralph/store"
)

// StillRead returns the ids of the runs whose steps this package may yet read, if
// all those for which mayGo is true were removed. The runs are a repository's, newest first.
func StillRead(runs []store.Run, mayGo func(store.Run) bool) map[string]bool {
	type plan struct{ source, target string }
	byPlan := map[plan][]store.Run{}
	for _, run := range runs {
		if run.Source != "" {
			key := plan{source: run.Source, target: run.Target}
			byPlan[key] = append(byPlan[key], run)
		}
	}
	read := map[string]bool{}
	for _, ofPlan := range byPlan {
		// RefuseIfTakenOver reads every run after one that may be revived.
		olderMayBeRevived := false
		for i, run := range slices.Backward(ofPlan) {
			read[run.ID] = i < maxHistory || olderMayBeRevived
			if !mayGo(run) && !allLanded(run) {
				olderMayBeRevived = true
			}
		}
	}
	return read
}
