package driver

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// This file looks at people's branches: before they are merged, and when the run ends.

// findRevert doubts a branch whose earlier work the target has taken out again.
func (d *Driver) findRevert(s sched.Step) ([]sched.Doubt, error) {
	if s.Source == "" {
		return nil, nil
	}
	branch := worktree.Gated{Commit: s.Source, Revision: s.Branch, Worktree: d.worktree}
	revert, err := d.Repo.RevertOf(branch, s.Attempt.Base)
	if revert.ID == "" || err != nil {
		return nil, err
	}
	return []sched.Doubt{{Kind: sched.Reverted, Text: fmt.Sprintf(
		"%s (%s) has taken earlier work of this branch out of %s, and a merge does not bring that back. "+
			"To land it all, run `git merge %s`, and revert the revert",
		text.ShortCommit(revert.ID), text.Line(d.Machine.Mask(revert.Subject()), 80),
		d.Config.Into, text.Quote(d.Config.Into))}}, nil
}

// warnOfMovedBranches names each branch that has commits beyond the one that was merged.
func (d *Driver) warnOfMovedBranches() error {
	for _, s := range d.state.Steps() {
		if s.Source == "" || !s.Stage.Complete() {
			continue
		}
		now, err := d.Repo.ResolveIn(d.worktree, s.Branch)
		if err != nil {
			return err
		}
		if now == "" || now == s.Source {
			continue
		}
		// A branch that has only caught up with the target has nothing more to land.
		included, err := d.Repo.IsAncestor(now, d.state.Progress().Tip)
		if err != nil {
			return err
		}
		if included {
			continue
		}
		warning := fmt.Sprintf("%s has moved to %s since it was queued, and only %s was merged",
			s.Branch, text.ShortCommit(now), text.ShortCommit(s.Source))
		if err := stored.Log(d.DB, d.ID, store.KindWarning, warning); err != nil {
			return err
		}
	}
	return nil
}

// dropSpentBranches deletes the run's own branches, if it has only merged branches and they hold
// no work that would be lost. One that a person has moved or checked out stays.
func (d *Driver) dropSpentBranches() error {
	progress := d.state.Progress()
	if progress.Tip != progress.TargetBase || progress.Block.IsSet() {
		return nil
	}
	for _, s := range d.state.Steps() {
		if spent, err := d.isSpent(s); !spent || err != nil {
			return err
		}
	}
	attempts, err := d.DB.Attempts(d.ID)
	if err != nil {
		return err
	}
	branches, err := d.Repo.Branches(stored.BranchPrefix(d.ID))
	if err != nil {
		return err
	}
	for name, commit := range branches {
		isAttempt := func(a store.Attempt) bool {
			return name == a.Branch && commit == a.Snapshot || name == a.Branch+"-commits"
		}
		isOurs := commit == progress.Tip || slices.ContainsFunc(attempts, isAttempt)
		if !isOurs || d.Repo.IsCheckedOut(name) {
			delete(branches, name)
		}
	}
	return d.Repo.DeleteBranches(branches)
}

// isSpent reports whether a step is a branch that has landed, or a worktree's own commit that was
// refused as it is, and that the worktree still has.
func (d *Driver) isSpent(s sched.Step) (bool, error) {
	switch {
	case s.Source == "":
		return false, nil
	case s.Stage.Complete():
		return true, nil
	case s.Stage != sched.Failed || !d.Config.FromTarget || d.Config.Attempts > 1 || s.Folder != "" || s.Author != "":
		return false, nil
	}
	now, err := d.Repo.ResolveIn(d.worktree, s.Branch)
	if err != nil || now == "" {
		return false, err
	}
	return d.Repo.IsAncestor(s.Source, now)
}
