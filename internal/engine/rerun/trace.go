package rerun

import (
	"cmp"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/trailers"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Traced is what a commit of the target holds of a run's work.
type Traced struct {
	// fates has an entry for each step that has a commit, by its id.
	fates map[string]worktree.Fate
	// Whole is set if the target's history holds all of them.
	Whole bool
}

// Holds reports whether the target's history has a step's work. A step that
// changed nothing holds as long as the work around it does.
func (t Traced) Holds(id string) bool {
	fate, committed := t.fates[id]
	if !committed {
		return t.Whole
	}
	return fate.Holder != ""
}

// Trace looks for the work of a run's steps in a commit of its target, also
// where the user has rebased, amended or squashed it.
func Trace(repo *worktree.Repo, run store.Run, steps []sched.Step, target string) (Traced, error) {
	var ids []string
	var sought []worktree.Sought
	for _, s := range steps {
		if s.FirstCommit() == "" {
			continue
		}
		earlier := cmp.Or(s.Earlier, &sched.EarlierLanding{})
		ids = append(ids, s.ID)
		sought = append(sought, worktree.Sought{
			Commit:   s.FirstCommit(),
			Copy:     earlier.Copy,
			Trailers: trailers.Format(cmp.Or(earlier.Run, run.ID), cmp.Or(earlier.Step, s.ID)),
			Base:     s.Attempt.Base,
			Files:    s.Attempt.Files,
		})
	}
	if len(sought) == 0 {
		// The run changed nothing, so its steps rest on the commit that they saw.
		fates, err := repo.Trace([]worktree.Sought{{Commit: run.Tip}}, run.Target, target)
		return Traced{Whole: err == nil && fates[0].Holder != ""}, err
	}
	fates, err := repo.Trace(sought, run.Target, target)
	if err != nil {
		return Traced{}, err
	}
	found := Traced{fates: map[string]worktree.Fate{}, Whole: true}
	for i, id := range ids {
		found.fates[id] = fates[i]
		found.Whole = found.Whole && fates[i].Holder != ""
	}
	return found, nil
}
