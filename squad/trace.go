package squad

import (
	"cmp"

	"github.com/ralph-squad/ralph/internal/engine/commitmsg"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// tracedWork is what a commit of the target holds of a run's work.
type tracedWork struct {
	// fates has an entry for each step that has a commit, by its id.
	fates map[string]worktree.Fate
	// whole is set if the target's history holds all of them.
	whole bool
}

// holds reports whether the target's history has a step's work. A step that
// changed nothing holds as long as the work around it does.
func (t tracedWork) holds(id string) bool {
	fate, committed := t.fates[id]
	if !committed {
		return t.whole
	}
	return fate.Holder != ""
}

// traceWork looks for the work of a run's steps in a commit of its target.
func traceWork(repo *worktree.Repo, run store.Run, steps []*candidate, target string) (tracedWork, error) {
	var committed []*candidate
	var sought []worktree.Sought
	for _, c := range steps {
		if c.task.Commit == "" {
			continue
		}
		committed = append(committed, c)
		sought = append(sought, worktree.Sought{
			Commit:   cmp.Or(c.carried.Commit, c.task.Commit),
			Copy:     c.carried.Copy,
			Trailers: commitmsg.Trailers(cmp.Or(c.carried.Run, run.ID), cmp.Or(c.carried.Step, c.step.ID)),
			Base:     c.task.Base,
			Files:    c.task.Files,
		})
	}
	if len(sought) == 0 {
		// The run changed nothing, so its steps rest on the commit that they saw.
		fates, err := repo.Trace([]worktree.Sought{{Commit: run.Tip}}, run.Target, target)
		return tracedWork{whole: err == nil && fates[0].Holder != ""}, err
	}
	fates, err := repo.Trace(sought, run.Target, target)
	if err != nil {
		return tracedWork{}, err
	}
	found := tracedWork{fates: map[string]worktree.Fate{}, whole: true}
	for i, c := range committed {
		found.fates[c.step.ID] = fates[i]
		found.whole = found.whole && fates[i].Holder != ""
	}
	return found, nil
}
