package mergequeue

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file tells a step that is at fault by itself from one that has lost a race.

const freshCheckoutAdvice = "That was in a fresh checkout. " +
	"If it passes in your folder, the work relies on something that it did not commit."

const raceAdvice = "The folder now holds that work too. Make the two fit together."

// explain says why a step fails on top of others: by itself, or only with them.
func (m *merge) explain(
	ctx context.Context, below stack, culprit *sched.Step, failure *work.Failure,
) (sched.MergeRefusal, error) {
	owner := failure.Suite.Step
	if owner != "" && owner != culprit.ID {
		return m.breaksCheckOf(ctx, below, culprit, failure)
	}
	slow := failure.Suite.IsGate && !slices.Contains(m.Gate, failure.Command)
	overtaken := below.top() != culprit.Attempt.Base
	if slow && (!overtaken || !culprit.HasWorker(m.Attempts)) {
		// No worker is to mend it, or there is nothing to tell apart. Spare the slow runs.
		return sched.MergeRefusal{Failure: reworded(failure, "with it merged, ", freshCheckoutAdvice)}, nil
	}
	alone := failure
	if overtaken {
		try := m.cleanRoom.Try
		if slow {
			try = m.cleanRoom.TryOnce
		}
		// By itself, the work is excused the tests that failed where it began.
		suite := failure.Suite
		suite.Base = culprit.Attempt.Base
		var err error
		alone, err = try(ctx, culprit.Attempt.Snapshot, suite)
		if err != nil {
			return sched.MergeRefusal{}, err
		}
	}
	if alone != nil && overtaken && m.AllowRedBase && alone.Suite.IsGate {
		// A gate that was still red where the step began says nothing of the step alone.
		before, err := m.cleanRoom.TryOnce(ctx, culprit.Attempt.Base, alone.Suite)
		if before != nil || err != nil {
			told := reworded(failure, "it breaks the gate again, once other work has mended it: ", raceAdvice)
			return sched.MergeRefusal{Failure: told, LostRace: true}, err
		}
	}
	if alone != nil {
		return sched.MergeRefusal{Failure: failsAlone(culprit, alone, slow)}, nil
	}
	rival := "the other work"
	var err error
	// Only for a branch, whose author will want to know, is the name worth more runs of the suite.
	if culprit.Source != "" && !slow {
		rival, err = m.findRival(ctx, below, culprit, failure.Suite, rival)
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
	before, err := m.cleanRoom.TryOnce(ctx, culprit.Attempt.Base, failure.Suite)
	if before != nil || err != nil {
		refusal.LostRace = true
		return refusal, err
	}
	alone, err := m.cleanRoom.TryOnce(ctx, culprit.Attempt.Snapshot, failure.Suite)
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
	ctx context.Context, below stack, culprit *sched.Step, suite work.Suite, unknown string,
) (string, error) {
	low := -1
	high := len(below.layers) - 1
	for low < high {
		middle := low + (high-low)/2
		l, err := m.buildLayer(ctx, below.commitAt(middle), culprit)
		var failure *work.Failure
		if err == nil && l.refusal == nil {
			failure, err = m.cleanRoom.Try(ctx, l.commit, suite)
		}
		if err != nil {
			return "", err
		}
		if failure == nil {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if high < 0 {
		return unknown, nil
	}
	return below.layers[high].step.ID, nil
}

func reworded(failure *work.Failure, prefix, advice string) *work.Failure {
	told := *failure
	told.Summary = prefix + failure.Summary
	told.Advice = advice
	return &told
}
