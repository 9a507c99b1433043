package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/store"
)

// Resume drives a run that has stopped.
func (c *Control) Resume(ctx context.Context, run string, limits config.Limits) (*Result, error) {
	row, err := c.Find(run)
	if err != nil {
		return nil, err
	}
	if c.DB.Live(row.ID) {
		return nil, runningAlready(row.ID)
	}
	if row.State != store.RunFinished {
		if err := c.refuseIfOver(row); err != nil {
			return nil, err
		}
		planLock, err := rerun.LockPlan(ctx, c.DB, row)
		if err != nil {
			return nil, err
		}
		defer planLock.Release()
	}
	return c.resume(ctx, row.ID, limits)
}

func runningAlready(run string) error {
	return fmt.Errorf("run %s is %w: follow it with `ralph squad watch`", run, ErrRunning)
}

// resume is Resume for a caller that holds the lock of the run's plan.
func (c *Control) resume(ctx context.Context, id string, limits config.Limits) (*Result, error) {
	held, err := lock.Try(c.DB.LockPath(id))
	if errors.Is(err, lock.ErrHeld) {
		return nil, runningAlready(id)
	}
	if err != nil {
		return nil, err
	}
	defer held.Release()
	row, err := c.DB.Run(id)
	if err != nil {
		return nil, err
	}
	switch row.State {
	case store.RunFinished:
		return &Result{Run: id, UpToDate: true}, nil
	case store.RunCanceled:
		return nil, fmt.Errorf("run %s was canceled: run the plan again, "+
			"or revive steps with `ralph squad retry STEP`", id)
	}
	d, err := c.reopen(ctx, row, limits, held, driver.Opening{Resumed: true})
	if err != nil {
		return nil, err
	}
	return c.drive(ctx, d, "run "+id+" goes on", nil)
}

// reopen returns a driver for a stopped run whose lock is held.
func (c *Control) reopen(
	ctx context.Context, run store.Run, limits config.Limits, held *lock.Lock, how driver.Opening,
) (*driver.Driver, error) {
	if run.State == store.RunReplaced {
		return nil, fmt.Errorf("run %s cannot go on: %s", run.ID, run.WhyNotLanded)
	}
	var err error
	if how.OnlyCommand != sched.Cancel {
		run, how.News, err = c.WithNewChecks(run, how.Head)
		if err != nil {
			return nil, err
		}
	}
	cfg, err := applyLimits(limits, &run)
	if err != nil {
		return nil, err
	}
	steps, err := stored.Steps(c.DB, run.ID)
	if err != nil {
		return nil, err
	}
	mayCommit := how.OnlyCommand != sched.Cancel
	if mayCommit {
		if err := c.refuseIfDoneByOthers(run, steps); err != nil {
			return nil, err
		}
	}
	// The warnings about the settings were given when the run began.
	e, _, err := c.NewEngine(run.ID, cfg, c.FindAgents(cfg, steps))
	if err != nil {
		return nil, err
	}
	if mayCommit {
		if err := e.CheckIdentity(run.Tip, steps); err != nil {
			return nil, e.CloseAfter(err)
		}
	}
	run, steps, err = e.RecoverRun(ctx, run)
	if err != nil {
		return nil, e.CloseAfter(err)
	}
	d := c.NewDriver(e, run, held, steps, how)
	if err := d.RecoverAttempts(); err != nil {
		return nil, e.CloseAfter(err)
	}
	return d, nil
}

// refuseIfDoneByOthers returns an error if a run that goes on could land a step a second time.
func (c *Control) refuseIfDoneByOthers(run store.Run, steps []sched.Step) error {
	if err := rerun.RefuseIfTakenOver(c.DB, run, steps); err != nil || run.Source == "" {
		return err
	}
	_, head, _ := c.Repo.Target(run.Target, true) // a merge reports a target that is gone
	step, err := rerun.LandedElsewhere(c.Repo, c.DB, run, steps, head)
	if step != "" {
		return fmt.Errorf("run %s cannot go on, as another clone has landed step %s: run the plan again", run.ID, step)
	}
	return err
}

// SetLimits changes the limits of a run that has stopped.
func (c *Control) SetLimits(run string, limits config.Limits) error {
	found, err := c.Find(run)
	if err != nil {
		return err
	}
	held, err := lock.Try(c.DB.LockPath(found.ID))
	if errors.Is(err, lock.ErrHeld) {
		return fmt.Errorf("run %s is %w, and its limits cannot change: interrupt it first", found.ID, ErrRunning)
	}
	if err != nil {
		return err
	}
	defer held.Release()
	row, err := c.DB.Run(found.ID)
	if err != nil {
		return err
	}
	if _, err := applyLimits(limits, &row); err != nil {
		return err
	}
	return c.DB.Write(func(tx *store.Tx) error { return tx.SaveRun(row) })
}

// applyLimits changes the settings in a run's row, and returns them.
func applyLimits(limits config.Limits, run *store.Run) (config.Config, error) {
	cfg, err := stored.Config(*run)
	if err != nil {
		return cfg, err
	}
	cfg, err = limits.ApplyTo(cfg)
	if err != nil {
		return cfg, err
	}
	*run, err = stored.WithConfig(*run, cfg)
	return cfg, err
}
