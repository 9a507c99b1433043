package target

import (
	"context"

	"github.com/ralph-squad/ralph/worktree"
)

// Local is a branch of this repository. Where it is checked out, the files follow it.
type Local struct {
	Repo   *worktree.Repo
	Branch string
	// Witness and Lock are as in worktree.Landing.
	Witness string
	Lock    string
	// Land is Repo.Land, or wraps it.
	Land func(worktree.Landing) error
}

// Head implements Target.
func (l Local) Head(context.Context) (string, error) { return l.Repo.Branch(l.Branch) }

// Move implements Target.
func (l Local) Move(_ context.Context, from, to string) error { return l.Land(l.landing(from, to)) }

// Repair implements Target.
func (l Local) Repair(_ context.Context, from, to string) error {
	return l.Repo.RepairLanding(l.landing(from, to))
}

func (l Local) landing(from, to string) worktree.Landing {
	return worktree.Landing{Branch: l.Branch, From: from, To: to, Witness: l.Witness, Lock: l.Lock}
}
