package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
		if job.Independent {
			checked, err = c.runIndependent(ctx, job.Suites)
		} else {
			checked, err = c.runSuites(ctx, job.Suites)
		}
		c.slot.Release()
	}
	if err != nil && ctx.Err() != nil {
		return work.Checked{Interrupted: true}, log.Close()
	}
	return checked, errors.Join(err, log.Close())
}

// runSuites runs each suite on a worktree that holds nothing of the others.
func (c checking) runSuites(ctx context.Context, suites []work.Suite) (work.Checked, error) {
	var all work.Checked
	for {
		row := c.light.row(suites)
		// The suites of a row, like set-up with no suite, share no cache additions.
		name := ""
		if len(row) == 0 && len(suites) > 0 {
			name = commandsOf(suites[0])
		}
		failure, err := setupFailure(c.slot.ResetForSuite(ctx, c.commit, name))
		all.Failure = failure
		if failure != nil || err != nil || len(suites) == 0 {
			return all, err
		}
		var some work.Checked
		if len(row) > 0 {
			some, err = c.runRow(ctx, row)
		} else {
			some, err = c.runAlone(ctx, suites[0])
		}
		all.Suites = append(all.Suites, some.Suites...)
		all.Failure = some.Failure
		all.Light = some.Light
		suites = suites[len(some.Suites):]
		if some.Failure != nil || err != nil || len(suites) == 0 {
			return all, err
		}
	}
}

// runAlone runs one suite, and then looks at what it did to the worktree.
func (c checking) runAlone(ctx context.Context, suite work.Suite) (work.Checked, error) {
	began := time.Now()
	result, failure, err := c.runCommands(ctx, suite)
	if err != nil {
		return work.Checked{}, err
	}
	took := time.Since(began)
	leftovers := c.slot.Leftovers(ctx)
	if failure == nil {
		result.Edited = leftovers.Edited
		c.light.learn(suite, took, leftovers)
		if suite.IsGate {
			c.slot.KeepCacheAdditions()
		}
	}
	return work.Checked{
		Suites:  []work.SuiteResult{result},
		Failure: failure,
		Light:   c.light.worthARow(took, leftovers),
	}, nil
}

func (c checking) runCommands(ctx context.Context, suite work.Suite) (work.SuiteResult, *work.Failure, error) {
	var results work.SuiteResult
	if err := c.removeOldReports(); err != nil {
		return results, nil, err
	}
	for _, command := range suite.Commands {
		result, failure, err := c.runCommand(ctx, suite, command)
		if err != nil {
			return results, nil, err
		}
		results.Commands = append(results.Commands, result)
		if failure != nil {
			return results, failure, nil
		}
	}
	return results, nil, nil
}

// runCommand runs one command of a suite. It returns a failure if that ends the suite.
func (c checking) runCommand(
	ctx context.Context, suite work.Suite, command string,
) (work.CommandResult, *work.Failure, error) {
	reportsBefore := c.reports().List()
	began := time.Now()
	purpose := commandPurpose(suite.Purpose)
	if len(c.opts.JUnit) > 0 {
		purpose.Env = append(purpose.Env, junit.Env()...)
	}
	site := c.runner.Site(purpose, c.slot)
	ran, err := site.Shell(ctx, command, c.opts.CheckTimeout, c.log)
	if err != nil {
		return work.CommandResult{}, nil, err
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
	result.Excused = suite.Known.Excuses(result)
	if result.Excused {
		c.log.Printf("ralph: excused: %s", text.List(work.FailedTests(result.Tests), 100))
	}
	if result.Passed() || slices.Contains(suite.Excused, command) {
		return result, nil, nil
	}

	kind := "check"
	if suite.IsGate {
		kind = "gate"
	}
	failure := c.commandFailure(kind, command, ran)
	failure.Suite = suite
	nameFailedTests(failure, suite.Known, result)
	return result, failure, nil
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
