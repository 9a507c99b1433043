package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// preflight finds out what a run must know of its base before any work starts: what the
// gate is to be excused, and which acceptances of earlier runs still hold.
func (c *Control) preflight(ctx context.Context, e *driver.Engine, next *newRun) error {
	if err := e.CheckIdentity(next.row.Base, next.steps); err != nil {
		return err
	}
	inquiry := e.Checks.NewInquiry(store.StageBase, store.MergeLogName, 0)
	if driver.ExcusesBase(e.Config) {
		c.announceStart(e.ID, "checking "+next.baseName()+" before any work starts")
		if err := next.checkGate(ctx, e, inquiry); err != nil {
			return err
		}
	}
	if err := next.waiveBrokenAcceptance(ctx, e, inquiry); err != nil {
		return err
	}
	next.baseChecks = inquiry.TakeResults()
	if warning := inquiry.EditWarning(); warning != "" {
		next.warnings = append(next.warnings, warning)
	}
	next.warnAboutPlan()
	return nil
}

func (next *newRun) baseName() string {
	return fmt.Sprintf("%s (%s)", next.row.Target, text.ShortCommit(next.row.Base))
}

func (next *newRun) warn(format string, args ...any) {
	next.warnings = append(next.warnings, fmt.Sprintf(format, args...))
}

// checkGate runs set-up and the gate on the base.
func (next *newRun) checkGate(ctx context.Context, e *driver.Engine, inquiry *evidence.Inquiry) error {
	gate := work.Suite{Purpose: work.Purpose{Base: next.row.Base}, IsGate: true, Commands: e.Config.WholeGate()}
	if e.Config.AllowRedBase {
		gate.Excused = gate.Commands
	}
	verdict, err := inquiry.CheckBase(ctx, gate)
	if err != nil {
		return err
	}
	if verdict.Failure != nil {
		return marked(ErrRedBase, errors.New(e.DescribeRedBase(verdict.Failure)))
	}
	next.row.Red = verdict.Red
	if len(next.row.Red) > 0 {
		next.warn("the gate is red on %s: nothing lands until it passes (%s)",
			next.baseName(), text.List(next.row.Red, 3))
	}
	return nil
}

// waiveBrokenAcceptance finds the steps of earlier runs whose acceptance fails on
// the base already. No step of this run is to be blamed for those.
func (next *newRun) waiveBrokenAcceptance(ctx context.Context, e *driver.Engine, inquiry *evidence.Inquiry) error {
	hasNoCheck := func(s sched.Step) bool { return s.Acceptance().Empty() }
	steps := slices.DeleteFunc(sched.Binding(next.doneBefore()), hasNoCheck)
	for len(steps) > 0 {
		suites := make([]work.Suite, len(steps))
		for i, step := range steps {
			suites[i] = step.Acceptance()
		}
		verdict, err := inquiry.Run(ctx, inquiry.InCleanRoom(next.row.Base, evidence.All, suites...))
		failure := verdict.Failure
		if failure == nil || err != nil {
			return err
		}
		if verdict.SetupFailed() {
			return marked(ErrRedBase, errors.New(e.DescribeRedBase(failure)))
		}
		at := slices.Index(sched.IDs(steps), failure.Suite.Step)
		steps[at].Earlier.Waived = true // the copy shares it with the run's step
		next.warn("step %s landed in run %s, but on %s %s: its checks do not bind this run",
			steps[at].ID, steps[at].Earlier.Run, next.baseName(), failure.Summary)
		steps = slices.Delete(steps, at, at+1)
	}
	return nil
}

func (next *newRun) warnAboutPlan() {
	var open []plan.Step
	needsWorker := map[string]bool{}
	for _, step := range next.steps {
		if !step.DoneBefore() {
			open = append(open, step.Step)
			needsWorker[step.ID] = step.Next.Existing == nil
		}
	}
	next.warnings = append(next.warnings, next.job.Config.Gaps(open)...)

	var outOfOrder []sched.Step
	for _, step := range next.steps {
		if step.Earlier != nil && slices.ContainsFunc(step.After, func(id string) bool { return needsWorker[id] }) {
			outOfOrder = append(outOfOrder, step)
		}
	}
	if len(outOfOrder) > 0 {
		next.warn("%s landed before a step that it now comes after, and does not run again: --again runs every step",
			text.List(sched.IDs(outOfOrder), 5))
	}
}

func (next *newRun) warnOfKnownFailures(e *driver.Engine) error {
	excused, err := e.ExcusedOn(next.row.Base)
	if len(excused) > 0 {
		next.warn("the gate on %s has %s, which will be excused: %s",
			next.baseName(), text.Count(len(excused), "failed test"), text.List(excused, 3))
	}
	return err
}
