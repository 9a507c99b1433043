package squad

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/store"
)

// planLockWait is how long a run that has just ended gets to release its plan.
const planLockWait = time.Second

// planLockPath returns the lock that lets one run of a plan go on at a time.
// Whoever starts or revives a run holds it until the run stops.
func (s *Squad) planLockPath(run store.Run) string {
	return s.db.NamedLock("plan", run.Repo, run.Source, run.Target)
}

// lockPlan takes the lock of a stopped run's plan. A run with no source has none.
func (s *Squad) lockPlan(ctx context.Context, run store.Run) (*lock.Lock, error) {
	if run.Source == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, planLockWait)
	defer cancel()
	held, err := lock.Wait(ctx, s.planLockPath(run))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("run %s cannot go on, as its plan is running already: "+
			"follow that with `ralph squad watch`", run.ID)
	}
	return held, err
}

// runsOfPlan returns the runs with the source and target of run, newest first.
func (s *Squad) runsOfPlan(run store.Run) ([]store.Run, error) {
	runs, err := s.db.Runs(run.Repo)
	return slices.DeleteFunc(runs, func(other store.Run) bool {
		return other.Source != run.Source || other.Target != run.Target
	}), err
}

// allLanded reports whether the run has nothing left that it could do twice.
func allLanded(run store.Run) bool {
	return run.State == store.RunFinished && run.Tip == run.Landed
}

func takenOverBy(run string) string { return "run " + run + " has taken the plan over" }

// replace retires each earlier run that shares steps with the new one and has
// not landed all of its own, so that reviving it cannot land them twice.
func (h *history) replace(tx *store.Tx, steps graph, by string) error {
	for _, run := range h.runs {
		if allLanded(run) || run.State == store.RunReplaced {
			continue
		}
		earlier, err := h.squad.loadGraph(run)
		if err != nil {
			return err
		}
		if !shareSteps(earlier, steps) {
			continue
		}
		run.State = store.RunReplaced
		run.Hold = takenOverBy(by)
		if err := tx.SaveRun(run); err != nil {
			return err
		}
	}
	return nil
}

// refuseIfTakenOver returns an error if a later run of the plan shares steps
// with this one. It does not rest on the run's state: a cancel can overwrite
// that, and replace looks only so far back.
func (s *Squad) refuseIfTakenOver(run store.Run, steps graph) error {
	if run.Source == "" || allLanded(run) {
		return nil
	}
	runs, err := s.runsOfPlan(run)
	if err != nil {
		return err
	}
	for _, later := range runs {
		if later.ID == run.ID {
			break
		}
		laterSteps, err := s.loadGraph(later)
		if err != nil {
			return err
		}
		if shareSteps(steps, laterSteps) {
			return fmt.Errorf("run %s cannot go on: %s", run.ID, takenOverBy(later.ID))
		}
	}
	return nil
}
