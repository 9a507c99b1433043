// Package check has an executor run suites on a commit, and remembers those that
// have passed in the clean room. It reports what happened; package orch decides
// what that means for a step.
package check

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// Repo is what a Checker asks of git.
type Repo interface {
	HasPath(commit, path string) (bool, error)
}

// Checker runs the checks of one run. It is safe for concurrent use.
type Checker struct {
	Run      string
	Repo     Repo
	Executor work.Executor
	// HasSetup is set if the run has set-up commands, which a commit must pass too.
	HasSetup bool
	// HasCaches is set if worktrees keep files from one step to the next.
	HasCaches bool
	// OnFleet is set if workers' worktrees are on other machines.
	OnFleet bool
	// Retries is how often a failed suite is run again, and OutageWait how long Await waits.
	Retries    int
	OutageWait time.Duration
	History    History
	// Warn adds a warning to the run.
	Warn func(string) error

	// passed holds each pass in the clean room.
	passed sync.Map
	// warnedOf holds the tracked files that the user knows checks to change.
	warnedOf sync.Map
	// flaky holds the commands that are known to flake.
	flaky sync.Map
	// outages holds, by command, when each outage that has not ended was first met.
	outages sync.Map
}

// pass identifies a suite on a commit. With no commands it stands for set-up.
type pass struct {
	commit   string
	commands string
	// An acceptance is never shared between steps, since no search can prove
	// that its commands do not read the step's variables.
	purpose work.Purpose
}

func passOf(commit string, suite work.Suite) pass {
	p := pass{commit: commit, commands: fmt.Sprintf("%q", suite.Commands)}
	if !suite.IsGate {
		p.purpose = suite.Purpose
	}
	return p
}

// Session is a series of checks in one kind of worktree.
type Session struct {
	checker *Checker
	stage   store.CheckStage
	slot    int
	log     string
	tally   *tally
	// passedHere holds a step's own passes with their tests, so that a retry leaves them out.
	passedHere map[pass][]work.Test
	// movedToCleanRoom is set once a step's own worktree is in doubt.
	movedToCleanRoom bool

	// LoneSteps names, by commit, the step that is the only new work in a merged tree.
	LoneSteps map[string]string
	// Results holds every check so far, for the store.
	Results []store.Check
	// Red holds the excused commands that failed in the latest Try.
	Red []string
	// Tests holds the tests that the commands of the latest Try reported. A suite
	// that was left out, because it had passed in the clean room, adds none.
	Tests []work.Test
	// edited holds the tracked files that passing suites have changed.
	edited []string
}

// InOwnWorktree returns a session in a step's worktree. Its passes are only a
// filter: they end with the session, and count for nothing in a landing.
func (c *Checker) InOwnWorktree(slot int, log string) *Session {
	return &Session{
		checker:    c,
		stage:      store.StageStep,
		slot:       slot,
		log:        log,
		tally:      newTally(),
		passedHere: map[pass][]work.Test{},
	}
}

// InCleanRoom returns a session for the base, or for merged trees.
func (c *Checker) InCleanRoom(stage store.CheckStage) *Session {
	return &Session{
		checker:   c,
		stage:     stage,
		log:       store.MergeLogName,
		tally:     newTally(),
		LoneSteps: map[string]string{},
	}
}

func (s *Session) inCleanRoom() bool { return s.stage != store.StageStep || s.movedToCleanRoom }

// TryOnce runs set-up and the suites on a commit, and returns the first failure. It
// leaves out a suite that has passed on that commit in the clean room.
func (s *Session) TryOnce(ctx context.Context, commit string, suites ...work.Suite) (*work.Failure, error) {
	s.Red = nil
	s.Tests = nil
	var due []work.Suite
	for _, suite := range suites {
		failure, err := s.lookForFiles(commit, suite)
		if failure != nil || err != nil {
			return failure, err
		}
		tests, passedHere := s.passedHere[passOf(commit, suite)]
		s.Tests = append(s.Tests, tests...)
		if len(suite.Commands) > 0 && !passedHere && !s.hasPassed(commit, suite) {
			due = append(due, suite)
		}
	}
	// On the base, this also proves that the commit can be checked out at all.
	needsSetup := s.stage == store.StageBase || s.inCleanRoom() && s.checker.HasSetup
	if len(due) == 0 && (!needsSetup || s.hasPassed(commit, work.Suite{})) {
		return nil, nil
	}
	return s.run(ctx, commit, due)
}

