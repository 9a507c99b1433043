package driver

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file gathers the evidence against a step that fails by itself.

// weigh ends the verification with a failure or a block, unless the work is to be verified again.
func (v *verification) weigh(ctx context.Context, failure *work.Failure) error {
	suspicion, err := v.suspicionOf(ctx, failure)
	if err != nil {
		return err
	}
	finding, err := v.inquiry.Weigh(ctx, suspicion)
	v.ended.Failure = finding.Proven
	outage := finding.Outage
	if outage == nil || err != nil {
		return err
	}
	if suite := outage.Failure.Suite; suite.IsGate && outage.Failure.Commit != v.request.Tip {
		// The tip may have mended what is wrong with the commit that the step began from.
		outage, err = v.inquiry.Control(ctx, v.request.Tip, suite)
		if outage == nil || err != nil {
			v.snapshot.Step.Attempt.GateLeftOut = true
			v.gateIsRedBelow = true
			return err
		}
	}
	v.ended.Block, err = v.Checks.Outlast(ctx, outage)
	return err
}

// suspicionOf returns a failure with all that can serve as its control.
func (v *verification) suspicionOf(ctx context.Context, failure *work.Failure) (evidence.Suspicion, error) {
	step := v.request.Step
	suspicion := evidence.Suspicion{
		Step:    step.ID,
		Failure: failure,
		Without: step.Attempt.Base,
		Slot:    step.Attempt.Slot,
		Gate:    work.Suite{Purpose: work.Purpose{Base: v.request.Tip}, IsGate: true, Commands: v.request.Gate},
	}
	if failure.Suite.IsGate {
		return suspicion, nil
	}
	// The tip is the commit that the gate should pass on.
	suspicion.Without = v.request.Tip
	if failure.Suite.Empty() || failure.Settled {
		return suspicion, nil
	}
	var err error
	suspicion.Alike, err = v.findControls(ctx, step)
	suspicion.Accepted = v.ended.Accepted
	return suspicion, err
}

// findControls notes where a step's own acceptance has passed. For an agent's that has
// passed nowhere, it returns another step's that is like it.
func (v *verification) findControls(ctx context.Context, step sched.Step) (evidence.KnownPass, error) {
	if commit := v.ended.Accepted.Commit; commit != "" {
		if _, err := v.Repo.Tree(commit); err != nil {
			v.ended.Accepted = sched.Accepted{} // git may have dropped it, after `clean --force`
		}
	}
	if v.ended.Accepted.InCleanRoom || !step.IsAgentsWork() {
		return evidence.KnownPass{}, nil
	}
	// While an agent works, its acceptance runs on the step's base.
	onBase, err := v.Examiner.Baselines.Wait(ctx, step.Acceptance())
	if err != nil {
		return evidence.KnownPass{}, err
	}
	if onBase.Failure == nil {
		v.ended.Accepted = acceptedOnBase(step.Attempt)
		return evidence.KnownPass{}, nil
	}
	tip, complete, err := v.storedTip()
	return evidence.MostAlike(step, complete, tip), err
}

func acceptedOnBase(attempt sched.Attempt) sched.Accepted {
	return sched.Accepted{Commit: attempt.Base, Attempt: attempt.Number, Base: attempt.Base, InCleanRoom: true}
}

// storedTip returns the run's newest tip, and the steps that are complete on it.
func (d *Driver) storedTip() (tip string, complete []sched.Step, err error) {
	for {
		// A merge may store a new tip meanwhile, so the tip is read before and after the steps.
		run, err := d.DB.FindRun(d.Repo.Common, d.ID)
		if err != nil || run.Tip == tip {
			return tip, complete, err
		}
		tip = run.Tip
		steps, err := stored.Steps(d.DB, d.ID)
		if err != nil {
			return "", nil, err
		}
		complete = slices.DeleteFunc(steps, func(s sched.Step) bool { return !s.Stage.Complete() })
	}
}
