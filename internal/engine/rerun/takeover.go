package rerun

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// This file keeps two runs of one plan from both landing a step.

// planLockWait is how long a run that has just ended gets to release its plan.
const planLockWait = time.Second

var errPlanRunning = fmt.Errorf(
	"this plan is %w: follow it with `ralph squad watch`, or end it with `ralph squad cancel`", ErrRunning)

// planLockPath returns the lock that lets one run of a plan go on at a time.
// Whoever starts or revives a run holds it until the run stops.
func planLockPath(db *store.Store, run store.Run) string {
	return db.NamedLock("plan", run.Repo, run.Source, run.Target)
}

// LockPlan takes the lock of a stopped run's plan. A run with no Source has none.
func LockPlan(ctx context.Context, db *store.Store, run store.Run) (*lock.Lock, error) {
	if run.Source == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, planLockWait)
	defer cancel()
	held, err := lock.Wait(ctx, planLockPath(db, run))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("run %s cannot go on, as its plan is %w: follow that with `ralph squad watch`",
			run.ID, ErrRunning)
	}
	return held, err
}

// allLanded reports whether the run has nothing left that it could do twice.
func allLanded(run store.Run) bool { return run.State == store.RunFinished && run.Tip == run.Landed }

func takenOverBy(run string) string { return "run " + run + " has taken the plan over" }

// Replace retires each earlier run that shares steps with the new one and has
// not landed all of its own, so that reviving it cannot land them twice.
func (h *History) Replace(tx *store.Tx, steps []sched.Step) error {
	for _, run := range h.runs {
		if allLanded(run) || run.State == store.RunReplaced {
			continue
		}
		earlier, err := stored.Steps(h.db, run.ID)
		if err != nil {
			return err
		}
		if !shareSteps(earlier, steps) {
			continue
		}
		run.State = store.RunReplaced
		run.WhyNotLanded = takenOverBy(h.next.ID)
		if err := tx.SaveRun(run); err != nil {
			return err
		}
	}
	return nil
}

// RefuseIfTakenOver returns an error if a later run of the plan shares steps with
// this one. It does not rest on the run's state: a cancel can overwrite that,
// and Replace looks only so far back.
func RefuseIfTakenOver(db *store.Store, run store.Run, steps []sched.Step) error {
	if run.Source == "" || allLanded(run) {
		return nil
	}
	runs, err := db.RunsOfPlan(run)
	if err != nil {
		return err
	}
	for _, later := range runs {
		if later.ID == run.ID {
			break
		}
		laterSteps, err := stored.Steps(db, later.ID)
		if err != nil {
			return err
		}
		if shareSteps(steps, laterSteps) {
			return fmt.Errorf("run %s cannot go on: %s", run.ID, takenOverBy(later.ID))
		}
	}
	return nil
}
