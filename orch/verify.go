// Package orch is the only judge. Judge reads exit codes. Verify checks one step's work
// by itself. VerifyAndComplete checks a merged tree, and alone completes steps.
//
// Programs use package squad: this one may change.
package orch

import (
	"context"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

// Snapshot is one attempt's work, and the rules that it must keep.
type Snapshot struct {
	Step sched.Step
	// Markers holds the added lines that look like conflict markers.
	Markers []worktree.Marker
	Gate    []string
	Protect []string
	// MayChangeConfig is set for a person's branch that is only reported on.
	MayChangeConfig bool

	// Repo and Pool answer the questions that git can, with no command run.
	Repo *worktree.Repo
	Pool *worktree.Pool
}

// Verify checks a step's snapshot by itself: first its files, as git shows them, and then
// its acceptance, and the gate unless that is left to the merge. Passing completes nothing.
func Verify(ctx context.Context, inquiry *evidence.Inquiry, snapshot Snapshot) (evidence.Verdict, error) {
	failure, err := inspectFiles(ctx, snapshot)
	if failure != nil || err != nil {
		return evidence.Verdict{Failure: failure}, err
	}
	step := snapshot.Step
	exit := step.Attempt.Exit
	needsAccount := sched.Judged(step.Step, snapshot.Gate) && step.Kind() != sched.BranchStep
	if needsAccount && strings.TrimSpace(exit.Output) == "" {
		return evidence.Verdict{Failure: &work.Failure{
			Summary: "the step has no check, and its worker gave no account of the work",
			Advice:  "End by saying what you did.",
		}}, nil
	}
	suites := []work.Suite{step.Acceptance()}
	if !step.Attempt.GateLeftOut {
		suites = append(suites, work.Suite{Purpose: step.Purpose(), IsGate: true, Commands: snapshot.Gate})
	}
	return inquiry.Run(ctx, inquiry.InOwnWorktree(step.Attempt.Snapshot, evidence.AllButLast, suites...))
}
