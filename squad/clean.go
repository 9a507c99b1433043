package squad

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/lock"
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
	if cleaned.Worktrees, err = s.repo.Pool(s.db.Home(), worktree.Furnishing{}).Remove(); err != nil {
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
	checkouts, err := s.repo.Checkouts()
	if err != nil {
		return cleaned, err
	}
	runs, err := s.db.Runs(s.repo.Common)
	for _, run := range runs {
		own := maps.Clone(branches)
		maps.DeleteFunc(own, func(name, _ string) bool { return !strings.HasPrefix(name, branchPrefix(run.ID)) })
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
func (s *Squad) cleanRun(id string, branches map[string]string, checkouts []worktree.Checkout, force bool) (map[string]string, error) {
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
		spent, err := s.spentBranches(run)
		if err != nil {
			return nil, err
		}
		for name, commit := range branches {
			isSpent, err := spent(name, commit)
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

// spentBranches returns a test of whether a branch of the run holds nothing
// that the target lacks, or only earlier attempts at what it has.
func (s *Squad) spentBranches(run store.Run) (func(name, commit string) (bool, error), error) {
	steps, err := s.loadGraph(run)
	if err != nil {
		return nil, err
	}
	attempts, err := s.db.Attempts(run.ID)
	if err != nil {
		return nil, err
	}
	target, err := s.repo.Resolve(run.Target)
	if err != nil {
		return nil, err
	}
	// A report on branches against a remote's can never land, and holds no work of its own.
	if local, err := s.repo.Branch(run.Target); err == nil && local == "" {
		var cfg Config
		if json.Unmarshal([]byte(run.Config), &cfg) == nil && steps.onlyReports(cfg) {
			return func(string, string) (bool, error) { return true, nil }, nil
		}
	}
	if target == "" {
		return func(string, string) (bool, error) { return false, nil }, nil
	}
	found, err := traceWork(s.repo, run, candidates(steps.steps), target)
	if err != nil {
		return nil, err
	}
	settled := map[string]bool{}
	for _, step := range steps.steps {
		settled[step.ID] = step.is(store.Completed) && (step.task.Commit == "" || found.holds(step.ID))
	}
	byBranch := map[string]store.Attempt{}
	for _, attempt := range attempts {
		byBranch[attempt.Branch] = attempt
	}
	return func(name, commit string) (bool, error) {
		attempt, known := byBranch[strings.TrimSuffix(name, "-commits")]
		switch {
		case known && attempt.Branch != name:
			return settled[attempt.Task], nil
		case known && attempt.Snapshot == commit:
			if settled[attempt.Task] {
				return true, nil
			}
			changed, err := s.repo.ChangedPaths(attempt.Base, commit)
			return err == nil && len(changed) == 0, nil
		case commit == run.Tip && found.whole:
			return true, nil
		}
		return s.repo.IsAncestor(commit, target)
	}, nil
}
