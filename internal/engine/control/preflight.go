package control

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/internal/engine/mergequeue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// preflight checks the base in the clean room, so that a repository that cannot
// be worked on is refused before any worker starts.
func (c *Control) preflight(ctx context.Context, e *driver.Engine, next *newRun) error {
	if err := e.CheckIdentity(next.row.Base, next.steps); err != nil {
		return err
	}
	cleanRoom := e.Checker.InCleanRoom(store.StageBase)
	known, err := next.reuseEarlierPass(cleanRoom)
	switch {
	case err != nil:
		return err
	case known:
		c.Announce(e.ID, next.baseName()+" has passed the gate before, and is not checked again")
	case len(e.Config.WholeGate())+len(e.Config.Setup) > 0:
		c.announceStart(e.ID, "checking "+next.baseName()+" before any work starts")
	}
	if err := next.checkGate(ctx, cleanRoom); err != nil {
		return err
	}
	if err := next.waiveBrokenAcceptance(ctx, cleanRoom); err != nil {
		return err
	}
	next.baseChecks = cleanRoom.Results
	if warning := cleanRoom.EditWarning(); warning != "" {
		next.warnings = append(next.warnings, warning)
	}
	next.warnAboutPlan()
	return nil
}

// reuseEarlierPass spares the base the gate if it has passed before. It does not if
// the tests of an agent's work are to be compared with those of the base.
func (next *newRun) reuseEarlierPass(cleanRoom *check.Session) (bool, error) {
	cfg := next.job.Config
	needsAgent := func(step sched.Step) bool { return step.MayNeedAgent(cfg.Attempts) }
	if len(cfg.JUnit) > 0 && slices.ContainsFunc(next.steps, needsAgent) {
		return false, nil
	}
	return cleanRoom.ReuseEarlierPass(next.row.Base, next.gate())
}

func (next *newRun) baseName() string {
	return fmt.Sprintf("%s (%s)", next.row.Target, text.ShortCommit(next.row.Base))
}

func (next *newRun) warn(format string, args ...any) {
	next.warnings = append(next.warnings, fmt.Sprintf(format, args...))
}

// gate returns the whole gate, as the base must pass it.
func (next *newRun) gate() work.Suite {
	cfg := next.job.Config
	gate := work.Suite{Purpose: work.Purpose{Base: next.row.Base}, IsGate: true, Commands: cfg.WholeGate()}
	if cfg.AllowRedBase {
		gate.Excused = gate.Commands
	}
	return gate
}

// checkGate runs set-up and the gate on the base.
func (next *newRun) checkGate(ctx context.Context, cleanRoom *check.Session) error {
	gate := next.gate()
	failure, err := cleanRoom.Try(ctx, next.row.Base, gate)
	switch {
	case err != nil:
		return err
	case failure != nil && !failure.Suite.IsGate:
		return fmt.Errorf("cannot prepare a worktree of %s: %w\nMend `setup` in the config", next.baseName(), failure)
	case failure != nil:
		return fmt.Errorf("the gate is already red on %s: %w\n"+
			"Mend it first, or pass --allow-red-base if the plan is there to mend it", next.baseName(), failure)
	}
	next.row.Red = cleanRoom.Red
	if len(next.row.Red) > 0 {
		next.warn("the gate is red on %s: nothing lands until it passes (%s)",
			next.baseName(), text.List(next.row.Red, 3))
	}
	return cleanRoom.KeepPass(next.row.Base, gate)
}

// waiveBrokenAcceptance finds the steps of earlier runs whose acceptance fails on
// the base already. No step of this run is to be blamed for those.
func (next *newRun) waiveBrokenAcceptance(ctx context.Context, cleanRoom *check.Session) error {
	for _, step := range mergequeue.Binding(next.doneBefore()) {
		failure, err := cleanRoom.Try(ctx, next.row.Base, step.Acceptance())
		if err != nil {
			return err
		}
		if failure != nil {
			step.Earlier.Waived = true // the copy shares it with the run's step
			next.warn("step %s landed in run %s, but on %s %s: its checks do not bind this run",
				step.ID, step.Earlier.Run, next.baseName(), failure.Summary)
		}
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
	next.warnings = append(next.warnings, sched.Gaps(open, next.job.Config.WholeGate())...)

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
