package squad

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/store"
)

// bisect finds the lowest layer at which a failure of the whole stack shows,
// running only what failed. It returns -1 if the base fails by itself.
func (m *merge) bisect(ctx context.Context, base string, stack []layer, failure *check.Failure) (int, *check.Failure, error) {
	if m.stillRed(failure) {
		// It never passed, so there is no first failure: the last step was to mend it.
		for at, l := range slices.Backward(stack) {
			if !l.given && !l.completed() {
				return at, failure, nil
			}
		}
	}
	// A step's checks say nothing of a tree without it.
	lowest := slices.IndexFunc(stack, func(l layer) bool { return l.step.ID == failure.Suite.Owner && !l.given })
	if len(stack)-max(lowest, 0) > 1 {
		if err := m.driver.say(store.KindMerge, "merged, %s: looking for the step at fault", failure.Summary); err != nil {
			return 0, nil, err
		}
	}
	return search(lowest, len(stack)-1, failure, func(at int) (*check.Failure, error) {
		return m.session.Recheck(ctx, top(base, stack[:at+1]), failure)
	})
}

// search returns the lowest place from low to high at which try fails, and that
// failure. It is known to fail at high.
func search(low, high int, failure *check.Failure, try func(int) (*check.Failure, error)) (int, *check.Failure, error) {
	for low < high {
		middle := (low + high) >> 1 // rounds down below zero too
		found, err := try(middle)
		if err != nil {
			return 0, nil, err
		}
		if found == nil {
			low = middle + 1
		} else {
			high, failure = middle, found
		}
	}
	return high, failure, nil
}

// stillRed reports whether a failure is that of a gate command which has not
// passed since the run began.
func (m *merge) stillRed(failure *check.Failure) bool {
	return failure.Suite.Owner == "" && slices.Contains(m.run.Red, failure.Command)
}

// accuse words the failure for the step at the top of the stack. For a branch,
// whose author will want to know, it also finds the one that it fails with.
func (m *merge) accuse(ctx context.Context, base string, stack []layer, failure *check.Failure) (*check.Failure, error) {
	culprit, below := stack[len(stack)-1], stack[:len(stack)-1]
	accusation := *failure
	if m.stillRed(failure) {
		accusation.Summary = "with every step merged, " + failure.Summary
		return &accusation, nil
	}
	if alone, err := m.failsAlone(ctx, top(base, below), culprit, failure); alone != nil || err != nil {
		return alone, err
	}
	with := "the other work"
	if owner := failure.Suite.Owner; owner != "" && owner != culprit.step.ID {
		with = owner + ", whose check it breaks"
	} else if culprit.source != "" && len(below) > 0 {
		at, _, err := search(-1, len(below)-1, failure, func(at int) (*check.Failure, error) {
			l, err := m.layer(ctx, top(base, below[:at+1]), culprit.candidate)
			if err != nil || l.refusal != nil {
				return nil, err
			}
			return m.session.Recheck(ctx, l.commit, failure)
		})
		if err != nil {
			return nil, err
		}
		if at >= 0 {
			with = below[at].step.ID
		}
	}
	accusation.Summary = fmt.Sprintf("it passes alone, but not merged with %s: %s", with, failure.Summary)
	accusation.Advice = "The folder now holds that work too. Make the two fit together."
	return &accusation, nil
}

// failsAlone returns how a step fails in the clean room with no other work
// beside it, or nil. Below is the commit that it has just failed on top of.
func (m *merge) failsAlone(ctx context.Context, below string, culprit layer, failure *check.Failure) (*check.Failure, error) {
	owner := failure.Suite.Owner
	if owner != "" && owner != culprit.step.ID {
		return nil, nil
	}
	if below != culprit.task.Base {
		var err error
		failure, err = m.session.Recheck(ctx, culprit.task.Snapshot, failure)
		if failure == nil || err != nil {
			return nil, err
		}
	}
	alone := *failure
	neverRan := owner == "" && (m.gateLeft[culprit.step.ID] || failure.Command == "")
	if neverRan {
		alone.Advice = "That was in a fresh checkout. If it passes in your folder, the work relies on something that is not committed."
		return &alone, nil
	}
	alone.Summary = "it passes in its own worktree but not in a fresh checkout, so it relies on something that it did not commit: " + failure.Summary
	alone.Advice = "Look for a dependency that is installed but not declared, a file that git ignores, or old build output in a cache."
	return &alone, nil
}
