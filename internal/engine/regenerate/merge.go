package regenerate

import (
	"context"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/worktree"
)

// Merge returns the tree of a commit with a step's work on top, and the conflicts that cannot be settled.
func (s *Settler) Merge(ctx context.Context, step sched.Step, onto string) (worktree.Merged, error) {
	attempt := step.Attempt
	if onto == attempt.Base {
		tree, err := s.Repo.Tree(attempt.Snapshot)
		return worktree.Merged{Tree: tree}, err
	}
	change := worktree.Change{Base: attempt.Base, Commit: attempt.Snapshot, WithHistory: step.Source != ""}
	if s.Squash && step.IsPlainBranch() {
		// The snapshot would share two commits with what has been squashed, and git would have to guess.
		change = worktree.Change{Commit: step.Source, WithHistory: true}
	}
	merged, err := s.Pool.Apply(ctx, onto, change)
	if err != nil {
		return merged, err
	}
	return s.Settle(ctx, Conflict{Step: step, Work: change, Onto: onto, Merged: merged})
}
