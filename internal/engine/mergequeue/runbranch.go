package mergequeue

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// MoveRunBranch puts the run's own branch, last seen at from, at the run's tip.
func (q *Queue) MoveRunBranch(run store.Run, from string) error {
	checkedOut, err := q.isCheckedOut(run.Branch)
	if err != nil {
		return err
	}
	if checkedOut {
		return q.moveCheckedOutBranch(run)
	}
	saved, err := q.Repo.MoveBranch(run.Branch, from, run.Tip)
	if saved == "" || err != nil {
		return err
	}
	warning := fmt.Sprintf("%s held commits that are not part of the run's tip: they are now on %s", run.Branch, saved)
	return stored.Log(q.DB, run.ID, store.KindWarning, warning)
}

func (q *Queue) isCheckedOut(branch string) (bool, error) {
	if !q.Repo.MayBeCheckedOut(branch) {
		return false, nil
	}
	checkouts, err := q.Repo.Checkouts()
	return slices.ContainsFunc(checkouts, func(c worktree.Checkout) bool { return c.Branch == branch }), err
}

// moveCheckedOutBranch moves the run's branch as carefully as the target, since
// the user has it checked out.
func (q *Queue) moveCheckedOutBranch(run store.Run) error {
	from, err := q.Repo.Branch(run.Branch)
	if err != nil {
		return err
	}
	move := stored.Landing(q.DB, run)
	move.Branch = run.Branch
	move.From = from
	move.To = run.Tip
	move.Witness += "-shown"
	refusal := q.Machine.Land(move)
	if refusal == nil {
		return nil
	}
	aside := run.Branch + "-" + text.ShortCommit(run.Tip)
	if err := q.Repo.SetBranch(aside, run.Tip); err != nil {
		return err
	}
	warning := fmt.Sprintf("you have %s checked out, and it cannot follow the run (%v): the run's tip is on %s",
		run.Branch, refusal, aside)
	return stored.Log(q.DB, run.ID, store.KindWarning, warning)
}
