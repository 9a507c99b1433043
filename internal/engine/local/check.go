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
)

// checking is a work.Check that has its room.
type checking struct {
	*Executor
	commit string
	room   room
	log    *joblog.Log
}

func (e *Executor) check(ctx context.Context, job work.Check) (work.Checked, error) {
	log, err := e.openLog(job.Log)
	if err != nil {
		return work.Checked{}, err
	}
	c := checking{Executor: e, commit: job.Commit, log: log}
	var checked work.Checked
	c.room, err = e.acquireRoom(ctx, job)
	if err == nil {
		checked.Suites, err = c.runSuites(ctx, job.Suites)
		c.room.Release()
	}
	if err != nil && ctx.Err() != nil {
		return work.Checked{Interrupted: true}, log.Close()
	}
	checked.Unprepared, err = e.unprepared(err)
	return checked, errors.Join(err, log.Close())
}

// runSuites runs the suites in order, until one fails.
func (c checking) runSuites(ctx context.Context, suites []work.Suite) (results []work.SuiteResult, _ error) {
	if len(suites) == 0 {
		if err := c.room.begin(ctx, work.Suite{}, false); err != nil {
			return nil, err
		}
		services, err := c.startServices(ctx, work.Purpose{Base: c.commit}, c.room, c.log)
		services.stop()
		return nil, err
	}
	for i, suite := range suites {
		moreFollow := i < len(suites)-1
		if err := c.room.begin(ctx, suite, moreFollow); err != nil {
			return results, err
		}
		services, err := c.startServices(ctx, suite.Purpose, c.room, c.log)
		if err != nil {
			return results, err
		}
		result, ranToEnd, err := c.runCommands(ctx, suite, services)
		services.stop()
		if !ranToEnd || err != nil {
			return append(results, result), err
		}
		result.Edited = c.room.end(ctx, suite, moreFollow)
		results = append(results, result)
	}
	return results, nil
}

func (c checking) runCommands(
	ctx context.Context, suite work.Suite, services *services,
) (_ work.SuiteResult, ranToEnd bool, _ error) {
	var results work.SuiteResult
	if err := c.removeOldReports(); err != nil {
		return results, false, err
	}
	for _, command := range suite.Commands {
		result, err := c.runCommand(ctx, suite, command)
		if result.Failure != nil {
			result.Failure.Hint += services.hint()
		}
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
	site := c.runner.Site(purpose, c.room)
	transcript := &text.HeadBuffer{Size: maxTranscript}
	if suite.ReadsFindings {
		site.Transcript = transcript
	}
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
	if suite.ReadsFindings && !ran.Passed() && !ran.TimedOut {
		result.Findings, err = c.readFindings(command, transcript.String())
	}
	return result, err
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
		ExitCode: result.ExitCode,
		TimedOut: result.TimedOut,
		Log:      result.Log,
	}
	if len(result.Output) > work.MaxOutput {
		failure.FirstErrors = work.FirstErrors(result.Beginning)
	}
	return failure
}
