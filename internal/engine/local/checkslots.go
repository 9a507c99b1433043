package local

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/sandbox/checkslot"
)

// checkInTurn runs a check in one of the machine's check slots.
func (e *Executor) checkInTurn(ctx context.Context, job work.Check) (work.Checked, error) {
	hasCommands := func(suite work.Suite) bool { return len(suite.Commands) > 0 }
	if len(e.opts.Setup)+len(e.opts.Services) == 0 && !slices.ContainsFunc(job.Suites, hasCommands) {
		return e.check(ctx, job) // it starts nothing, so it is in nobody's way
	}
	limit := cmp.Or(e.opts.CheckJobs, checkslot.NoLimit)
	if job.Alone {
		limit = checkslot.Alone
	}
	slot, err := e.checkLine.Take(ctx, limit, func() {
		// The check reports a log that cannot be written.
		_ = e.AppendLog(job.Log, "waiting for other checks on this machine (see check_jobs)")
	})
	if err != nil && ctx.Err() != nil {
		return work.Checked{Interrupted: true}, nil
	}
	if err != nil {
		return work.Checked{}, err
	}
	checked, err := e.check(ctx, job)
	checked.Crowded = slot.Release()
	return checked, err
}
