package check

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file runs a suite again when it fails, and notes the flakes that this shows.

// History keeps what checks have done from run to run.
type History interface {
	AddFlake(store.Flake) error
	AddPass(commit string) error
	HasPass(commit string) (bool, error)
	DropPasses(commit string) error
}

// MarkFlaky gives a command twice the retries from now on.
func (c *Checker) MarkFlaky(command string) { c.flaky.Store(command, true) }

func (c *Checker) retriesOf(command string) int {
	if _, flaky := c.flaky.Load(command); flaky {
		return 2 * c.Retries
	}
	return c.Retries
}

// commandRun identifies a command of a suite, or of set-up, on a commit.
type commandRun struct {
	commit  string
	command string
	// step is the step that the suite runs for, if any.
	step    string
	isSetup bool
}

func failedRun(commit string, failure *work.Failure) commandRun {
	suite := failure.Suite
	return commandRun{commit: commit, command: failure.Command, step: suite.Step, isSetup: suite.Empty()}
}

// tally counts how often each command has failed since it last passed. A session
// shares it with its forks.
type tally struct {
	mu       sync.Mutex
	failures map[commandRun]int
}

func newTally() *tally { return &tally{failures: map[commandRun]int{}} }

func (t *tally) add(run commandRun) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failures[run]++
}

func (t *tally) count(run commandRun) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failures[run]
}

// remove forgets the failures that match, and returns them.
func (t *tally) remove(match func(commandRun) bool) []commandRun {
	t.mu.Lock()
	defer t.mu.Unlock()
	var removed []commandRun
	for run := range t.failures {
		if match(run) {
			removed = append(removed, run)
			delete(t.failures, run)
		}
	}
	return removed
}

// Try is TryOnce with all the retries.
func (s *Session) Try(ctx context.Context, commit string, suites ...work.Suite) (*work.Failure, error) {
	for {
		failure, err := s.TryOnce(ctx, commit, suites...)
		if err != nil {
			return nil, err
		}
		// On the base, an excused failure is held against the command for the whole run.
		mayHaveFlaked := func(command string) bool {
			return s.stage == store.StageBase && s.runsLeft(commandRun{commit: commit, command: command}) > 0
		}
		if failure == nil && !slices.ContainsFunc(s.Red, mayHaveFlaked) {
			return nil, nil
		}
		if failure != nil && s.runsLeft(failedRun(commit, failure)) <= 0 {
			return failure, nil
		}
	}
}

// Screen is Try for work that Weigh is to see if it fails. It leaves the last
// retry to Weigh, unless that is the only one.
func (s *Session) Screen(ctx context.Context, commit string, suites ...work.Suite) (*work.Failure, error) {
	kept := 0
	if s.checker.Retries > 1 {
		kept = 1
	}
	for {
		failure, err := s.TryOnce(ctx, commit, suites...)
		if failure == nil || err != nil || s.runsLeft(failedRun(commit, failure)) <= kept {
			return failure, err
		}
	}
}

// runsLeft returns how often a command that has failed may still run.
func (s *Session) runsLeft(run commandRun) int {
	failures := s.tally.count(run)
	if failures == 0 {
		return 0 // no command ran: a file is missing
	}
	return 1 + s.checker.retriesOf(run.command) - failures
}

// TryEach is TryOnce on several commits at the same time. It returns the failure of each.
func (s *Session) TryEach(ctx context.Context, commits []string, suite work.Suite) ([]*work.Failure, error) {
	failures := make([]*work.Failure, len(commits))
	var tries errgroup.Group
	for i, commit := range commits {
		fork := s.fork()
		defer s.join(fork)
		tries.Go(func() (err error) {
			failures[i], err = fork.TryOnce(ctx, commit, suite)
			return err
		})
	}
	return failures, tries.Wait()
}

// fork returns a session in the clean room whose results join adds to those of s.
func (s *Session) fork() *Session {
	fork := s.checker.InCleanRoom(store.StageMerge)
	fork.tally = s.tally
	return fork
}

func (s *Session) join(fork *Session) {
	s.Results = append(s.Results, fork.Results...)
	s.edited = append(s.edited, fork.edited...)
}

// tallyRun counts the failures of one job, and notes as flakes the commands that
// have now passed after failing.
func (s *Session) tallyRun(commit string, suites []work.Suite, checked *judged) error {
	if checked.Failure != nil && checked.Failure.Suite.Empty() {
		s.tally.add(failedRun(commit, checked.Failure))
	}
	passed := map[commandRun]bool{}
	for i, ran := range checked.Suites {
		suitePassed := !slices.ContainsFunc(ran.Commands, func(c work.CommandResult) bool { return !c.Passed() })
		for _, command := range ran.Commands {
			run := commandRun{commit: commit, command: command.Command, step: suites[i].Step}
			if !command.Passed() {
				s.tally.add(run)
			}
			// A count stays until the whole suite passes, or two commands that fail in turn would run for ever.
			passed[run] = suitePassed
		}
	}
	flaked := s.tally.remove(func(run commandRun) bool {
		return passed[run] || run.isSetup && run.commit == commit && checked.Failure == nil
	})
	for _, run := range flaked {
		if err := s.noteFlake(run); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) noteFlake(run commandRun) error {
	s.checker.MarkFlaky(run.command)
	flake := store.Flake{Step: run.step, Command: run.command, Commit: run.commit}
	if flake.Step == "" {
		flake.Step = s.LoneSteps[run.commit]
	}
	return s.checker.History.AddFlake(flake)
}

// CountChecksOf returns how many different checks the session has run for a step.
func (s *Session) CountChecksOf(step string) int {
	commands := map[string]bool{}
	for _, result := range s.Results {
		if result.Task == step {
			commands[result.Command] = true
		}
	}
	return len(commands)
}
