package driver

import (
	"context"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/store"
)

// runTargetCheck is the job of a StartTargetCheck. A check that passed on the old
// base too says nothing of whether the step is done.
func (d *Driver) runTargetCheck(ctx context.Context, request sched.StartTargetCheck) (sched.Event, error) {
	ended := sched.TargetChecked{Job: request.Job}
	acceptance := request.Step.Acceptance()
	inquiry := d.Checks.NewInquiry(store.StageMerge, store.MergeLogName, 0)
	now, err := inquiry.Run(ctx, inquiry.InCleanRoom(request.Tip, evidence.Once, acceptance))
	if now.Failure == nil && err == nil {
		var before evidence.Verdict
		before, err = d.Examiner.Baselines.Wait(ctx, acceptance)
		if before.Failure != nil && !before.SetupFailed() && !before.Failure.TimedOut {
			ended.DoneIn = request.Tip
		}
	}
	if ctx.Err() != nil {
		return sched.TargetChecked{Job: request.Job}, nil
	}
	return ended, err
}
