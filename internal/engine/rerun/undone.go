package rerun

import (
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// undoneSteps returns the ids of a run's steps that the target no longer has
// because the user has undone them.
func undoneSteps(steps []sched.Step, found Traced) map[string]bool {
	undone := map[string]bool{}
	for _, s := range steps {
		for _, id := range s.Undoes {
			if s.Stage.Complete() && (found.Holds(s.ID) || !found.Holds(id)) {
				undone[id] = true
			}
		}
	}
	for _, s := range steps {
		if s.Mends != nil && undone[s.ID] {
			undone[s.Mends.Step] = true // its findings are back
		}
	}
	return undone
}

// undoneInOlderRuns returns the commits of the steps that the user has undone in an
// older run since a later one began. The later run still takes them for done.
func (h *History) undoneInOlderRuns(later store.Run) (map[string]bool, error) {
	commits := map[string]bool{}
	isUndo := func(s sched.Step) bool { return len(s.Undoes) > 0 }
	for _, run := range h.runs {
		if !run.Created.Before(later.Created) || run.Ended.Before(later.Created) {
			continue
		}
		steps, err := stored.Steps(h.db, run.ID)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(steps, isUndo) {
			continue
		}
		found, err := Trace(h.repo, run, steps, h.next.Base)
		if err != nil {
			return nil, err
		}
		undone := undoneSteps(steps, found)
		for _, s := range steps {
			if undone[s.ID] && s.FirstCommit() != "" {
				commits[s.FirstCommit()] = true
			}
		}
	}
	return commits, nil
}
