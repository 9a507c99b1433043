// Package evidence is the only way to run a check, and the only memory of one. It
// retries what fails, and gathers what blame needs: controls, and the search of a stack.
// What a result means for a step, package orch decides.
package evidence

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// Repo is what checks ask of git.
type Repo interface {
	HasPath(commit, path string) (bool, error)
	Tree(commit string) (string, error)
}

// History keeps what checks have done from run to run.
type History interface {
	AddFlake(store.Flake) error
	// AddPass stores that the whole gate has passed on a commit. That never spares a later
	// run the gate: it only tells an outage from a base that has always been red.
	AddPass(commit string) error
	HasPass(commit string) (bool, error)
}

// Checks runs the checks of one run. It is safe for concurrent use.
type Checks struct {
	RunID    string
	Repo     Repo
	Executor work.Executor
	// Judge reads the exit codes of a check, and returns its first failure.
	Judge   func(work.Check, *work.Checked) (*work.Failure, error)
	History History
	// Excuses is nil unless the run allows known failures.
	Excuses *Excuses
	// Warn adds a warning to the run, and Note a line to one of its logs.
	Warn func(string) error
	Note func(log, line string) error

	// UnprovenBase is the run's base, unless that has been checked before the run began.
	// DescribeRedBase tells a person that it fails.
	UnprovenBase    string
	DescribeRedBase func(*work.Failure) string
	// WholeGate holds the commands of the gate and the merge gate.
	WholeGate []string
	// Checkout is the folder in which the scripts that commands name are read.
	Checkout string
	// HasSetup is set if the run has set-up commands or services, which a commit must pass too.
	HasSetup bool
	// HasCaches is set if workers' worktrees keep files from one step to the next, and
	// OnFleet if they are on other machines.
	HasCaches bool
	OnFleet   bool
	// Retries is how often a failed suite is run again, and OutageWait how long Outlast waits.
	Retries    int
	OutageWait time.Duration

	ledger Ledger
	// sawUnprepared is set once some commit could not be checked out or set up.
	sawUnprepared atomic.Bool
	// flaky holds the commands that are known to flake, and colliding those that run alone.
	flaky     sync.Map
	colliding sync.Map
	// warnedOf holds the tracked files that the user knows checks to change.
	warnedOf sync.Map
	// outages holds, by command, when each outage that has not ended was first met.
	outages sync.Map
}

// Room is where a check runs.
type Room string

// The rooms. Only a pass in the first counts for a landing.
const (
	// CleanRoom is a fresh clone.
	CleanRoom Room = "clean"
	// OwnWorktree is the step's worktree for the first try, and the clean room for retries.
	OwnWorktree Room = "own"
	// KeptClone is a clone that other such checks may have used, as set-up left it.
	KeptClone Room = "kept"
)

// Request asks how set-up and some suites end on a commit.
type Request struct {
	For    *Inquiry
	Commit string
	Suites []work.Suite
	Room   Room
	Tries  Tries
	// Anew runs the suites whatever the ledger knows.
	Anew bool
	// Alone keeps every other check of the machine waiting.
	Alone bool
}

// Verdict is how a Request has ended.
type Verdict struct {
	// Failure is nil if all has passed.
	Failure *work.Failure
	// Red holds the commands that failed, and that their suite excuses.
	Red []string
	// Commands holds how each command ended, now or when the ledger learnt of it.
	Commands []work.CommandResult
}

// SetupFailed reports whether no suite could start.
func (v Verdict) SetupFailed() bool { return v.Failure != nil && v.Failure.Suite.Empty() }

// Tests returns the tests that the commands have reported.
func (v Verdict) Tests() []work.Test {
	var tests []work.Test
	for _, result := range v.Commands {
		tests = append(tests, result.Tests...)
	}
	return tests
}

func (v *Verdict) addPass(commands []work.CommandResult) {
	v.Commands = append(v.Commands, commands...)
	for _, result := range commands {
		if !result.Passed() {
			v.Red = append(v.Red, result.Command)
		}
	}
}

// Run runs what the ledger does not know of a request, with its retries.
func (c *Checks) Run(ctx context.Context, r Request) (Verdict, error) {
	var err error
	r.Suites, err = c.Excuses.addTo(r.Suites)
	if err != nil {
		return Verdict{}, err
	}
	if r.Anew {
		c.ledger.forgetPasses(r.Commit, r.Suites)
	}
	for room := r.Room; ; room = room.forRetry() {
		verdict, err := c.try(ctx, r, room)
		if err != nil {
			return Verdict{}, err
		}
		again, alone := c.shouldRetry(r, verdict)
		if !again {
			return verdict, c.keepProof(r, verdict)
		}
		r.Alone = r.Alone || alone
		if verdict.Failure == nil {
			c.ledger.forgetPasses(r.Commit, r.Suites)
		}
	}
}

