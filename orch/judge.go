package orch

import (
	"cmp"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// Judge reads the exit codes of a check, and returns the first failure. It marks the
// commands that are excused. A suite passes only if each of its commands is there.
func Judge(check work.Check, checked *work.Checked) (*work.Failure, error) {
	for i, suite := range check.Suites {
		if i == len(checked.Suites) {
			break
		}
		results := checked.Suites[i].Commands
		for j, command := range suite.Commands {
			if j == len(results) || results[j].Command != command {
				return nil, fmt.Errorf("there is no result of `%s`", text.Line(command, 200))
			}
			results[j].Excused = suite.Known.Excuses(results[j])
			if suite.EndsAt(results[j]) {
				checked.Suites = checked.Suites[:i+1]
				checked.Suites[i].Commands = results[:j+1]
				return failureOf(check.Commit, suite, results[j]), nil
			}
		}
	}
	if checked.Unprepared == nil && len(checked.Suites) != len(check.Suites) {
		return nil, fmt.Errorf("there are results of %d of %d suites", len(checked.Suites), len(check.Suites))
	}
	if checked.Unprepared == nil {
		return nil, nil
	}
	failure := *checked.Unprepared
	failure.Commit = check.Commit
	failure.ExitCode = cmp.Or(failure.ExitCode, 1)
	failure.Settled = false
	return &failure, nil
}

func failureOf(commit string, suite work.Suite, result work.CommandResult) *work.Failure {
	failure := work.Failure{
		Summary: fmt.Sprintf("a %s command exited %d", suite.Noun(), result.ExitCode),
		Output:  result.Output,
	}
	if result.Failure != nil {
		failure = *result.Failure
	}
	failure.Suite = suite
	failure.Command = result.Command
	failure.TimedOut = result.TimedOut
	failure.Commit = commit
	failure.ExitCode = result.ExitCode
	failure.Settled = false
	nameFailedTests(&failure, suite.Known, result)
	return &failure
}

// nameFailedTests adds to a failure the tests that caused it, or why none is excused.
func nameFailedTests(failure *work.Failure, known work.Known, result work.CommandResult) {
	failure.Tests = known.NewFailures(result)
	noun := "failed test"
	if known.Applies(result.Command) {
		noun = "newly failed test"
	}
	switch {
	case len(failure.Tests) > 0:
		count := text.Count(len(failure.Tests), noun)
		failure.Summary += fmt.Sprintf(", with %s: %s", count, text.List(failure.Tests, 3))
	case known.Applies(result.Command):
		failure.Summary += ", which is not excused: " + known.Unexplained(result)
	}
}
