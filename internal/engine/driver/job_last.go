package driver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// runLastCheck is the job of a StartLastCheck.
func (d *Driver) runLastCheck(ctx context.Context, request sched.StartLastCheck) (sched.Event, error) {
	inquiry := d.Checks.NewInquiry(store.StageMerge, store.MergeLogName, 0)
	ended, err := d.findBroken(ctx, inquiry, request)
	if ctx.Err() != nil {
		return sched.LastChecked{Job: request.Job, Interrupted: true}, nil
	}
	if err := errors.Join(err, d.storeChecks(inquiry.TakeResults())); err != nil {
		return nil, err
	}
	return ended, nil
}

// findBroken runs the steps' acceptances on the tip, and goes on after each that fails.
func (d *Driver) findBroken(
	ctx context.Context, inquiry *evidence.Inquiry, request sched.StartLastCheck,
) (sched.LastChecked, error) {
	ended := sched.LastChecked{Job: request.Job, Broken: map[string]string{}}
	var suites []work.Suite
	for _, s := range request.Steps {
		suites = append(suites, s.Acceptance())
	}
	gate := work.Suite{Purpose: work.Purpose{Base: request.Tip}, IsGate: true, Commands: request.Gate}
	for unexplained := 0; len(suites) > 0; {
		verdict, err := inquiry.Run(ctx, inquiry.InCleanRoom(request.Tip, evidence.AllButLast, suites...))
		failure := verdict.Failure
		if failure == nil || err != nil {
			return ended, err
		}
		step := failure.Suite.Step
		suspicion := evidence.Suspicion{Step: step, Failure: failure, Without: request.Tip, Gate: gate}
		finding, err := inquiry.Weigh(ctx, suspicion)
		switch {
		case err != nil:
		case finding.Outage != nil:
			ended.Block, err = d.Checks.Outlast(ctx, finding.Outage)
		case finding.Proven != nil && step != "":
			ended.Broken[step] = "its acceptance fails on the run's last commit: " + finding.Proven.Brief()
			log := stored.AttemptLog(request.Steps[slices.Index(sched.IDs(request.Steps), step)])
			told := "on the run's last commit, " + finding.Proven.Summary + "\n" + finding.Proven.Excerpt()
			if err := d.Machine.AppendLog(log, strings.TrimSpace(told)); err != nil {
				return ended, err
			}
			suites = slices.DeleteFunc(suites, func(suite work.Suite) bool { return suite.Step == step })
			continue
		}
		if unexplained++; unexplained > queue.MaxRounds && !ended.Block.IsSet() {
			ended.Block = evidence.Unsteady(failure)
		}
		if ended.Block.IsSet() || err != nil {
			return ended, err
		}
	}
	return ended, nil
}
