// Package orch is the only judge of a step. Verify checks one step's work by
// itself. VerifyAndComplete checks a merged tree, and alone completes steps.
//
// Some of their parameters have internal types: other modules reach them through
// package squad, and their parameters may change.
package orch

import (
	"context"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// Verify checks a step's snapshot by itself: first its files, as git shows them,
// and then its acceptance and the gate, in its own worktree. It returns why the
// work is refused, or nil. Passing completes nothing.
func Verify(ctx context.Context, own *check.Session, snapshot check.Snapshot) (*work.Failure, error) {
	failure, err := inspectFiles(ctx, snapshot)
	if failure != nil || err != nil {
		return failure, err
	}
	step := snapshot.Step
	exit := step.Attempt.Exit
	if sched.Judged(step.Step, snapshot.Gate) && step.Branch == "" && strings.TrimSpace(exit.Output) == "" {
		return &work.Failure{
			Summary: "the step has no check, and its worker gave no account of the work",
			Advice:  "End by saying what you did.",
		}, nil
	}
	suites := []work.Suite{step.Acceptance()}
	if !step.Attempt.GateLeftOut {
		suites = append(suites, work.Suite{Purpose: step.Purpose(), IsGate: true, Commands: snapshot.Gate})
	}
	failure, err = own.Screen(ctx, step.Attempt.Snapshot, suites...)
	if failure != nil && len(exit.LeftOut) > 0 {
		failure.Summary += "; ignored files are not part of the work: " + text.List(exit.LeftOut, 3)
		failure.Advice = "Checks run on what git commits, so they do not see files that git ignores."
	}
	return failure, err
}
