package driver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/leak"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/orch"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// runVerify is the job of a StartVerify.
func (d *Driver) runVerify(ctx context.Context, request sched.StartVerify) (sched.Event, error) {
	s := request.Step
	defer d.Machine.ReleaseKept(s.Attempt.Snapshot)
	markers, err := d.markersOf(s.Attempt)
	if err != nil {
		return nil, fmt.Errorf("step %s: %w", s.ID, err)
	}
	v := verification{
		Driver:  d,
		request: request,
		inquiry: d.Checks.NewInquiry(store.StageStep, stored.AttemptLog(s), s.Attempt.Slot),
		ended:   sched.VerifyEnded{Job: request.Job, Accepted: s.Accepted},
		snapshot: orch.Snapshot{
			Step:            s,
			Markers:         markers,
			Gate:            request.Gate,
			Protect:         d.Config.Protect,
			MayChangeConfig: onlyReportsOn(d.Config, s),
			Repo:            d.Repo,
			Pool:            d.Machine.Workers(),
		},
	}
	v.gateIsRedBelow = s.IsMember()
	err = v.run(ctx)
	if err != nil && ctx.Err() != nil {
		return sched.VerifyEnded{Job: request.Job, Interrupted: true}, nil
	}
	if err == nil {
		err = v.finish()
	}
	if err != nil {
		return nil, fmt.Errorf("step %s: %w", s.ID, err)
	}
	return v.ended, nil
}

// verification is one StartVerify while its job runs.
type verification struct {
	*Driver
	request  sched.StartVerify
	snapshot orch.Snapshot
	inquiry  *evidence.Inquiry
	ended    sched.VerifyEnded
	// examined holds what an agent's work was found to prove, once it has passed.
	examined *sched.Findings
	// secrets holds those that the work adds.
	secrets leak.Found
	// gateIsRedBelow is set if the gate fails where the step began, and passes on the tip.
	// For a member of a section, that is taken for granted.
	gateIsRedBelow bool
}

// run has the orchestrator verify the snapshot, until it passes or the evidence shows why it does not.
func (v *verification) run(ctx context.Context) error {
	attempt := &v.snapshot.Step.Attempt
	if err := v.findSecrets(ctx); err != nil {
		return err
	}
	for round := 0; v.ended.Failure == nil && !v.ended.Block.IsSet(); round++ {
		verdict, err := orch.Verify(ctx, v.inquiry, v.snapshot)
		switch failure := verdict.Failure; {
		case err != nil:
		case failure == nil:
			v.ended.Findings, err = v.examine(ctx, verdict)
			if err == nil {
				v.ended.Failure, err = v.findingsLeft(ctx)
			}
			if len(v.ended.Findings.Doubts) == 0 || !attempt.GateLeftOut || v.gateIsRedBelow {
				return err
			}
			attempt.GateLeftOut = false // somebody will read it
		case failure.Commit == "" || failure.Command == "" && !verdict.SetupFailed():
			v.ended.Failure = failure // no command ran, so there is nothing to run again
		case round > queue.MaxRounds:
			v.ended.Block = evidence.Unsteady(failure)
		default:
			err = v.weigh(ctx, failure)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findingsLeft has the checker run on a step's own work, if somebody will read that before it is merged.
func (v *verification) findingsLeft(ctx context.Context) (*work.Failure, error) {
	s := &v.snapshot.Step
	if s.Mends == nil || s.Attempt.GateLeftOut && len(v.ended.Findings.Doubts) == 0 {
		return nil, nil
	}
	report, err := v.inquiry.Aside().Report(ctx, *s.Mends, s.Attempt.Snapshot)
	return orch.FindingsLeft(s, report), err
}

// finish stores the checks, and notes where the step's acceptance is known to pass.
func (v *verification) finish() error {
	s := v.snapshot.Step
	v.ended.GateLeftOut = s.Attempt.GateLeftOut
	own, known, err := v.Checks.Recall(v.inquiry.InOwnWorktree(s.Attempt.Snapshot, evidence.Once, s.Acceptance()))
	switch {
	case err != nil:
		return err
	case v.ended.Findings.Proof == sched.Kept:
		v.ended.Accepted = acceptedOnBase(s.Attempt)
	case known && own.Failure == nil && len(s.Accept) > 0 && !v.ended.Accepted.InCleanRoom:
		v.ended.Accepted = sched.Accepted{Commit: s.Attempt.Snapshot, Attempt: s.Attempt.Number, Base: s.Attempt.Base}
	}

	checks := v.inquiry.TakeResults()
	commands := map[string]bool{}
	for _, check := range checks {
		if check.Task == s.ID {
			commands[check.Command] = true
		}
	}
	v.ended.Checks = len(commands)
	failure := v.ended.Failure
	if failure == nil {
		return v.storeChecks(checks)
	}
	v.ended.Elsewhere, err = v.Examiner.FilesElsewhere(s, failure)
	if err != nil {
		return err
	}
	told := failure.Summary
	if failure.Settled {
		told = "this tree has been judged before: " + strings.TrimSpace(told+"\n"+failure.Excerpt())
	}
	if failure.Settled || failure.Commit != "" && failure.Suite.Empty() {
		checks = append(checks, evidence.FailureRow(v.ID, s.Purpose(), store.StageStep, failure))
	}
	return errors.Join(v.logFailure(s, told), v.storeChecks(checks))
}

// markersOf returns the lines of a snapshot that look like conflict markers. They
// are known already, unless an earlier driver took the snapshot.
func (d *Driver) markersOf(attempt sched.Attempt) ([]worktree.Marker, error) {
	if known, found := d.markers.LoadAndDelete(attempt.Snapshot); found {
		return known.([]worktree.Marker), nil
	}
	patch, err := d.Repo.Patch(attempt.Base, attempt.Snapshot)
	return patch.Markers, err
}
