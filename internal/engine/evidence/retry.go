package evidence

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file counts failures, and says when a suite runs again.

// Tries says how often a request's suites may run.
type Tries int

// The numbers of tries.
const (
	// Once takes the first result.
	Once Tries = iota
	// OnceAlone repeats a failure only if another check ran beside it, or its command is known to flake.
	OnceAlone
	// AllButLast leaves the last retry to Weigh, unless that is the only one.
	AllButLast
	// All uses every retry, and ends with one that has the machine to itself.
	All
)

// commandRun identifies a command of a suite, or of set-up, on a commit.
type commandRun struct {
	commit  string
	command string
	// step is the step that the suite runs for, if any.
	step    string
	isSetup bool
}

func runOf(failure *work.Failure) commandRun {
	suite := failure.Suite
	return commandRun{commit: failure.Commit, command: failure.Command, step: suite.Step, isSetup: suite.Empty()}
}

// failures is how a command has failed since it last passed.
type failures struct {
	count  int
	latest *work.Failure
	// unaccompanied is set once it has failed with no other check beside it, and inClone
	// once it has failed outside a step's own worktree.
	unaccompanied bool
	inClone       bool
}

// MarkFlaky gives a command twice the retries from now on.
func (c *Checks) MarkFlaky(command string) { c.flaky.Store(command, true) }

func (c *Checks) isFlaky(command string) bool {
	_, flaky := c.flaky.Load(command)
	return flaky
}

func (q *Inquiry) failuresOf(run commandRun) failures {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.failures[run]
}

// runsLeft returns how often a command that has failed may still run.
func (q *Inquiry) runsLeft(run commandRun) int {
	failed := q.failuresOf(run)
	if failed.count == 0 {
		return 0 // no command ran: a file is missing, or the ledger knew
	}
	retries := q.Retries
	if q.isFlaky(run.command) {
		retries *= 2
	}
	return max(0, 1+retries-failed.count)
}

// mayHaveCollided reports whether a command has failed only beside other checks.
func (q *Inquiry) mayHaveCollided(run commandRun) bool {
	failed := q.failuresOf(run)
	return failed.count > 0 && !failed.unaccompanied
}

// shouldRetry reports whether a request is to run again, and whether alone.
func (c *Checks) shouldRetry(r Request, verdict Verdict) (again, alone bool) {
	q := r.For
	if verdict.Failure == nil {
		// On the base, an excused failure is held against the command for the whole run.
		mayHaveFlaked := func(command string) bool {
			return q.runsLeft(commandRun{commit: r.Commit, command: command}) > 0
		}
		return q.stage == store.StageBase && slices.ContainsFunc(verdict.Red, mayHaveFlaked), false
	}
	if verdict.Failure.Settled {
		return false, false
	}
	run := runOf(verdict.Failure)
	left := q.runsLeft(run)
	switch {
	case r.Tries == Once:
		return false, false
	case r.Room == KeptClone:
		// Such a failure is expected, and blames nobody: it is worth no wait.
		return left > 0 && !verdict.Failure.TimedOut, false
	case r.Tries == AllButLast:
		return left > 1 || left == 1 && c.Retries == 1, false
	case r.Tries == OnceAlone && !c.isFlaky(run.command):
		left = 0
	}
	return left > 0 || q.mayHaveCollided(run), left <= 1
}

// tally counts the failures of one job, and finds out why the commands that it has
// passed failed before.
func (c *Checks) tally(
	ctx context.Context, q *Inquiry, job work.Check, checked *work.Checked, failure *work.Failure,
) error {
	count := func(run commandRun) {
		q.mu.Lock()
		defer q.mu.Unlock()
		failed := q.failures[run]
		failed.count++
		failed.latest = failure
		failed.unaccompanied = failed.unaccompanied || job.Alone || !checked.Crowded
		failed.inClone = failed.inClone || job.CleanRoom
		q.failures[run] = failed
	}
	if failure != nil && failure.Suite.Empty() {
		count(runOf(failure))
	}
	if failure == nil {
		isSetup := func(run commandRun) bool { return run.isSetup && run.commit == job.Commit }
		if err := q.explainPass(ctx, job.Commit, work.Suite{}, q.takeFailures(isSetup)); err != nil {
			return err
		}
	}
	for i, ran := range checked.Suites {
		suite := job.Suites[i]
		passed := true
		for _, result := range ran.Commands {
			if !result.Passed() {
				passed = false
				count(commandRun{commit: job.Commit, command: result.Command, step: suite.Step})
			}
		}
		// A count stays until the whole suite passes, or two commands that fail in turn would run for ever.
		if !passed {
			continue
		}
		isOfSuite := func(run commandRun) bool {
			isHere := !run.isSetup && run.commit == job.Commit && run.step == suite.Step
			return isHere && slices.Contains(suite.Commands, run.command)
		}
		if err := q.explainPass(ctx, job.Commit, suite, q.takeFailures(isOfSuite)); err != nil {
			return err
		}
	}
	return nil
}

// takeFailures forgets the failures that match, and returns them.
func (q *Inquiry) takeFailures(match func(commandRun) bool) map[commandRun]failures {
	q.mu.Lock()
	defer q.mu.Unlock()
	var taken map[commandRun]failures
	for run, failed := range q.failures {
		if !match(run) {
			continue
		}
		if taken == nil {
			taken = map[commandRun]failures{}
		}
		taken[run] = failed
		delete(q.failures, run)
	}
	return taken
}

// forgetFailures makes sure that no later pass counts as a flake.
func (q *Inquiry) forgetFailures() { q.takeFailures(func(commandRun) bool { return true }) }
