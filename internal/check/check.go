// Package check runs acceptance and gate commands on a commit, in a worktree
// that holds nothing else. It reports what happened; package orch decides what
// that means for a step.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/internal/joblog"
	"github.com/ralph-squad/ralph/internal/runner"
	"github.com/ralph-squad/ralph/internal/store"
	"github.com/ralph-squad/ralph/internal/text"
	"github.com/ralph-squad/ralph/internal/worktree"
)

// maxStored is how much of the end of a check's output goes into the store.
const maxStored = 8 << 10

// Checker runs the checks of one run, and remembers which have passed on which
// tree. It is safe for concurrent use.
type Checker struct {
	Run     string
	Repo    *worktree.Repo
	Runner  *runner.Runner
	Timeout time.Duration

	mu    sync.Mutex
	known map[key]*knowledge
	// askers holds the first purpose that each command was run for.
	askers map[string]string
	// mentioned is whether any file of the repository names a step's variables.
	mentioned *bool
	// light holds the commands that may run in a row, until a row has burnt us.
	light map[string]bool
	burnt bool
}

// key has a purpose only where the result may depend on that.
type key struct{ tree, command, purpose string }

type knowledge struct {
	// Its holder runs the command, so that another can reuse the result.
	sync.Mutex
	passed bool
	// left is set when the command left files, which a later one may need.
	left bool
	// after holds the commands whose files it may have needed in order to pass.
	after []string
}

// covers reports whether the command has passed as it would run after before.
func (k *knowledge) covers(before []string) bool {
	return k.passed && (k.after == nil || slices.Equal(k.after, before))
}

// Suite is a list of commands that run in order, each seeing what those before
// it built: a step's acceptance, or the gate.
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

// Session is a series of checks in one worktree.
type Session struct {
	Checker *Checker
	Slot    *worktree.Slot
	Log     *joblog.Log
	Stage   store.Stage
	// For is the step that the gate runs for. It is zero on a merged tree.
	For runner.Purpose
	// Results holds every check so far, for the store.
	Results []store.Check
	// Red holds the excused commands that failed.
	Red []string

	// dirty is set while the worktree holds files that a command left.
	dirty bool
	// row is set while commands run in a row, and holds those that have passed.
	row map[*knowledge]bool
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

// Recheck runs again, on another commit, only what it takes to see a failure.
func (s *Session) Recheck(ctx context.Context, commit string, failure *Failure) (*Failure, error) {
	if len(failure.Suite.Commands)+len(failure.Suite.Files) > 0 {
		return s.Try(ctx, commit, failure.Suite)
	}
	err := s.Slot.Reset(ctx, commit)
	if setup, ok := errors.AsType[*Failure](err); ok {
		return setup, nil
	}
	return nil, err
}

func (s *Session) try(ctx context.Context, commit string, suite Suite) (*Failure, error) {
	purpose := s.For
	if suite.Owner != "" {
		purpose = runner.Purpose{Step: suite.Owner, Attempt: suite.Attempt, Base: suite.Base}
	}
	if failure, err := s.tryFiles(commit, suite, purpose); failure != nil || err != nil || len(suite.Commands) == 0 {
		return failure, err
	}
	tree, err := s.Checker.Repo.Tree(commit)
	if err != nil {
		return nil, err
	}
	known := make([]*knowledge, len(suite.Commands))
	for i, command := range suite.Commands {
		k := key{tree: tree, command: command}
		if s.Checker.mayDiffer(command, identity(purpose), commit) {
			k.purpose = identity(purpose)
		}
		known[i] = s.Checker.knowledge(k)
	}
	if openAfter(known, suite.Commands, -1) {
		if s.row == nil {
			if err := s.Slot.Reset(ctx, commit); err != nil {
				return nil, err
			}
		}
		for i, command := range suite.Commands {
			if readsStep(command, s.Slot.Dir()) {
				known[i] = s.Checker.knowledge(key{tree, command, identity(purpose)})
			}
		}
	}
	s.dirty = false
	for i, command := range suite.Commands {
		record := s.record(commit, command, purpose)
		result, err := s.run(ctx, known[i], suite.Commands[:i], openAfter(known, suite.Commands, i), &record, purpose)
		if err != nil {
			return nil, err
		}
		// A step's own record says what it rests on; a merged tree's need not repeat it.
		if !record.Reused || s.Stage == store.StageStep {
			s.Results = append(s.Results, record)
		}
		switch {
		case result.Passed():
		case slices.Contains(suite.Excused, command):
			s.Red = append(s.Red, command)
		default:
			suite.Commands, suite.Files = suite.Commands[:i+1], nil
			return s.Checker.failure(suite, result), nil
		}
	}
	return nil, nil
}

// run runs a command unless it has passed on this tree. One that left files runs
// again if it feeds a command that has yet to pass.
func (s *Session) run(ctx context.Context, k *knowledge, before []string, feeds bool, record *store.Check, p runner.Purpose) (runner.Result, error) {
	k.Lock()
	defer k.Unlock()
	if s.row[k] || k.covers(before) && (!k.left || !feeds) {
		record.Reused = true
		return runner.Result{}, nil
	}
	result, err := s.Checker.Runner.Site(p, s.Slot).Shell(ctx, record.Command, s.Checker.Timeout, s.Log)
	if err != nil {
		return result, err
	}
	record.ExitCode, record.TimedOut = result.ExitCode, result.TimedOut
	record.Output, record.Ended = text.Tail(result.Output, maxStored), time.Now()
	if s.row != nil {
		if result.Passed() {
			s.row[k] = true
		}
		return result, s.Slot.Brush()
	}
	k.left, err = s.Slot.Tidy(ctx)
	s.Checker.weigh(record.Command, !k.left && record.Ended.Sub(record.Started) < light)
	if result.Passed() && (!k.passed || !s.dirty) {
		k.passed, k.after = true, nil
		if s.dirty {
			k.after = before
		}
	}
	s.dirty = k.left
	return result, err
}

func (s *Session) tryFiles(commit string, suite Suite, p runner.Purpose) (*Failure, error) {
	for _, path := range suite.Files {
		found, err := s.Checker.Repo.HasPath(commit, path)
		if err != nil {
			return nil, err
		}
		record := s.record(commit, "accept-file: "+path, p)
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

func (c *Checker) knowledge(k key) *knowledge {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		c.known = map[key]*knowledge{}
	}
	if c.known[k] == nil {
		c.known[k] = &knowledge{}
	}
	return c.known[k]
}

// openAfter reports whether a command after the one at index at has yet to pass.
func openAfter(known []*knowledge, commands []string, at int) bool {
	for i := at + 1; i < len(known); i++ {
		known[i].Lock()
		covered := known[i].covers(commands[:i])
		known[i].Unlock()
		if !covered {
			return true
		}
	}
	return false
}
