package local

import (
	"context"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

// room is where the suites of one check run: a fresh clone, or a worker's worktree.
type room interface {
	worktree.Workplace
	// begin gets the room ready for a suite.
	begin(ctx context.Context, suite work.Suite, moreFollow bool) error
	// end returns the tracked files that a suite has edited.
	end(ctx context.Context, suite work.Suite, moreFollow bool) (edited []string)
	Release()
}

func (e *Executor) acquireRoom(ctx context.Context, job work.Check) (room, error) {
	if !job.CleanRoom {
		slot, err := e.acquire(ctx, job.Commit, job.PreferSlot)
		return slotRoom{Slot: slot, commit: job.Commit}, err
	}
	clone, err := e.cleanRoom.Acquire(ctx, job.Commit, job.Reuse)
	return cloneRoom{clone}, err
}

// cloneRoom lets a suite see what set-up and the gate made, and never what an acceptance made.
type cloneRoom struct{ *worktree.Clone }

func (r cloneRoom) begin(ctx context.Context, suite work.Suite, moreFollow bool) error {
	if err := r.Reset(ctx); err != nil {
		return err
	}
	if moreFollow && !suite.IsGate {
		r.Mark()
	}
	return nil
}

func (r cloneRoom) end(ctx context.Context, suite work.Suite, moreFollow bool) []string {
	edited := r.Edited(ctx)
	if moreFollow && suite.IsGate {
		r.Keep(ctx, edited)
	}
	return edited
}

// slotRoom lets a suite see what set-up made, and the caches.
type slotRoom struct {
	*worktree.Slot
	commit string
}

func (r slotRoom) begin(ctx context.Context, _ work.Suite, _ bool) error {
	return r.Reset(ctx, r.commit)
}

// end spares a scan: the same suite runs in a clone before anything lands.
func (slotRoom) end(context.Context, work.Suite, bool) []string { return nil }
