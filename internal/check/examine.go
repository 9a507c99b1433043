package check

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

// maxExtraRuns is the most suite runs that proof and doubts add to an attempt.
const maxExtraRuns = 3

// Examiner finds out what the pass of an agent's step proves.
type Examiner struct {
	Repo      *worktree.Repo
	Executor  work.Executor
	Baselines *Baselines
	// Tests holds the patterns of the files that the checks are made of. Empty
	// means the usual ones.
	Tests []string
	// HasReports is set if the checks write JUnit reports.
	HasReports bool
}

// Passed is an agent's work that has just passed its checks in its own worktree.
type Passed struct {
	Step sched.Step
	Gate []string
	// Session is the one in which it passed.
	Session *Session
	// Before is a commit of what the agent was given: the step's base, with the
	// step's Branch merged in if it has one. Conflicts holds the files in which
	// that merge conflicts.
	Before    string
	Conflicts []string
	// Earlier holds the complete steps whose acceptance does not bind this one.
	Earlier []sched.Step
	// Branches holds the branch of each of the step's attempts, oldest first.
	Branches []string
	// Note adds a line to the attempt's log.
	Note func(line string) error
}

// examination is one call of Examine.
type examination struct {
	*Examiner
	Passed
	attempt  sched.Attempt
	findings sched.Findings
	runsLeft int
	// onBase is how the step's acceptance ended on its base.
	onBase Outcome
	// testsNow holds the tests that the step's work has been seen to have.
	testsNow []work.Test
	// failure is set if the gate, which the step had been spared, fails after all.
	failure *work.Failure
}

// Examine returns the proof and the doubts of an agent's work. If the gate was
// left to the clean room, it may have to run it, and returns its failure.
func (e *Examiner) Examine(ctx context.Context, passed Passed) (sched.Findings, *work.Failure, error) {
	x := &examination{
		Examiner: e,
		Passed:   passed,
		attempt:  passed.Step.Attempt,
		runsLeft: maxExtraRuns,
		testsNow: passed.Session.Tests,
	}
	if x.attempt.Exit.EmptyHanded {
		x.doubtNoChange()
	}
	// Those that may run a suite are in order of their claim to the few runs.
	parts := []func(context.Context) error{x.prove, x.tryOldTests, x.compareTests, x.tryEarlierSteps, x.findLeftOut}
	for _, part := range parts {
		if err := part(ctx); err != nil || x.failure != nil {
			return sched.Findings{}, x.failure, err
		}
	}
	return x.findings, nil, nil
}

func (x *examination) doubt(kind sched.DoubtKind, format string, args ...any) {
	x.findings.Doubts = append(x.findings.Doubts, sched.Doubt{Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// takeRun uses up one of the suite runs, if any is left.
func (x *examination) takeRun() bool {
	if x.runsLeft == 0 {
		return false
	}
	x.runsLeft--
	return true
}

// runInOwnWorktree runs a suite once, with a line before it in the attempt's log.
func (x *examination) runInOwnWorktree(ctx context.Context, why, commit string, suite work.Suite) (Outcome, error) {
	if err := x.Note(why); err != nil {
		return Outcome{}, err
	}
	job := work.Check{Commit: commit, Suites: []work.Suite{suite}, PreferSlot: x.Session.slot, Log: x.Session.log}
	return runOnce(ctx, x.Executor, job)
}

func (x *examination) gateSuite() work.Suite {
	return work.Suite{Purpose: x.Step.Purpose(), IsGate: true, Commands: x.Gate}
}

// runLeftOutGate runs the gate on the step's work now, if it was left to the clean room.
func (x *examination) runLeftOutGate(ctx context.Context) (err error) {
	if !x.attempt.GateLeftOut || !x.takeRun() {
		return nil
	}
	x.attempt.GateLeftOut = false
	if err := x.Note("the gate runs on the step's own work"); err != nil {
		return err
	}
	x.failure, err = x.Session.Screen(ctx, x.attempt.Snapshot, x.gateSuite())
	x.testsNow = slices.Concat(x.testsNow, x.Session.Tests)
	return err
}

func (x *examination) doubtNoChange() {
	const maxQuoted = 200
	said := text.Line(text.Tail(x.attempt.Exit.Output, maxQuoted), maxQuoted)
	if said == "" {
		x.doubt(sched.NoChange, "the agent changed nothing, and did not say why")
		return
	}
	x.doubt(sched.NoChange,
		"the agent changed nothing, and did not declare that no change is needed. It said: %s", said)
}

// prove compares the step's acceptance with how it ended on the base.
func (x *examination) prove(ctx context.Context) (err error) {
	acceptance := x.Step.Acceptance()
	if acceptance.Empty() {
		return nil
	}
	x.onBase, err = x.Baselines.Wait(ctx, acceptance)
	if len(x.onBase.Commands) > 0 {
		x.takeRun()
	}
	x.findings.Proof = ProofOf(x.onBase)
	return err
}

// ProofOf returns what a pass would prove, given how the acceptance ended on the base.
func ProofOf(onBase Outcome) sched.Proof {
	if onBase.Failure != nil {
		return sched.Fixed
	}
	return sched.Kept
}

// findLeftOut looks for source files that any attempt made and git ignored. A file
// whose name the step's work has elsewhere is taken to have been moved.
func (x *examination) findLeftOut(context.Context) error {
	moved := map[string]bool{}
	for _, file := range x.attempt.Files {
		moved[path.Base(file)] = true
	}
	branchOf := map[string]string{}
	for i, branch := range x.Branches {
		branch += worktree.LeftOutSuffix
		saved, err := x.Repo.Branch(branch)
		if err != nil {
			return err
		}
		if saved == "" {
			continue
		}
		files, err := x.Repo.Files(saved)
		if err != nil {
			return err
		}
		isLatest := i == len(x.Branches)-1
		for _, file := range files {
			if isLatest || !moved[path.Base(file.Path)] {
				branchOf[file.Path] = branch
			}
		}
	}
	if len(branchOf) == 0 {
		return nil
	}
	files := slices.Sorted(maps.Keys(branchOf))
	branches := slices.Compact(slices.Sorted(maps.Values(branchOf)))
	x.doubt(sched.LeftOut, "an ignore rule keeps out what looks like source: %s. It is saved on %s",
		text.List(files, 5), text.List(branches, 5))
	return nil
}
