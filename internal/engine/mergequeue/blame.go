package mergequeue

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// blameList holds the steps that one build has found at fault.
type blameList struct {
	culprits map[string]sched.MergeRefusal
	// retried holds those that have been put back into the stack once.
	retried map[string]bool
}

// add blames a step. A later one that was blamed before may have failed only
// together with it. If no worker would mend that one, it is stacked once more.
func (b blameList) add(culprit *sched.Step, failure *work.Failure, steps []*sched.Step, attempts int) {
	b.culprits[culprit.ID] = sched.MergeRefusal{Failure: failure}
	for _, later := range steps[slices.Index(steps, culprit)+1:] {
		_, blamed := b.culprits[later.ID]
		if blamed && !b.retried[later.ID] && (later.Source != "" || attempts == 1) {
			b.retried[later.ID] = true
			delete(b.culprits, later.ID)
		}
	}
}

// findCulprit returns the step that is to blame for a failure of the whole stack,
// and the failure as that step is to be told it. There is no culprit if the
// failure shows without any new work.
func (m *merge) findCulprit(ctx context.Context, built stack, failure *work.Failure) (*sched.Step, *work.Failure, error) {
	// This command has never passed, so there is nothing to bisect. Blame the last new step.
	if failure.Suite.IsGate && slices.Contains(m.run.Red, failure.Command) {
		for _, l := range slices.Backward(built.layers) {
			if l.isNew() {
				return l.step, reworded(failure, "with every step merged, ", failure.Advice), nil
			}
		}
	}
	if failure.Suite.IsGate {
		// Lower in the stack, the commands that were red on the base may still be.
		failure.Suite.Excused = m.run.Red
	}
	// A step's acceptance says nothing of a tree without that step.
	lowest := slices.IndexFunc(built.layers, func(l layer) bool {
		return l.step.ID == failure.Suite.Step && !l.step.DoneBefore()
	})
	if len(built.layers)-max(lowest, 0) > 1 {
		if err := m.log(store.KindMerge, "merged, %s: looking for the step at fault", failure.Summary); err != nil {
			return nil, nil, err
		}
	}
	suite := failure.Suite
	at, failure, err := bisect(lowest, len(built.layers)-1, failure, func(at int) (*work.Failure, error) {
		return m.cleanRoom.Try(ctx, built.commitAt(at), suite)
	})
	if err != nil || at < 0 || !built.layers[at].isNew() {
		return nil, failure, err
	}
	below := stack{base: built.base, layers: built.layers[:at]}
	culprit := built.layers[at].step
	failure, err = m.explain(ctx, below, culprit, failure)
	return culprit, failure, err
}

// bisect returns the lowest index from low to high at which try fails, and that
// failure. It is known to fail at high.
func bisect(low, high int, failure *work.Failure, try func(int) (*work.Failure, error)) (int, *work.Failure, error) {
	for low < high {
		middle := low + (high-low)/2
		found, err := try(middle)
		if err != nil {
			return 0, nil, err
		}
		if found == nil {
			low = middle + 1
		} else {
			high = middle
			failure = found
		}
	}
	return high, failure, nil
}

// explain says why a step fails on top of others: by itself, or only with them.
func (m *merge) explain(ctx context.Context, below stack, culprit *sched.Step, failure *work.Failure) (*work.Failure, error) {
	const advice = "The folder now holds that work too. Make the two fit together."
	const together = "it passes alone, but not merged with %s: "
	owner := failure.Suite.Step
	if owner != "" && owner != culprit.ID {
		return reworded(failure, fmt.Sprintf(together, owner+", whose check it breaks"), advice), nil
	}
	alone := failure
	if below.top() != culprit.Attempt.Base {
		var err error
		alone, err = m.cleanRoom.Try(ctx, culprit.Attempt.Snapshot, failure.Suite)
		if err != nil {
			return nil, err
		}
	}
	if alone != nil {
		return failsAlone(culprit, alone), nil
	}
	rival, err := m.findRival(ctx, below, culprit, failure)
	return reworded(failure, fmt.Sprintf(together, rival), advice), err
}

// failsAlone words the failure of a step in the clean room with no other work beside it.
func failsAlone(culprit *sched.Step, failure *work.Failure) *work.Failure {
	passedInOwnWorktree := !failure.Suite.Empty() && (!failure.Suite.IsGate || !culprit.Attempt.GateLeftOut)
	if !passedInOwnWorktree {
		return reworded(failure, "",
			"That was in a fresh checkout. If it passes in your folder, the work relies on something that it did not commit.")
	}
	return reworded(failure,
		"it passes in its own worktree but not in a fresh checkout, so it relies on something that it did not commit: ",
		"Look for a dependency that is installed but not declared, a file that git ignores, or old build output in a cache.")
}

// findRival names what a step fails together with. Only for a branch, whose
// author will want to know, is that worth more runs of the suite.
func (m *merge) findRival(ctx context.Context, below stack, culprit *sched.Step, failure *work.Failure) (string, error) {
	const unknown = "the other work"
	if culprit.Source == "" {
		return unknown, nil
	}
	at, _, err := bisect(-1, len(below.layers)-1, failure, func(at int) (*work.Failure, error) {
		l, err := m.buildLayer(ctx, below.commitAt(at), culprit)
		if err != nil || l.refusal != nil {
			return nil, err
		}
		return m.cleanRoom.Try(ctx, l.commit, failure.Suite)
	})
	if err != nil || at < 0 {
		return unknown, err
	}
	return below.layers[at].step.ID, nil
}

func reworded(failure *work.Failure, prefix, advice string) *work.Failure {
	told := *failure
	told.Summary = prefix + failure.Summary
	told.Advice = advice
	return &told
}
