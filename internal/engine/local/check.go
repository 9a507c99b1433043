package local

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/junit"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/worktree"
)

// checking is a work.Check that has its worktree.
type checking struct {
	*Executor
	commit string
	slot   *worktree.Slot
	log    *joblog.Log
}

func (e *Executor) check(ctx context.Context, job work.Check) (work.Checked, error) {
	log, err := e.openLog(job.Log)
	if err != nil {
		return work.Checked{}, err
	}
	c := checking{Executor: e, commit: job.Commit, log: log}
	if job.CleanRoom {
		c.slot, err = e.cleanRoom.Acquire(ctx, job.Commit, 0)
	} else {
		c.slot, err = e.acquire(ctx, job.Commit, job.PreferSlot)
	}
	var checked work.Checked
	if err == nil {
		checked, err = c.runSuites(ctx, job.Suites)
		c.slot.Release()
	}
	if err != nil && ctx.Err() != nil {
		return work.Checked{Interrupted: true}, log.Close()
	}
	return checked, errors.Join(err, log.Close())
}

// runSuites runs each suite on a worktree that holds nothing of the others, until one fails.
func (c checking) runSuites(ctx context.Context, suites []work.Suite) (checked work.Checked, err error) {
	if len(suites) == 0 {
		checked.Unprepared, err = setupFailure(c.slot.ResetForSuite(ctx, c.commit, ""))
	}
	for _, suite := range suites {
		name := fmt.Sprintf("%q", suite.Commands)
		checked.Unprepared, err = setupFailure(c.slot.ResetForSuite(ctx, c.commit, name))
		if checked.Unprepared != nil || err != nil {
			return checked, err
		}
		result, ranToEnd, err := c.runCommands(ctx, suite)
		checked.Suites = append(checked.Suites, result)
		if !ranToEnd || err != nil {
			return checked, err
		}
		checked.Suites[len(checked.Suites)-1].Edited = c.slot.Leftovers(ctx).Edited
		if suite.IsGate {
			c.slot.KeepCacheAdditions()
		}
	}
	return checked, err
}

func (c checking) runCommands(ctx context.Context, suite work.Suite) (_ work.SuiteResult, ranToEnd bool, _ error) {
	var results work.SuiteResult
	if err := c.removeOldReports(); err != nil {
		return results, false, err
	}
	for _, command := range suite.Commands {
		result, err := c.runCommand(ctx, suite, command)
		results.Commands = append(results.Commands, result)
		if err != nil || suite.EndsAt(result) {
			return results, false, err
		}
	}
	return results, true, nil
}

func (c checking) runCommand(ctx context.Context, suite work.Suite, command string) (work.CommandResult, error) {
	reportsBefore := c.reports().List()
	began := time.Now()
	purpose := commandPurpose(suite.Purpose)
	if len(c.opts.JUnit) > 0 {
		purpose.Env = append(purpose.Env, junit.Env()...)
	}
	site := c.runner.Site(purpose, c.slot)
	ran, err := site.Shell(ctx, command, c.opts.CheckTimeout, c.log)
	if err != nil {
		return work.CommandResult{}, err
	}
	result := work.CommandResult{
		Command:  command,
		ExitCode: ran.ExitCode,
		TimedOut: ran.TimedOut,
		Output:   text.Tail(ran.Output, work.MaxOutput),
		Started:  began,
		Ended:    time.Now(),
	}
	c.readReports(&result, reportsBefore)
	if suite.Known.Excuses(result) {
		c.log.Printf("ralph: excused: %s", text.List(work.FailedTests(result.Tests), 100))
	}
	if !ran.Passed() {
		result.Failure = c.commandFailure(suite.Noun(), command, ran)
	}
	return result, nil
}

func (e *Executor) commandFailure(kind, command string, result runner.Result) *work.Failure {
	summary := fmt.Sprintf("the %s `%s` %s", kind, text.Line(e.Mask(command), 300), result.Ending(e.opts.CheckTimeout))
	if result.TimedOut {
		summary += ", so it neither passed nor failed (see --check-timeout)"
	}
	failure := &work.Failure{
		Summary:  summary,
		Output:   result.Output,
		Hint:     e.runner.Hint(result.Output),
		Command:  command,
		TimedOut: result.TimedOut,
		Log:      result.Log,
	}
	if len(result.Output) > work.MaxOutput {
		failure.FirstErrors = work.FirstErrors(result.Beginning)
	}
	return failure
}
