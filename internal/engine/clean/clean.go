// Package clean removes what runs leave behind: worktrees, branches, logs and records.
package clean

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// cleanBatch is how many runs are locked, and cleaned, at a time.
const cleanBatch = 200

// Cleaner cleans one repository.
type Cleaner struct {
	Repo *worktree.Repo
	DB   *store.Store
}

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
	// Runs holds the ids of the runs whose logs and records CleanOlderThan has removed.
	Runs []string `json:"runs,omitempty"`
	// KeptRuns holds those that are old enough, but may go on or have a branch in Kept.
	KeptRuns []string `json:"kept_runs,omitempty"`
}

// Clean removes idle worktrees and spent branches.
func (s *Cleaner) Clean(force bool) (Cleaned, error) {
	return s.clean(func(store.Run) bool { return force })
}

// CleanOlderThan is Clean, and then removes the records of old runs.
func (s *Cleaner) CleanOlderThan(age time.Duration, force bool) (Cleaned, error) {
	if age < 0 {
		return Cleaned{}, errors.New("an age cannot be negative")
	}
	cutoff := time.Now().Add(-age)
	isOld := func(run store.Run) bool { return run.Created.Before(cutoff) && run.Ended.Before(cutoff) }
	cleaned, err := s.clean(func(run store.Run) bool { return force && isOld(run) })
	if err != nil {
		return cleaned, err
	}
	err = s.removeOldRuns(isOld, &cleaned)
	return cleaned, err
}

// cleaning is one call of clean.
type cleaning struct {
	*Cleaner
	force     func(store.Run) bool
	checkouts []worktree.Checkout
	targets   targetCache
	// branches holds each run's branches and their commits, by the run's id.
	branches map[string]map[string]string
}

func (s *Cleaner) clean(force func(store.Run) bool) (Cleaned, error) {
	cleaned := Cleaned{Branches: []string{}, Kept: []string{}}
	var err error
	// First, since a worktree may hold work that has yet to get its branch.
	cleaned.Worktrees, err = s.Repo.RemoveUnused(s.DB.Home())
	if err != nil {
		return cleaned, err
	}
	branches, err := s.Repo.Branches("ralph/")
	if err != nil {
		return cleaned, err
	}
	for _, name := range slices.Sorted(maps.Keys(branches)) {
		if strings.HasPrefix(name, worktree.SavedPrefix) {
			cleaned.Saved = append(cleaned.Saved, name)
		}
	}
	if err := s.removeAllTaken(force); err != nil {
		return cleaned, err
	}
	c := cleaning{Cleaner: s, force: force, targets: targetCache{}, branches: groupByRun(branches)}
	c.checkouts, err = s.Repo.Checkouts()
	if err != nil {
		return cleaned, err
	}
	runs, err := s.DB.Runs(s.Repo.Common)
	if err != nil {
		return cleaned, err
	}
	if err := c.cleanFleets(runs); err != nil {
		return cleaned, err
	}
	runs = slices.DeleteFunc(runs, func(run store.Run) bool { return len(c.branches[run.ID]) == 0 })
	for batch := range slices.Chunk(runs, cleanBatch) {
		gone, err := c.deleteBranches(batch)
		if err != nil {
			return cleaned, err
		}
		for _, run := range batch {
			for _, name := range slices.Sorted(maps.Keys(c.branches[run.ID])) {
				if gone[name] != "" {
					cleaned.Branches = append(cleaned.Branches, name)
				} else {
					cleaned.Kept = append(cleaned.Kept, name)
				}
			}
		}
	}
	return cleaned, nil
}

func groupByRun(branches map[string]string) map[string]map[string]string {
	byRun := map[string]map[string]string{}
	for name, commit := range branches {
		run := stored.RunOfBranch(name)
		if byRun[run] == nil {
			byRun[run] = map[string]string{}
		}
		byRun[run][name] = commit
	}
	return byRun
}

// withStoppedRuns calls use with those of the runs that no process is driving,
// as they are stored now. None of them can be resumed until it returns.
func (s *Cleaner) withStoppedRuns(runs []store.Run, use func([]store.Run) error) error {
	var stopped []store.Run
	for _, run := range runs {
		held, err := lock.Try(s.DB.LockPath(run.ID))
		if errors.Is(err, lock.ErrHeld) {
			continue
		}
		if err != nil {
			return err
		}
		defer held.Release()
		run, err = s.DB.FindRun(run.Repo, run.ID)
		if errors.Is(err, store.ErrNotFound) {
			continue // another clean has removed it
		}
		if err != nil {
			return err
		}
		stopped = append(stopped, run)
	}
	return use(stopped)
}

// deleteBranches deletes those of the runs' branches that may go, and returns them.
func (c cleaning) deleteBranches(runs []store.Run) (map[string]string, error) {
	gone := map[string]string{}
	return gone, c.withStoppedRuns(runs, func(stopped []store.Run) error {
		for _, run := range stopped {
			branches, err := c.giveUpBranches(run)
			if err != nil {
				return err
			}
			maps.Copy(gone, branches)
		}
		return c.Repo.DeleteBranches(gone)
	})
}

// giveUpBranches returns those of a stopped run's branches that may go. With
// force, it cancels a run that would need them.
func (c cleaning) giveUpBranches(run store.Run) (map[string]string, error) {
	branches := maps.Clone(c.branches[run.ID])
	for _, checkout := range c.checkouts {
		delete(branches, checkout.Branch)
	}
	switch {
	case c.force(run) && run.Unfinished():
		run.State = store.RunCanceled
		return branches, c.DB.Write(func(tx *store.Tx) error { return tx.SaveRun(run) })
	case c.force(run):
		return branches, nil
	case run.Unfinished():
		return nil, nil
	}
	spent, err := c.findSpentBranches(run)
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
	return branches, nil
}
