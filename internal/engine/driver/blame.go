package driver

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/mergequeue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/orch"
)

// verify judges a snapshot, and notes where the step's acceptance is known to pass.
// It leaves the event's Job and Checks to the caller.
func (d *Driver) verify(
	ctx context.Context, session *check.Session, request sched.StartVerify, snapshot check.Snapshot,
) (sched.VerifyEnded, error) {
	if commit := request.Step.Accepted.Commit; commit != "" {
		if _, err := d.Repo.Tree(commit); err != nil {
			request.Step.Accepted = sched.Accepted{} // git may have dropped it, after `clean --force`
		}
	}
	ended, err := d.verifyWithEvidence(ctx, session, request, snapshot)
	attempt := request.Step.Attempt
	switch {
	case ended.Findings.Proof == sched.Kept:
		ended.Accepted = acceptedOnBase(attempt)
	case !ended.Accepted.InCleanRoom && session.PassedHere(attempt.Snapshot, request.Step.Acceptance()):
		ended.Accepted = sched.Accepted{Commit: attempt.Snapshot, Attempt: attempt.Number, Base: attempt.Base}
	}
	return ended, err
}

func acceptedOnBase(attempt sched.Attempt) sched.Accepted {
	return sched.Accepted{Commit: attempt.Base, Attempt: attempt.Number, Base: attempt.Base, InCleanRoom: true}
}

// addControls finds what can serve as the control for a step's own acceptance.
func (d *Driver) addControls(ctx context.Context, suspicion *check.Suspicion, step sched.Step) error {
	suspicion.Accepted = step.Accepted
	if step.Accepted.InCleanRoom || !step.IsAgentsWork() {
		return nil
	}
	// While an agent works, its acceptance runs on the step's base.
	onBase, err := d.Examiner.Baselines.Wait(ctx, step.Acceptance())
	if err != nil {
		return err
	}
	if onBase.Failure == nil {
		suspicion.Accepted = acceptedOnBase(step.Attempt)
		return nil
	}
	tip, complete, err := d.storedTip()
	suspicion.Alike = mergequeue.MostAlike(step, complete, tip)
	return err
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

// verifyWithEvidence has the orchestrator verify a snapshot, until it passes or the
// evidence shows why it does not.
func (d *Driver) verifyWithEvidence(
	ctx context.Context, session *check.Session, request sched.StartVerify, snapshot check.Snapshot,
) (sched.VerifyEnded, error) {
	ended := sched.VerifyEnded{Accepted: request.Step.Accepted}
	gateToExamine := request.Gate
	for round := 0; ; round++ {
		failure, err := orch.Verify(ctx, session, snapshot)
		if failure == nil && err == nil && request.Step.IsAgentsWork() {
			ended.Findings, failure, err = d.examine(ctx, request, gateToExamine, session)
		}
		if failure == nil || failure.Command == "" || err != nil {
			ended.Failure = failure // no command ran, so there is nothing to run again
			return ended, err
		}
		if round == check.MaxRounds {
			ended.Blocked = check.Unsteady(failure)
			return ended, nil
		}
		suspicion := suspicionOf(request, failure)
		if !failure.Suite.IsGate && !failure.Suite.Empty() {
			if err := d.addControls(ctx, &suspicion, request.Step); err != nil {
				return ended, err
			}
			ended.Accepted = suspicion.Accepted
		}
		finding, err := session.Weigh(ctx, suspicion)
		if finding.Proven != nil || err != nil {
			ended.Failure = failure
			return ended, err
		}
		outage := finding.Outage
		if outage == nil {
			continue
		}
		if outage.Failure.Suite.IsGate && outage.Commit != request.Tip {
			// The tip may have mended what is wrong with the commit that the step began from.
			outage, err = session.Control(ctx, request.Tip, outage.Failure.Suite)
			if err != nil {
				return ended, err
			}
			if outage == nil {
				snapshot.Step.Attempt.GateLeftOut = true
				ended.GateLeftOut = true
				gateToExamine = nil
				continue
			}
		}
		over, err := session.Await(ctx, outage)
		if !over {
			ended.Blocked = outage.Reason()
			ended.TooSlow = outage.Failure.TimedOut
			return ended, err
		}
	}
}

func suspicionOf(request sched.StartVerify, failure *work.Failure) check.Suspicion {
	attempt := request.Step.Attempt
	suspicion := check.Suspicion{
		Step:    request.Step.ID,
		With:    attempt.Snapshot,
		Failure: failure,
		Without: attempt.Base,
		Slot:    attempt.Slot,
		Gate:    work.Suite{Purpose: work.Purpose{Base: request.Tip}, IsGate: true, Commands: request.Gate},
	}
	if !failure.Suite.IsGate {
		// The tip is the commit that the gate is known to pass on.
		suspicion.Without = request.Tip
	}
	return suspicion
}