func (r Room) forRetry() Room {
	if r == OwnWorktree {
		return CleanRoom
	}
	return r
}

// Recall returns the verdict of a request for which nothing has to run.
func (c *Checks) Recall(r Request) (_ Verdict, known bool, err error) {
	r.Suites, err = c.Excuses.addTo(r.Suites)
	if err != nil {
		return Verdict{}, false, err
	}
	verdict, due, err := c.recall(r)
	return verdict, err == nil && len(due) == 0, err
}

// recall returns what is known of a request, and the suites that have to run.
func (c *Checks) recall(r Request) (verdict Verdict, due []work.Suite, err error) {
	for _, suite := range r.Suites {
		verdict.Failure, err = c.missingFile(r, suite)
		if verdict.Failure != nil || err != nil {
			return verdict, nil, err
		}
		if len(suite.Commands) == 0 {
			continue
		}
		if commands, passed := c.knownPass(r, suite); passed {
			verdict.addPass(commands)
			continue
		}
		if r.Anew {
			due = append(due, suite)
			continue
		}
		settled, err := c.settled(r, suite)
		if settled.Failure != nil || err != nil {
			return settled, nil, err
		}
		due = append(due, suite)
	}
	return verdict, due, nil
}

// try runs once, in one job, the suites that are due.
func (c *Checks) try(ctx context.Context, r Request, room Room) (Verdict, error) {
	verdict, due, err := c.recall(r)
	if verdict.Failure != nil || err != nil || len(due) == 0 && !c.needsSetup(r) {
		return verdict, err
	}
	job := r.For.job(r.Commit, due, room)
	job.Alone = r.Alone || slices.ContainsFunc(due, c.collides)
	checked, failure, err := c.execute(ctx, job)
	if err != nil {
		return verdict, err
	}
	verdict.Failure = failure
	if verdict.SetupFailed() {
		c.sawUnprepared.Store(true)
	} else {
		c.ledger.addPass(r.Commit, work.Suite{}, room, nil)
	}
	for i, ran := range checked.Suites {
		r.For.record(r.Commit, due[i], ran)
		if failure != nil && !failure.Suite.Empty() && i == len(checked.Suites)-1 {
			verdict.Commands = append(verdict.Commands, ran.Commands...)
			break
		}
		verdict.addPass(ran.Commands)
		if err := c.keepPass(r.Commit, due[i], room, ran.Commands); err != nil {
			return verdict, err
		}
	}
	return verdict, c.tally(ctx, r.For, job, checked, failure)
}

// needsSetup reports whether a request with no suite to run still has something to show.
func (c *Checks) needsSetup(r Request) bool {
	if r.Room != CleanRoom || !c.HasSetup && !r.Anew && !c.sawUnprepared.Load() {
		return false
	}
	_, passed := c.ledger.pass(r.Commit, work.Suite{}, CleanRoom)
	return !passed
}

// execute has the executor do a job, and the judge read it. One that is interrupted gives an error.
func (c *Checks) execute(ctx context.Context, check work.Check) (*work.Checked, *work.Failure, error) {
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	job := work.Job{ID: rand.Text(), Check: &check}
	result, err := work.Run(ctx, c.Executor, job, func(work.Event) error { return nil })
	if err != nil {
		return nil, nil, err
	}
	if result.Checked.Interrupted {
		return nil, nil, context.Canceled
	}
	failure, err := c.Judge(check, result.Checked)
	return result.Checked, failure, err
}

// missingFile looks for a suite's accept-files in git, with no worktree.
func (c *Checks) missingFile(r Request, suite work.Suite) (*work.Failure, error) {
	for _, path := range suite.Files {
		found, err := c.Repo.HasPath(r.Commit, path)
		if err != nil {
			return nil, err
		}
		r.For.recordFile(r.Commit, suite, path, found)
		if !found {
			return &work.Failure{
				Summary:  fmt.Sprintf("the file %s does not exist", path),
				Suite:    work.Suite{Purpose: suite.Purpose, Files: []string{path}},
				Commit:   r.Commit,
				ExitCode: 1,
			}, nil
		}
	}
	return nil, nil
}
