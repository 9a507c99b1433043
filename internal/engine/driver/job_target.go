package driver

import (
	"context"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/store"
)

// runTargetCheck is the job of a StartTargetCheck. A check that passed on the old
// base too says nothing of whether the step is done.
func (d *Driver) runTargetCheck(ctx context.Context, request sched.StartTargetCheck) (sched.Event, error) {
	ended := sched.TargetChecked{Job: request.Job}
	acceptance := request.Step.Acceptance()
	cleanRoom := d.Checker.InCleanRoom(store.StageMerge)
	now, err := cleanRoom.TryOnce(ctx, request.Tip, acceptance)
	if now == nil && err == nil {
		before, errBefore := cleanRoom.Try(ctx, request.Step.Attempt.Base, acceptance)
		if before != nil && !before.Suite.Empty() && !before.TimedOut {
			ended.DoneIn = request.Tip
		}
		err = errBefore
	}
	if ctx.Err() != nil {
		return sched.TargetChecked{Job: request.Job}, nil
	}
	return ended, err
}
