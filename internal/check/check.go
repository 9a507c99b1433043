// Package check runs suites on a commit, in a worktree that holds nothing else.
// It reports what happened; package orch decides what that means for a step.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// maxStored is how much of the end of a check's output goes into the store.
const maxStored = 8 << 10

// Checker runs the checks of one run, and remembers the suites that have passed
// in the clean room. It is safe for concurrent use.
type Checker struct {
	Run     string
	Repo    *worktree.Repo
	Runner  *runner.Runner
	Timeout time.Duration

	// passed holds the key of each suite that has passed in the clean room.
	passed sync.Map
	// light says of each list of commands whether it was quick and left nothing.
	light sync.Map
	// rowsOff is set once a row has left a trace.
	rowsOff atomic.Bool
}

// Suite is the gate, or one step's acceptance. Its commands run in order in one
// folder, and each sees all that the earlier ones did.
type Suite struct {
	// Owner is the step whose acceptance this is. It is empty for the gate.
	Owner    string
	Attempt  int
	Base     string
	Commands []string
	Files    []string
	// Excused holds commands whose failure does not end the suite.
	Excused []string
}

// key identifies a suite on a commit. It names the step, since no search can
// prove that a command does not read the step's variables.
func (s Suite) key(commit string) string {
	return fmt.Sprintf("%s %q %d %s %q", commit, s.Owner, s.Attempt, s.Base, s.Commands)
}

// Session is a series of checks in one worktree.
type Session struct {
	Checker *Checker
	Slot    *worktree.Slot
	Log     *joblog.Log
	// Stage is StageStep in a step's own worktree. Any other is the clean room.
	Stage store.Stage
	// For is the step that the gate runs for. It is zero on a merged tree.
	For runner.Purpose
	// Results holds every check so far, for the store.
	Results []store.Check
	// Red holds the excused commands that failed.
	Red []string
	// Edited holds the tracked files that passing suites have changed.
	Edited []string
}

// Try runs the suites on a commit and returns the first failure, if any.
func (s *Session) Try(ctx context.Context, commit string, suites ...Suite) (*Failure, error) {
	for len(suites) > 0 {
		var failure *Failure
		var err error
		n, valid := s.Checker.lightRow(suites), false
		if n >= shortestRow {
			failure, valid, err = s.tryRow(ctx, commit, suites[:n])
		}
		if !valid {
			n = 1
			failure, err = s.try(ctx, commit, suites[0])
		}
		suites = suites[n:]
		if setup, ok := errors.AsType[*Failure](err); ok {
			return setup, nil
		}
		if failure != nil || err != nil {
			return failure, err
		}
	}
	return nil, nil
}

// Recheck runs again, on another commit, the suite or the set-up that failed.
func (s *Session) Recheck(ctx context.Context, commit string, failure *Failure) (*Failure, error) {
	if len(failure.Suite.Commands)+len(failure.Suite.Files) > 0 {
		return s.Try(ctx, commit, failure.Suite)
	}
	return s.SetUp(ctx, commit)
}

// SetUp prepares the worktree for a commit, and returns how set-up failed.
func (s *Session) SetUp(ctx context.Context, commit string) (*Failure, error) {
	err := s.Slot.Reset(ctx, commit)
	if setup, ok := errors.AsType[*Failure](err); ok {
		return setup, nil
	}
	return nil, err
}

func (s *Session) inCleanRoom() bool { return s.Stage != store.StageStep }

func (s *Session) purpose(suite Suite) runner.Purpose {
	if suite.Owner == "" {
		return s.For
	}
	return runner.Purpose{Step: suite.Owner, Attempt: suite.Attempt, Base: suite.Base}
}

// due reports whether a suite has commands that have yet to pass on the commit.
func (s *Session) due(commit string, suite Suite) bool {
	_, passed := s.Checker.passed.Load(suite.key(commit))
	return len(suite.Commands) > 0 && (!passed || !s.inCleanRoom())
}

// try runs one suite in a worktree that has been reset for it.
func (s *Session) try(ctx context.Context, commit string, suite Suite) (*Failure, error) {
	if failure, err := s.tryFiles(commit, suite); failure != nil || err != nil || !s.due(commit, suite) {
		return failure, err
	}
	if err := s.Slot.Reset(ctx, commit); err != nil {
		return nil, err
	}
	began, red := time.Now(), len(s.Red)
	failure, err := s.runCommands(ctx, commit, suite)
	if failure != nil || err != nil {
		return failure, err
	}
	took := time.Since(began)
	traces := s.Slot.Traces(ctx)
	s.Checker.light.Store(fmt.Sprintf("%q", suite.Commands), took < light && !traces.Left)
	s.Edited = append(s.Edited, traces.Edited...)
	if s.inCleanRoom() && len(s.Red) == red {
		s.Checker.passed.Store(suite.key(commit), true)
	}
	return nil, nil
}

func (s *Session) runCommands(ctx context.Context, commit string, suite Suite) (*Failure, error) {
	purpose := s.purpose(suite)
	for _, command := range suite.Commands {
		record := s.record(commit, command, purpose)
		result, err := s.Checker.Runner.Site(purpose, s.Slot).Shell(ctx, command, s.Checker.Timeout, s.Log)
		if err != nil {
			return nil, err
		}
		record.ExitCode = result.ExitCode
		record.TimedOut = result.TimedOut
		record.Output = text.Tail(result.Output, maxStored)
		record.Ended = time.Now()
		s.Results = append(s.Results, record)
		switch {
		case result.Passed():
		case slices.Contains(suite.Excused, command):
			s.Red = append(s.Red, command)
		default:
			return s.Checker.failure(suite, command, result), nil
		}
	}
	return nil, nil
}

func (s *Session) tryFiles(commit string, suite Suite) (*Failure, error) {
	for _, path := range suite.Files {
		found, err := s.Checker.Repo.HasPath(commit, path)
		if err != nil {
			return nil, err
		}
		record := s.record(commit, "accept-file: "+path, s.purpose(suite))
		if !found {
			record.ExitCode = 1
		}
		if s.Results = append(s.Results, record); !found {
			suite.Commands, suite.Files = nil, []string{path}
			return &Failure{Suite: suite, Summary: fmt.Sprintf("the file %s does not exist", path)}, nil
		}
	}
	return nil, nil
}

func (s *Session) record(commit, command string, p runner.Purpose) store.Check {
	now := time.Now()
	return store.Check{Run: s.Checker.Run, Task: p.Step, Attempt: p.Attempt, Stage: s.Stage, Command: command,
		Commit: commit, Started: now, Ended: now}
}
