package queue

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// This file follows a target that others move, and lands on it.

// maxMoves is how often one turn follows a target that keeps moving.
const maxMoves = 8

// look finds the commit to build on: the target's newest, unless nothing may land.
func (q *Queue) look() {
	q.Block = q.halt
	if q.Standing.Kind == TargetUnverified {
		q.Block = q.Standing
	}
	if q.mayLand() {
		q.ask(Look{})
		return
	}
	q.begin(q.Base)
}

func (q *Queue) afterLook(event Event) (answered bool) {
	switch e := event.(type) {
	case Looked:
		q.onLooked(e)
	case Blocked:
		q.stayOnBase(e.Block)
	default:
		return false
	}
	return true
}

// onLooked goes on top of the target if that still holds all that has landed, in whatever commits.
func (q *Queue) onLooked(e Looked) {
	name := q.settings.Target
	from := text.ShortCommit(q.Base)
	to := text.ShortCommit(e.Head)
	switch {
	case e.Head == q.Base:
		q.begin(q.Base)
	case e.Head == "":
		q.stayOnBase(Block{Kind: TargetMissing, Reason: fmt.Sprintf(
			"there is no local branch %s: make it with `git branch %s %s`", name, text.Quote(name), from)})
	case e.Head == q.Standing.Commit:
		q.stayOnBase(q.Standing)
	case e.HoldsTip && q.Tip != q.Base:
		// We landed it just before a crash, or the user has merged it.
		q.tell(Arrived{})
		q.noteLanding()
		q.look()
	case !e.HoldsLanded:
		q.stayOnBase(Block{Kind: TargetRewritten, Reason: fmt.Sprintf(
			"%s was rewritten from %s to %s during the run, and steps that had landed are gone: "+
				"put them back, or run the plan again", name, from, to)})
	case e.MovedBack && !q.settings.CatchUp:
		// An uncontained worker may have done it, and a landing would hide the loss.
		q.stayOnBase(Block{Kind: TargetRewritten, Reason: fmt.Sprintf(
			"%s was rewritten from %s back to %s during the run: "+
				"look at the commits that it has lost, and then resume", name, from, to)})
	case q.settings.StepsRemain || q.Tip != q.Base:
		q.tell(Follow{From: q.Base, To: e.Head})
		q.begin(e.Head)
	}
}

// stayOnBase has the work completed on the run's own branch, where it waits.
func (q *Queue) stayOnBase(block Block) {
	q.Block = block
	q.begin(q.Base)
}

// rejectTarget gives up going on top of the target's new commit.
func (q *Queue) rejectTarget(obstacle string) {
	q.Standing = Block{Kind: TargetUnfit, Commit: q.onto, Reason: fmt.Sprintf(
		"%s has moved to %s, and the run cannot go on top of it: %s",
		q.settings.Target, text.ShortCommit(q.onto), obstacle)}
	q.stayOnBase(q.Standing)
}

func (q *Queue) onMoved() {
	q.moves++
	if q.moves == maxMoves {
		reason := q.settings.Target + " moved again each time that its checks had passed"
		q.halt = Block{Kind: TargetRestless, Reason: reason}
	}
	q.look()
}

// land moves the target to the tip, if anything is to land and may.
func (q *Queue) land() {
	if !q.Block.IsSet() && len(q.Red) > 0 {
		q.Block = Block{Kind: GateRed, Reason: "the gate is still red: " + text.List(q.Red, 3)}
	}
	if q.mayLand() && q.Tip != q.Base {
		q.ask(Land{From: q.Base, To: q.Tip})
		return
	}
	q.goOn()
}

func (q *Queue) afterLand(asked Land, event Event) (answered bool) {
	switch e := event.(type) {
	case Landed:
		if asked.Shared {
			q.accept()
		}
		q.noteLanding()
		q.goOn()
	case Moved:
		q.onMoved()
	case Withdrawn:
		q.drop(func(entry Entry) bool { return slices.Contains(e.IDs, entry.ID) })
		q.look()
	case Blocked:
		q.onLandingBlocked(asked, e.Block)
	default:
		return false
	}
	return true
}

func (q *Queue) onLandingBlocked(asked Land, block Block) {
	q.Block = block
	switch {
	case block.StopsMerging():
	case asked.Shared:
		// Each run is to have its own work on its own branch.
		q.halt = block
		q.look()
	default:
		q.goOn()
	}
}

func (q *Queue) noteLanding() {
	q.Base = q.Tip
	q.Verified = nil
}

// goOn begins the next batch, if any entry is left.
func (q *Queue) goOn() {
	if len(q.Waiting) > 0 {
		q.look()
	}
}
