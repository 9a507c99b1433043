package driver

import (
	"context"
	"errors"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/sched"
)

// This file starts and stops the jobs that the state machine asks for.

// errStopped is the cause of a stop that the state machine has asked for.
var errStopped = errors.New("canceled")

// act takes an action. It ignores a write.
func (d *Driver) act(effect sched.Effect) {
	switch e := effect.(type) {
	case sched.StartWork:
		d.startJob(e.Job, func(ctx context.Context) (sched.Event, error) { return d.runWork(ctx, e) })
	case sched.StartVerify:
		d.startJob(e.Job, func(ctx context.Context) (sched.Event, error) { return d.runVerify(ctx, e) })
	case sched.StartReview:
		d.startJob(e.Job, func(ctx context.Context) (sched.Event, error) { return d.runReview(ctx, e) })
	case sched.StartGather:
		d.startJob(e.Job, func(ctx context.Context) (sched.Event, error) { return d.runGather(ctx, e) })
	case sched.StartTargetCheck:
		d.startJob(e.Job, func(ctx context.Context) (sched.Event, error) { return d.runTargetCheck(ctx, e) })
	case sched.StartBaseCheck:
		d.startJob(e.Job, func(ctx context.Context) (sched.Event, error) { return d.runBaseCheck(ctx, e) })
	case sched.StartLastCheck:
		d.startJob(e.Job, func(ctx context.Context) (sched.Event, error) { return d.runLastCheck(ctx, e) })
	case sched.StartRound:
		d.startJob(e.Job, func(ctx context.Context) (sched.Event, error) { return d.runRound(ctx, e) })
	case sched.StartMerge:
		row := d.row
		e.FreeChecks = min(e.FreeChecks, d.Config.MaxCleanRoomChecks())
		d.startJob(e.Job, func(ctx context.Context) (sched.Event, error) { return d.merger.Merge(ctx, row, e, d.send) })
	case sched.StopJob:
		d.stopJob[e.Job]()
	case sched.StopAllJobs:
		d.stopRun(errStopped)
	}
}

// startJob runs a job on its own goroutine, and sends the loop the event that it
// returns. An error stops the run.
func (d *Driver) startJob(id string, run func(context.Context) (sched.Event, error)) {
	ctx, stop := context.WithCancel(d.ctx)
	d.stopJob[id] = stop
	d.jobs.Go(func() error {
		ended, err := run(ctx)
		if ended == nil {
			ended = sched.JobFailed{Job: id}
		}
		d.inbox <- message{event: ended, endsJob: id, err: err}
		return err
	})
}

// abandon tells the state machine that the jobs among some effects never started.
func (d *Driver) abandon(effects []sched.Effect) {
	for _, effect := range effects {
		if start, ok := effect.(sched.StartJob); ok {
			// Its only effect is to stop the run, which the caller does.
			_, _ = d.state.Apply(time.Now(), sched.JobFailed{Job: start.JobID()})
		}
	}
}

// send gives the loop an event from a job.
func (d *Driver) send(event sched.Event) { d.inbox <- message{event: event} }

// sendAndWait is send that returns once the event's changes are stored.
func (d *Driver) sendAndWait(event sched.Event) error {
	saved := make(chan error, 1)
	d.inbox <- message{event: event, saved: saved}
	return <-saved
}
