package driver

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/worktree"
)

// followMerge makes what a worker has merged or rebased on the base of its work, if that is
// a later commit of the run or the target. The step then answers only for its own change.
func (e *Engine) followMerge(s sched.Step, result *sched.AttemptResult) error {
	head, err := e.Repo.Branch(result.Branch + worktree.CommitsSuffix)
	if err != nil || head == "" {
		return err
	}
	run, err := e.DB.Run(e.ID)
	if err != nil {
		return err
	}
	target, err := e.Repo.Resolve(run.Target)
	if err != nil {
		return err
	}
	base, err := e.Repo.NewerBase(s.Attempt.Base, head, run.Tip)
	if err == nil && target != "" && target != run.Tip {
		base, err = e.Repo.NewerBase(base, head, target)
	}
	if err != nil || base == s.Attempt.Base {
		return err
	}
	// After `git reset --soft`, HEAD has those commits and the files do not. On the later
	// base, such work would undo them.
	merged, err := e.holds(result.Snapshot, worktree.Change{Base: s.Attempt.Base, Commit: base})
	if err != nil || !merged {
		return err
	}
	s.Attempt.Base = base
	result.NewerBase = base
	result.Snapshot, err = e.Repo.Redraft(result.Snapshot, snapshotParents(s)...)
	if err != nil {
		return err
	}
	return e.Repo.SetBranch(result.Branch, result.Snapshot)
}

// holds reports whether a commit has a change already, outside the files in which the two conflict.
func (e *Engine) holds(commit string, change worktree.Change) (bool, error) {
	merged, err := e.Machine.Workers().Apply(context.Background(), commit, change)
	if err != nil {
		return false, err
	}
	lacking, err := e.Repo.ChangedPaths(commit, merged.Tree)
	lacking = slices.DeleteFunc(lacking, func(file string) bool { return slices.Contains(merged.Conflicts, file) })
	return len(lacking) == 0, err
}
