// Package target is where a run's work lands.
package target

import (
	"context"

	"github.com/ralph-squad/ralph/worktree"
)

// ErrMoved is returned by Move when the target is no longer at the commit to move from.
var ErrMoved = worktree.ErrMoved

// BlockedError is returned when the target cannot be read or moved until a person acts.
type BlockedError = worktree.BlockedError

// Target is a branch that only moves forward.
type Target interface {
	// Head returns the commit that the branch is at now, or "" if there is no such branch.
	Head(ctx context.Context) (string, error)
	// Move moves the branch, if it is still at from.
	Move(ctx context.Context, from, to string) error
	// Repair puts right what a Move left half done when its process died. Head then
	// tells whether it arrived.
	Repair(ctx context.Context, from, to string) error
}