func (s *Session) hasPassed(commit string, suite work.Suite) bool {
	_, passed := s.checker.passed.Load(passOf(commit, suite))
	return passed && s.inCleanRoom()
}

// PassedHere reports whether a suite has passed on a commit in this session of a step.
func (s *Session) PassedHere(commit string, suite work.Suite) bool {
	_, passed := s.passedHere[passOf(commit, suite)]
	return passed
}

func (s *Session) rememberPass(commit string, suite work.Suite) {
	if s.inCleanRoom() {
		s.checker.passed.Store(passOf(commit, suite), true)
	}
}

func (s *Session) run(ctx context.Context, commit string, suites []work.Suite) (*work.Failure, error) {
	job := work.Check{Commit: commit, Suites: suites, CleanRoom: s.inCleanRoom(), PreferSlot: s.slot, Log: s.log}
	checked, err := runCheck(ctx, s.checker.Executor, job)
	if err != nil {
		return nil, err
	}
	if checked.Failure == nil || len(checked.Suites) > 0 {
		s.rememberPass(commit, work.Suite{})
	}
	for i, ran := range checked.Suites {
		suite := suites[i]
		allPassed := true
		testsBefore := len(s.Tests)
		for _, command := range ran.Commands {
			s.record(commit, suite, command)
			s.Tests = append(s.Tests, command.Tests...)
			if !command.Passed() {
				allPassed = false
				s.Red = append(s.Red, command.Command)
			}
		}
		if allPassed {
			s.rememberPass(commit, suite)
		}
		if allPassed && s.stage == store.StageStep {
			s.passedHere[passOf(commit, suite)] = s.Tests[testsBefore:]
		}
		s.edited = append(s.edited, ran.Edited...)
	}
	return checked.Failure, s.tallyRun(commit, suites, &checked)
}

// lookForFiles checks a suite's accept-files in git, with no worktree.
func (s *Session) lookForFiles(commit string, suite work.Suite) (*work.Failure, error) {
	for _, path := range suite.Files {
		found, err := s.checker.Repo.HasPath(commit, path)
		if err != nil {
			return nil, err
		}
		now := time.Now()
		result := work.CommandResult{Command: "accept-file: " + path, Started: now, Ended: now}
		if found {
			s.record(commit, suite, result)
			continue
		}
		result.ExitCode = 1
		s.record(commit, suite, result)
		return &work.Failure{
			Summary: fmt.Sprintf("the file %s does not exist", path),
			Suite:   work.Suite{Purpose: suite.Purpose, Files: []string{path}},
		}, nil
	}
	return nil, nil
}

func (s *Session) record(commit string, suite work.Suite, result work.CommandResult) {
	s.Results = append(s.Results, store.Check{
		Run:      s.checker.Run,
		Task:     suite.Step,
		Attempt:  suite.Attempt,
		Stage:    s.stage,
		Command:  result.Command,
		Commit:   commit,
		ExitCode: result.ExitCode,
		TimedOut: result.TimedOut,
		Output:   result.Output,
		Started:  result.Started,
		Ended:    result.Ended,
		Worker:   result.Worker,
	})
}

// EditWarning names the tracked files that the session's passing suites have
// changed, each once in a run. It is empty if there are none.
func (s *Session) EditWarning() string {
	var files []string
	for _, file := range s.edited {
		if _, warned := s.checker.warnedOf.LoadOrStore(file, true); !warned {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return ""
	}
	return fmt.Sprintf("checks that passed changed tracked files, and those changes do not land: %s. "+
		"To refuse such work, end the suite with `git diff --exit-code`", text.List(files, 10))
}
