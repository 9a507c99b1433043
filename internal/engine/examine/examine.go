// Package examine finds out what the pass of a step proves, and raises doubts about it.
package examine

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/worktree"
)

// Examiner examines the work of one run.
type Examiner struct {
	Repo      *worktree.Repo
	Baselines *Baselines
	// Tests holds the patterns of the files that the checks are made of. Empty
	// means the usual ones.
	Tests []string
	// HasReports is set if the checks write JUnit reports.
	HasReports bool
}

// Passed is an agent's work that has just passed its checks by itself.
type Passed struct {
	Step sched.Step
	Gate []string
	// Inquiry is the one in which it passed.
	Inquiry *evidence.Inquiry
	// Before is a commit of what the agent was given: the step's base, with the
	// step's Branch merged in if it has one. Conflicts holds the files in which
	// that merge conflicts.
	Before    string
	Conflicts []string
	// Members holds the steps of its section, if the step is a whole.
	Members []sched.Step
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
}

// Examine returns the proof of an agent's work, and the doubts that do not rest on how its own checks ran.
func (e *Examiner) Examine(ctx context.Context, passed Passed) (sched.Findings, error) {
	x := &examination{Examiner: e, Passed: passed, attempt: passed.Step.Attempt}
	if x.attempt.Exit.EmptyHanded {
		x.doubtNoChange()
	}
	for _, part := range []func(context.Context) error{x.prove, x.tryOldTests, x.findSilencing, x.findLeftOut} {
		if err := part(ctx); err != nil {
			return sched.Findings{}, err
		}
	}
	return x.findings, nil
}

func (e *Examiner) isTest(file string) bool {
	if len(e.Tests) > 0 {
		return glob.Match(e.Tests, file)
	}
	return glob.Match(usualTests, file)
}

func (x *examination) doubt(kind sched.DoubtKind, format string, args ...any) {
	x.findings.Doubts = append(x.findings.Doubts, sched.Doubt{Kind: kind, Text: fmt.Sprintf(format, args...)})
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
func (x *examination) prove(ctx context.Context) error {
	acceptance := x.Step.Acceptance()
	if x.Step.Mends != nil {
		x.findings.Proof = sched.Fixed // its files had findings
		return nil
	}
	if acceptance.Empty() {
		return nil
	}
	onBase, err := x.Baselines.Wait(ctx, acceptance)
	x.findings.Proof = ProofOf(onBase)
	return err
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
		files, err := x.Repo.LeftOutSources(saved)
		if err != nil {
			return err
		}
		isLatest := i == len(x.Branches)-1
		for _, file := range files {
			if isLatest || !moved[path.Base(file)] {
				branchOf[file] = branch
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
