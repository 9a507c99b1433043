package mergequeue

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/check"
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
// together with it. If that one is a branch, or has no attempt to spare, it is
// stacked once more.
func (b blameList) add(culprit *sched.Step, refusal sched.MergeRefusal, steps []*sched.Step, attempts int) {
	b.culprits[culprit.ID] = refusal
	for _, later := range steps[slices.Index(steps, culprit)+1:] {
		_, blamed := b.culprits[later.ID]
		if blamed && !b.retried[later.ID] && (later.Source != "" || attempts == 1) {
			b.retried[later.ID] = true
			delete(b.culprits, later.ID)
		}
	}
}

// cause is what is behind a failure of a stack. If no field is set, the failure
// was a flake, and the stack is to be checked again.
type cause struct {
	// culprit is the step to blame, and refusal what it is to be told.
	culprit *sched.Step
	refusal sched.MergeRefusal
	// outage is set if the failure shows without any new work.
	outage *check.Outage
}

// findCause finds out why a stack has failed.
func (m *merge) findCause(ctx context.Context, built stack, failure *work.Failure) (cause, error) {
	suite := m.suiteToSearchWith(failure)
	if len(built.layers) == 0 {
		outage, err := m.cleanRoom.Control(ctx, built.base, suite)
		return cause{outage: outage}, err
	}
	if failure.Suite.IsGate && slices.Contains(m.stillRed(built), failure.Command) {
		return m.blameForRedBase(ctx, built, failure)
	}
	top := len(built.layers) - 1
	lowest := m.lowestSuspect(built, failure)
	if lowest < top {
		if err := m.log(store.KindMerge, "merged, %s: looking for the step at fault", failure.Summary); err != nil {
			return cause{}, err
		}
	}
	failure.Suite = suite
	at, failure, err := m.search(ctx, built, lowest, top, failure)
	if err != nil {
		return cause{}, err
	}
	finding, err := m.weigh(ctx, built, at, failure)
	if err == nil && finding.Outage != nil && at > lowest {
		at = lowest
		finding, err = m.weighLowest(ctx, built, lowest, suite)
	}
	switch {
	case err != nil || finding.Proven == nil:
		return cause{outage: finding.Outage}, err
	case !built.layers[at].isNew():
		return cause{outage: &check.Outage{Commit: built.commitAt(at), Failure: finding.Proven}}, nil
	}
	culprit := built.layers[at].step
	refusal, err := m.explain(ctx, stack{base: built.base, layers: built.layers[:at]}, culprit, finding.Proven)
	return cause{culprit: culprit, refusal: refusal}, err
}

// suiteToSearchWith returns the least that must run to show a failure again.
func (m *merge) suiteToSearchWith(failure *work.Failure) work.Suite {
	suite := failure.Suite
	if !suite.IsGate {
		return suite
	}
	if slices.Contains(m.Gate, failure.Command) {
		suite.Commands = m.Gate
	}
	// Lower in the stack, the other commands that were red on the base may still be.
	suite.Excused = slices.DeleteFunc(slices.Clone(m.run.Red), func(red string) bool { return red == failure.Command })
	return suite
}

// lowestSuspect returns the lowest layer at which a failure means something.
func (m *merge) lowestSuspect(built stack, failure *work.Failure) int {
	if failure.Suite.IsGate {
		// A command that was red on the base can be broken only once it has been mended.
		return min(built.indexOf(m.menders[failure.Command])+1, len(built.layers)-1)
	}
	// A step's acceptance says nothing of a tree without that step.
	at := built.indexOf(failure.Suite.Step)
	if at < 0 || built.layers[at].step.DoneBefore() {
		return 0
	}
	return at
}

// search returns the lowest layer from low to high at which a suite fails, and
// that failure. It is known to fail at high. Each round tries a layer for each
// check job that is free, and none is tried twice: weigh does that for the last.
func (m *merge) search(
	ctx context.Context, built stack, low, high int, failure *work.Failure,
) (int, *work.Failure, error) {
	suite := failure.Suite
	for low < high {
		points := spread(low, high, max(1, m.request.FreeChecks))
		commits := make([]string, len(points))
		for i, point := range points {
			commits[i] = built.commitAt(point)
		}
		found, err := m.cleanRoom.TryEach(ctx, commits, suite)
		if err != nil {
			return 0, nil, err
		}
		for i, point := range points {
			if found[i] != nil {
				high = point
				failure = found[i]
				break
			}
			low = point + 1
		}
	}
	return high, failure, nil
}

// spread returns up to n points, from low and below high, that cut the range into equal parts.
func spread(low, high, n int) []int {
	size := high - low + 1
	n = min(n, size-1)
	points := make([]int, n)
	for i := range points {
		points[i] = low + size*(i+1)/(n+1) - 1
	}
	return points
}

// weigh gathers the evidence against one layer.
func (m *merge) weigh(ctx context.Context, built stack, at int, failure *work.Failure) (check.Finding, error) {
	suspicion := check.Suspicion{
		With:    built.commitAt(at),
		Failure: failure,
		Without: built.commitAt(at - 1),
		Gate:    m.gate(built),
	}
	suspicion.Gate.Commands = m.Gate
	suspicion.Gate.Excused = m.run.Red
	if step := built.layers[at].step; !step.DoneBefore() {
		suspicion.Step = step.ID
	}
	if l := built.layers[at]; l.isNew() {
		suspicion.Accepted = l.step.Accepted
		suspicion.Slot = l.step.Attempt.Slot
		suspicion.Alike = m.mostAlike(l.step)
	}
	finding, err := m.cleanRoom.Weigh(ctx, suspicion)
	// A layer that changes nothing cannot break another's suite: the control has just passed on its commit.
	if suspicion.With == suspicion.Without && failure.Suite.Step != suspicion.Step {
		finding.Proven = nil
	}
	return finding, err
}

// weighLowest goes on from a search that was misled: a layer that had passed fails
// now. Either the cause is outside the stack, or a culprit lower down passed by luck.
func (m *merge) weighLowest(ctx context.Context, built stack, lowest int, suite work.Suite) (check.Finding, error) {
	outage, err := m.cleanRoom.Control(ctx, built.commitAt(lowest), suite)
	if outage == nil || err != nil {
		return check.Finding{}, err
	}
	return m.weigh(ctx, built, lowest, outage.Failure)
}
