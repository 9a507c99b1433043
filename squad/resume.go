package squad

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/store"
)

// Limits holds the settings that may change when a run is resumed. A zero
// field leaves its setting as it was.
type Limits struct {
	// Budget is the run's whole budget in dollars. A pointer to 0 lifts it.
	Budget          *float64
	Jobs, CheckJobs int
}

// Resume goes on with a run that was interrupted, that crashed or that waits.
// It ends and returns as Run does.
func (s *Squad) Resume(ctx context.Context, run string, limits Limits) (*Status, error) {
	record, err := s.find(run)
	if err != nil {
		return nil, err
	}
	if s.db.Live(record.ID) {
		return nil, runningAlready(record.ID)
	}
	if record.State != store.RunFinished {
		plan, err := s.lockPlan(ctx, record)
		if err != nil {
			return nil, err
		}
		defer plan.Release()
	}
	return s.resume(ctx, record.ID, limits)
}

func runningAlready(run string) error {
	return fmt.Errorf("run %s is running already: follow it with `ralph squad watch`", run)
}

// resume is Resume for a caller that holds the lock of the run's plan.
func (s *Squad) resume(ctx context.Context, id string, limits Limits) (*Status, error) {
	held, err := lock.Try(s.db.LockPath(id))
	if errors.Is(err, lock.ErrHeld) {
		return nil, runningAlready(id)
	} else if err != nil {
		return nil, err
	}
	defer held.Release()
	record, err := s.db.Run(id)
	if err != nil {
		return nil, err
	}
	switch record.State {
	case store.RunFinished:
		status, err := s.status(record)
		if err == nil {
			status.UpToDate = true
		}
		return status, err
	case store.RunCanceled:
		return nil, fmt.Errorf("run %s was canceled: run the plan again, or revive steps with `ralph squad retry STEP`", record.ID)
	}
	d, err := s.reopen(ctx, record, limits, held, "")
	if err != nil {
		return nil, err
	}
	return d.drive(ctx)
}

// reopen returns a driver for a stopped run whose lock is held.
func (s *Squad) reopen(ctx context.Context, run store.Run, limits Limits, held *lock.Lock, errand store.Verb) (*driver, error) {
	if run.State == store.RunReplaced {
		return nil, fmt.Errorf("run %s cannot go on: %s", run.ID, run.Hold)
	}
	cfg := DefaultConfig()
	if err := json.Unmarshal([]byte(run.Config), &cfg); err != nil {
		return nil, fmt.Errorf("read the settings of run %s: %w", run.ID, err)
	}
	if err := limits.apply(&cfg, &run); err != nil {
		return nil, err
	}
	steps, err := s.loadGraph(run)
	if err != nil {
		return nil, err
	}
	if errand != store.VerbCancel {
		if err := s.refuseIfTakenOver(run, steps); err != nil {
			return nil, err
		}
	}
	d, err := s.newDriver(run, cfg, steps, held)
	if err != nil {
		return nil, err
	}
	d.errand, d.warnings, d.greeting = errand, nil, "run "+run.ID+" goes on"
	if errand != "" {
		d.greeting = fmt.Sprintf("run %s is opened to %s", run.ID, errand)
	}
	d.queue.opening = errand != store.VerbCancel
	if errand != store.VerbCancel {
		err = d.checkIdentity()
	}
	if err == nil {
		err = d.recover(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (l Limits) apply(cfg *Config, run *store.Run) error {
	if l.Budget != nil {
		cfg.Budget = *l.Budget
	}
	if l.Jobs != 0 {
		cfg.Jobs = l.Jobs
	}
	if l.CheckJobs != 0 {
		cfg.CheckJobs = l.CheckJobs
	}
	if err := cfg.validate(); err != nil {
		return err
	}
	encoded, err := json.Marshal(cfg)
	run.Config = string(encoded)
	return err
}

// recover brings git and the store together again after a driver that died.
func (d *driver) recover(ctx context.Context) error {
	if d.run.State == store.RunRunning {
		d.repo.AwaitOrphans(ctx, d.id)
	}
	if err := d.repo.UnlockBranches(branchPrefix(d.id)); err != nil {
		return err
	}
	if err := errors.Join(d.pool.Rescue(ctx, d.id), d.recoverLanding()); err != nil {
		return err
	}
	if _, err := d.repo.Tree(d.run.Tip); err != nil {
		return fmt.Errorf("the repository no longer has the commits of run %s: run the plan again", d.id)
	}
	for _, s := range d.where(func(s *step) bool { return s.is(store.Working) && !s.awaitsVerdict() }) {
		if err := d.recoverAttempt(s); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) recoverLanding() error {
	if d.run.Landing == "" {
		return nil
	}
	if err := d.repo.RepairLanding(landing(d.db, d.run)); err != nil {
		return err
	}
	target, err := d.repo.Branch(d.run.Target)
	d.run.Landing = ""
	if err != nil || target == "" {
		return err
	}
	arrived, err := d.repo.IsAncestor(d.run.Tip, target)
	if err != nil || !arrived {
		return err
	}
	ready := d.where(func(s *step) bool { return s.task.Outcome == store.OutcomeReady })
	for _, s := range ready {
		s.task.Outcome = store.OutcomeLanded
	}
	return d.recordLanding(&d.run, len(ready))
}

// recoverAttempt finds what an attempt left. If its worker had submitted, the
// work goes on to be checked; if not, the step is dispatched again.
func (d *driver) recoverAttempt(s *step) error {
	branch := attemptBranch(s.task)
	commit, err := d.repo.Branch(branch)
	if err != nil {
		return err
	}
	if commit != "" {
		s.task.Snapshot, s.task.Branch = commit, branch
		if s.task.Phase == store.PhaseSaving {
			if fault, err := d.repo.FaultOf(commit); err != nil {
				return err
			} else if fault != "" {
				s.notes.Submitted.Error, s.notes.Submitted.Spoilt = fault, true
			}
			return d.record(s, "", "")
		}
		if s.task.Files, err = d.repo.ChangedPaths(s.task.Base, commit); err != nil {
			return err
		}
		if s.notes.Ready == nil {
			d.keepPartial(s)
		}
	}
	s.set(store.Submitted, store.OutcomePending, "it was interrupted")
	return d.record(s, "", "", s.explain, func(tx *store.Tx) error {
		return tx.EndAttempt(store.Attempt{Run: d.id, Task: s.ID, Number: s.task.Attempt, Snapshot: commit, Branch: s.task.Branch, Ended: time.Now()})
	})
}
