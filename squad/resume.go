package squad

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// Limits holds the settings that may change when a run is resumed. A zero
// field leaves its setting as it was.
type Limits struct {
	// Budget is the run's whole budget in dollars. A pointer to 0 lifts it.
	Budget          *float64
	Jobs, CheckJobs int
	// Timeout, CheckTimeout and CheckRetries are as in Config.
	Timeout      time.Duration
	CheckTimeout time.Duration
	CheckRetries *int
}

// Resume goes on with a run that was interrupted, that crashed or that waits.
// It ends and returns as Run does.
func (s *Squad) Resume(ctx context.Context, run string, limits Limits) (*Status, error) {
	row, err := s.find(run)
	if err != nil {
		return nil, err
	}
	if s.db.Live(row.ID) {
		return nil, runningAlready(row.ID)
	}
	if row.State != store.RunFinished {
		if err := s.refuseIfOver(row); err != nil {
			return nil, err
		}
		planLock, err := rerun.LockPlan(ctx, s.db, row)
		if err != nil {
			return nil, err
		}
		defer planLock.Release()
	}
	return s.resume(ctx, row.ID, limits)
}

func runningAlready(run string) error {
	return fmt.Errorf("run %s is %w: follow it with `ralph squad watch`", run, ErrRunning)
}

// resume is Resume for a caller that holds the lock of the run's plan.
func (s *Squad) resume(ctx context.Context, id string, limits Limits) (*Status, error) {
	held, err := lock.Try(s.db.LockPath(id))
	if errors.Is(err, lock.ErrHeld) {
		return nil, runningAlready(id)
	}
	if err != nil {
		return nil, err
	}
	defer held.Release()
	row, err := s.db.Run(id)
	if err != nil {
		return nil, err
	}
	switch row.State {
	case store.RunFinished:
		status, err := s.status(row)
		if err == nil {
			status.UpToDate = true
		}
		return status, err
	case store.RunCanceled:
		return nil, fmt.Errorf("run %s was canceled: run the plan again, "+
			"or revive steps with `ralph squad retry STEP`", id)
	}
	d, err := s.reopen(ctx, row, limits, held, "")
	if err != nil {
		return nil, err
	}
	return d.drive(ctx, "run "+id+" goes on", nil)
}

// reopen returns a driver for a stopped run whose lock is held. With onlyCommand,
// the driver applies that kind of command and starts no worker.
func (s *Squad) reopen(
	ctx context.Context, run store.Run, limits Limits, held *lock.Lock, onlyCommand sched.Verb,
) (*driver, error) {
	if run.State == store.RunReplaced {
		return nil, fmt.Errorf("run %s cannot go on: %s", run.ID, run.WhyNotLanded)
	}
	cfg, err := limits.applyTo(&run)
	if err != nil {
		return nil, err
	}
	steps, err := stored.Steps(s.db, run.ID)
	if err != nil {
		return nil, err
	}
	mayCommit := onlyCommand != sched.Cancel
	if mayCommit {
		if err := rerun.RefuseIfTakenOver(s.db, run, steps); err != nil {
			return nil, err
		}
	}
	// The warnings about the settings were given when the run began.
	e, _, err := s.newEngine(run.ID, cfg, s.findAgents(cfg, steps))
	if err != nil {
		return nil, err
	}
	if mayCommit {
		if err := e.checkIdentity(run.Tip, steps); err != nil {
			return nil, e.closeAfter(err)
		}
	}
	run, steps, err = e.recoverRun(ctx, run)
	if err != nil {
		return nil, e.closeAfter(err)
	}
	d := s.newDriver(e, run, held, steps, opening{resumed: true, onlyCommand: onlyCommand})
	if err := d.recoverAttempts(); err != nil {
		return nil, e.closeAfter(err)
	}
	return d, nil
}

// applyTo changes the settings in a run's row, and returns them.
func (l Limits) applyTo(run *store.Run) (Config, error) {
	// What is stored leaves out the settings that are off or empty, so no default may fill them in.
	var cfg Config
	if err := json.Unmarshal([]byte(run.Config), &cfg); err != nil {
		return cfg, fmt.Errorf("read the settings of run %s: %w", run.ID, err)
	}
	if l.Budget != nil {
		cfg.Budget = *l.Budget
	}
	if l.Jobs != 0 {
		cfg.Jobs = l.Jobs
	}
	if l.CheckJobs != 0 {
		cfg.CheckJobs = l.CheckJobs
	}
	if l.Timeout != 0 {
		cfg.Timeout = l.Timeout
	}
	if l.CheckTimeout != 0 {
		cfg.CheckTimeout = l.CheckTimeout
	}
	if l.CheckRetries != nil {
		cfg.CheckRetries = l.CheckRetries
	}
	if err := cfg.validate(); err != nil {
		return cfg, err
	}
	encoded, err := json.Marshal(cfg)
	run.Config = string(encoded)
	return cfg, err
}

// SetLimits changes the limits of a run that has stopped, for when a command such
// as Retry resumes it. It starts no work.
func (s *Squad) SetLimits(run string, limits Limits) error {
	found, err := s.find(run)
	if err != nil {
		return err
	}
	held, err := lock.Try(s.db.LockPath(found.ID))
	if errors.Is(err, lock.ErrHeld) {
		return fmt.Errorf("run %s is %w, and its limits cannot change: interrupt it first", found.ID, ErrRunning)
	}
	if err != nil {
		return err
	}
	defer held.Release()
	row, err := s.db.Run(found.ID)
	if err != nil {
		return err
	}
	if _, err := limits.applyTo(&row); err != nil {
		return err
	}
	return s.db.Write(func(tx *store.Tx) error { return tx.SaveRun(row) })
}
