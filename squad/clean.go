package squad

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Cleaned is what Clean has removed, and what it has kept.
type Cleaned struct {
	Worktrees int      `json:"worktrees"`
	Branches  []string `json:"branches"`
	// Kept holds the branches with work that has not landed, of a run that may
	// go on, or that are checked out.
	Kept []string `json:"kept"`
	// Saved holds the branches with what a person changed in an idle worktree.
	// Clean never removes them.
	Saved []string `json:"saved,omitempty"`
}

// Clean removes the worktrees that no run is using, and the branches of runs
// that have ended. Work that has not landed goes only with force, which also
// cancels a run that could have gone on. Live runs, logs and records stay.
func (s *Squad) Clean(force bool) (Cleaned, error) {
	cleaned := Cleaned{Branches: []string{}, Kept: []string{}}
	var err error
	// First, since a worktree may hold work that has yet to get its branch.
	cleaned.Worktrees, err = s.repo.Pool(s.db.Home(), worktree.Provisioning{}).Remove()
	if err != nil {
		return cleaned, err
	}
	branches, err := s.repo.Branches("ralph/")
	if err != nil {
		return cleaned, err
	}
	for _, name := range slices.Sorted(maps.Keys(branches)) {
		if strings.HasPrefix(name, worktree.SavedPrefix) {
			cleaned.Saved = append(cleaned.Saved, name)
		}
	}
	if force {
		if err := s.removeAllTaken(); err != nil {
			return cleaned, err
		}
	}
	checkouts, err := s.repo.Checkouts()
	if err != nil {
		return cleaned, err
	}
	runs, err := s.db.Runs(s.repo.Common)
	for _, run := range runs {
		own := maps.Clone(branches)
		maps.DeleteFunc(own, func(name, _ string) bool { return !strings.HasPrefix(name, stored.BranchPrefix(run.ID)) })
		if len(own) == 0 {
			continue
		}
		gone, err := s.cleanRun(run.ID, maps.Clone(own), checkouts, force)
		if err != nil {
			return cleaned, err
		}
		for _, name := range slices.Sorted(maps.Keys(own)) {
			if gone[name] != "" {
				cleaned.Branches = append(cleaned.Branches, name)
			} else {
				cleaned.Kept = append(cleaned.Kept, name)
			}
		}
	}
	return cleaned, err
}

// cleanRun deletes those of a run's branches that may go, and returns them.
func (s *Squad) cleanRun(
	id string, branches map[string]string, checkouts []worktree.Checkout, force bool,
) (map[string]string, error) {
	held, err := lock.Try(s.db.LockPath(id))
	if errors.Is(err, lock.ErrHeld) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer held.Release()
	run, err := s.db.Run(id)
	if err != nil {
		return nil, err
	}
	for _, checkout := range checkouts {
		delete(branches, checkout.Branch)
	}
	unfinished := slices.Contains([]store.RunState{store.RunRunning, store.RunInterrupted, store.RunWaiting}, run.State)
	switch {
	case unfinished && !force:
		return nil, nil
	case !force:
		spent, err := s.findSpentBranches(run)
		if err != nil {
			return nil, err
		}
		for name, commit := range branches {
			isSpent, err := spent.includes(name, commit)
			if err != nil {
				return nil, err
			}
			if !isSpent {
				delete(branches, name)
			}
		}
	case unfinished:
		run.State = store.RunCanceled
		if err := s.db.Write(func(tx *store.Tx) error { return tx.SaveRun(run) }); err != nil {
			return nil, err
		}
	}
	return branches, s.repo.DeleteBranches(branches)
}
