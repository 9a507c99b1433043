package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/store"
)

// This file checks the commit that a run starts from.

// ErrRedBase means that set-up or the gate fails on a run's base, and has never passed there.
var ErrRedBase = errors.New("the base is red")

type redBaseError string

func (e redBaseError) Error() string { return string(e) }
func (redBaseError) Unwrap() error   { return ErrRedBase }

// ExcusesBase reports whether a run must learn what fails on its base before any work starts.
func ExcusesBase(cfg config.Config) bool { return cfg.AllowRedBase || cfg.AllowKnownFailures }

// whenToCheckBase says when a driver has the gate run on the run's tip.
func (e *Engine) whenToCheckBase(run store.Run, how Opening) sched.BaseCheck {
	wasBlocked := stored.Progress(run).Block.StopsMerging()
	switch {
	case len(e.Config.WholeGate()) == 0 && !e.Checks.HasSetup:
		return sched.BaseAsControl
	case wasBlocked && len(run.Red) == 0:
		return sched.BaseBeforeAgents
	case ExcusesBase(e.Config) || len(run.Red) > 0 || run.Tip != run.Base:
		return sched.BaseIsSound
	case !how.Resumed:
		return sched.BaseBesideAgents
	}
	// If the store fails, checking is the safe choice.
	if passed, _ := e.Checks.History.HasPass(run.Tip); passed {
		return sched.BaseIsSound
	}
	return sched.BaseBeforeAgents
}

// runBaseCheck is the job of a StartBaseCheck.
func (d *Driver) runBaseCheck(ctx context.Context, request sched.StartBaseCheck) (sched.Event, error) {
	inquiry := d.Checks.NewInquiry(store.StageBase, store.MergeLogName, 0)
	block, err := d.checkBase(ctx, inquiry, request.Tip)
	if ctx.Err() != nil {
		return sched.BaseChecked{Job: request.Job, Interrupted: true}, nil
	}
	if warning := inquiry.EditWarning(); warning != "" {
		err = errors.Join(err, d.Checks.Warn(warning))
	}
	if err := errors.Join(err, d.storeChecks(inquiry.TakeResults())); err != nil {
		return nil, err
	}
	return sched.BaseChecked{Job: request.Job, Block: block}, nil
}

func (d *Driver) checkBase(ctx context.Context, inquiry *evidence.Inquiry, tip string) (queue.Block, error) {
	gate := work.Suite{Purpose: work.Purpose{Base: tip}, IsGate: true, Commands: d.Config.WholeGate()}
	if err := stored.Log(d.DB, d.ID, store.KindRun, "checking "+commitName(d.Config.Into, tip)); err != nil {
		return queue.Block{}, err
	}
	request := inquiry.InCleanRoom(tip, evidence.All, gate)
	// With no gate, this still shows whether the commit can be checked out and set up.
	request.Anew = gate.Empty()
	verdict, err := d.Checks.Run(ctx, request)
	if verdict.Failure == nil || err != nil {
		return queue.Block{}, err
	}
	return d.Checks.Outlast(ctx, &evidence.Outage{Failure: verdict.Failure})
}

// dropEmptyRunBranch deletes the branch of a run that a red base has kept from merging anything.
func (d *Driver) dropEmptyRunBranch() error {
	at, err := d.Repo.Branch(d.row.Branch)
	if err != nil || at != d.row.Base || d.Repo.MayBeCheckedOut(d.row.Branch) {
		return err
	}
	return d.Repo.DeleteBranches(map[string]string{d.row.Branch: at})
}

func commitName(branch, commit string) string {
	return fmt.Sprintf("%s (%s)", branch, text.ShortCommit(commit))
}

// DescribeRedBase tells a person how set-up or the gate fails on the run's base, and what to do.
func (e *Engine) DescribeRedBase(failure *work.Failure) string {
	base := commitName(e.Config.Into, failure.Commit)
	key := "setup"
	if failure.Suite.IsGate {
		key = "gate"
	} else if slices.Contains(e.Config.Services, failure.Command) {
		key = "services"
	}
	var lines []string
	switch {
	case failure.TimedOut:
		lines = append(lines, fmt.Sprintf("cannot check %s: %s", base, failure.Brief()),
			fmt.Sprintf("If it needs more time, pass --check-timeout %s, or set check_timeout in the config.",
				3*e.Config.CheckTimeout),
			"If it would never end, `"+key+"` is at fault: "+
				"a test runner may be watching for changes, or waiting for input")
	case failure.Suite.IsGate:
		lines = append(lines, fmt.Sprintf("the gate is already red on %s: %s", base, failure.Brief()),
			e.Machine.Differences(failure),
			"Mend it first, or pass --allow-red-base if the plan is there to mend it")
		if len(failure.Tests) > 0 {
			lines = append(lines, "To land work that makes nothing worse, pass --allow-known-failures")
		}
	default:
		lines = append(lines, fmt.Sprintf("cannot prepare a worktree of %s: %s", base, failure.Brief()))
		if failure.Command != "" {
			lines = append(lines, e.Machine.Differences(failure), "Mend `"+key+"` in the config")
		}
	}
	lines = append(lines, fmt.Sprintf("The whole log is in %s: see `ralph squad logs --merge --run %s`",
		e.DB.MergeLogPath(e.ID), e.ID))
	return strings.Join(lines, "\n")
}
