package merging

import (
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// MoveRunBranch puts the run's own branch, last seen at from, at the run's tip.
func (g *Merger) MoveRunBranch(run store.Run, from string) error {
	if g.Repo.IsCheckedOut(run.Branch) {
		return g.moveCheckedOutBranch(run)
	}
	saved, err := g.Repo.MoveBranch(run.Branch, from, run.Tip)
	if saved == "" || err != nil {
		return err
	}
	warning := fmt.Sprintf("%s held commits that are not part of the run's tip: they are now on %s", run.Branch, saved)
	return stored.Log(g.DB, run.ID, store.KindWarning, warning)
}

// moveCheckedOutBranch moves the run's branch as carefully as the target, since
// the user has it checked out.
func (g *Merger) moveCheckedOutBranch(run store.Run) error {
	from, err := g.Repo.Branch(run.Branch)
	if err != nil {
		return err
	}
	move := stored.Landing(g.DB, run)
	move.Branch = run.Branch
	move.From = from
	move.To = run.Tip
	move.Witness += "-shown"
	refusal := g.Machine.Land(move)
	if refusal == nil {
		return nil
	}
	aside := run.Branch + "-" + text.ShortCommit(run.Tip)
	if err := g.Repo.SetBranch(aside, run.Tip); err != nil {
		return err
	}
	warning := fmt.Sprintf("you have %s checked out, and it cannot follow the run (%v): the run's tip is on %s",
		run.Branch, refusal, aside)
	return stored.Log(g.DB, run.ID, store.KindWarning, warning)
}
