package merging

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file tells a step that is at fault by itself from one that has lost a race.

const freshCheckoutAdvice = "That was in a fresh checkout. " +
	"If it passes in your folder, the work relies on something that it did not commit."

const raceAdvice = "The folder now holds that work too. Make the two fit together."

// explain says why a step fails on top of others: by itself, or only with them.
func (m *merge) explain(
	ctx context.Context, below stack, e *entry, failure *work.Failure,
) (sched.MergeRefusal, error) {
	culprit := e.step
	owner := failure.Suite.Step
	if e.member(owner) != nil {
		prefix := "with all of its section's work, the acceptance of step " + owner + " fails: "
		return sched.MergeRefusal{Failure: reworded(failure, prefix, freshCheckoutAdvice)}, nil
	}
	if owner != "" && owner != culprit.ID {
		return m.breaksCheckOf(ctx, below, culprit, failure)
	}
	slow := failure.Suite.IsGate && !slices.Contains(m.Config.Gate, failure.Command)
	overtaken := below.top() != culprit.Attempt.Base
	if slow && (!overtaken || !culprit.HasWorker(m.Config.Attempts)) {
		// No worker is to mend it, or there is nothing to tell apart. Spare the slow runs.
		return sched.MergeRefusal{Failure: reworded(failure, "with it merged, ", freshCheckoutAdvice)}, nil
	}
	alone := failure
	if overtaken {
		// By itself, the work is excused the tests that failed where it began.
		suite := failure.Suite
		suite.Base = culprit.Attempt.Base
		var err error
		alone, err = m.tryOnce(ctx, culprit.Attempt.Snapshot, suite)
		if err != nil {
			return sched.MergeRefusal{}, err
		}
	}
	if alone != nil && overtaken && m.Config.AllowRedBase && alone.Suite.IsGate {
		// A gate that was still red where the step began says nothing of the step alone.
		before, err := m.tryOnce(ctx, culprit.Attempt.Base, alone.Suite)
		if before != nil || err != nil {
			told := reworded(failure, "it breaks the gate again, once other work has mended it: ", raceAdvice)
			return sched.MergeRefusal{Failure: told, LostRace: true}, err
		}
	}
	if alone != nil {
		return sched.MergeRefusal{Failure: failsAlone(culprit, alone, slow)}, nil
	}
	rival := "the other work"
	if below.base != culprit.Attempt.Base && len(below.layers) == 0 {
		rival = "what " + m.run.Target + " has gained"
	}
	var err error
	// Only for a branch, whose author will want to know, is the name worth more runs of the suite.
	if culprit.Kind() == sched.BranchStep && !slow {
		rival, err = m.findRival(ctx, below, e, failure.Suite, rival)
	}
	return sched.MergeRefusal{Failure: failsTogether(failure, rival), LostRace: true}, err
}

// breaksCheckOf is explain for a step that breaks another's acceptance. It has lost
// a race if its worker could not have seen that.
func (m *merge) breaksCheckOf(
	ctx context.Context, below stack, culprit *sched.Step, failure *work.Failure,
) (sched.MergeRefusal, error) {
	refusal := sched.MergeRefusal{Failure: failsTogether(failure, failure.Suite.Step+", whose check it breaks")}
	if below.top() == culprit.Attempt.Base {
		return refusal, nil
	}
	// If the check fails where the worker began, the other step's work was not there yet.
	before, err := m.tryOnce(ctx, culprit.Attempt.Base, failure.Suite)
	if before != nil || err != nil {
		refusal.LostRace = true
		return refusal, err
	}
	alone, err := m.tryOnce(ctx, culprit.Attempt.Snapshot, failure.Suite)
	refusal.LostRace = alone == nil
	return refusal, err
}

func failsTogether(failure *work.Failure, rival string) *work.Failure {
	return reworded(failure, fmt.Sprintf("it passes alone, but not merged with %s: ", rival), raceAdvice)
}

// failsAlone words the failure of a step in the clean room with no other work beside it.
func failsAlone(culprit *sched.Step, failure *work.Failure, inMergeGate bool) *work.Failure {
	leftOut := inMergeGate || failure.Suite.IsGate && culprit.Attempt.GateLeftOut
	ranInOwnWorktree := !failure.Suite.Empty() && !leftOut
	if !ranInOwnWorktree {
		return reworded(failure, "", freshCheckoutAdvice)
	}
	return reworded(failure,
		"it passes in its own worktree but not in a fresh checkout, so it relies on something that it did not commit: ",
		"Look for a dependency that is installed but not declared, a file that git ignores, "+
			"or old build output in a cache.")
}

// findRival names the lowest step that a culprit fails together with, or returns unknown.
func (m *merge) findRival(
	ctx context.Context, below stack, culprit *entry, suite work.Suite, unknown string,
) (string, error) {
	failsOn := func(ctx context.Context, at int) (bool, error) {
		l, err := m.layerOn(ctx, below.commitAt(at), culprit, true)
		if err != nil || l.misfit != nil {
			return false, err
		}
		failure, err := m.tryOnce(ctx, l.commit, suite)
		return failure != nil, err
	}
	// On the commit that it began from, it has just passed.
	lowest := -1
	if below.base == culprit.step.Attempt.Base {
		lowest = 0
	}
	at, err := evidence.Search(ctx, lowest, len(below.layers)-1, 1, failsOn)
	if at < 0 || err != nil {
		return unknown, err
	}
	return below.layers[at].step.ID, nil
}

// tryOnce runs a suite whose result only chooses what a culprit is told.
func (m *merge) tryOnce(ctx context.Context, commit string, suite work.Suite) (*work.Failure, error) {
	verdict, err := m.inquiry.Run(ctx, m.inquiry.InCleanRoom(commit, evidence.OnceAlone, suite))
	return verdict.Failure, err
}

func reworded(failure *work.Failure, prefix, advice string) *work.Failure {
	told := *failure
	told.Summary = prefix + failure.Summary
	told.Advice = advice
	return &told
}
