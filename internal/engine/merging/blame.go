package merging

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file finds the step that is to blame for a red stack.

// findCause finds out why a stack has failed. It returns nil if the suite is one
// that the stack need not pass after all.
func (m *merge) findCause(ctx context.Context, built stack, failure *work.Failure) (queue.Event, error) {
	if failure.Suite.IsGate && slices.Contains(m.stillRed(built), failure.Command) && len(built.layers) > 0 {
		return m.blameForRedBase(ctx, built, failure)
	}
	at, finding, err := m.findCulprit(ctx, built, failure)
	if err != nil {
		return nil, err
	}
	if finding.Proven != nil && !built.layers[at].isNew() {
		finding = evidence.Finding{Outage: &evidence.Outage{Failure: finding.Proven}}
	}
	switch {
	case finding.Outage != nil && m.spare(built, failure.Suite):
		return nil, nil
	case finding.Outage != nil:
		return m.outlast(ctx, built, finding.Outage)
	case finding.Proven == nil:
		return queue.Unexplained{Block: evidence.Unsteady(failure)}, nil
	}
	culprit := built.layers[at]
	if m.isReleased(built.upTo(at), finding.Proven.Suite) {
		return m.doubtUndoing(ctx, built, at, finding.Proven)
	}
	culprit.refusal, err = m.explain(ctx, built.upTo(at-1), culprit.entry, finding.Proven)
	if refusal := &culprit.refusal; err == nil && !refusal.LostRace {
		refusal.Elsewhere, err = m.Examiner.FilesElsewhere(*culprit.step, refusal.Failure)
	}
	return queue.Blamed{IDs: []queue.ID{culprit.ID}, AtFault: true}, err
}

// findCulprit returns the lowest layer at which a suite fails, and the evidence against it.
func (m *merge) findCulprit(ctx context.Context, built stack, failure *work.Failure) (int, evidence.Finding, error) {
	suite := m.suiteToSearchWith(failure)
	if len(built.layers) == 0 {
		outage, err := m.inquiry.Control(ctx, built.base, suite)
		return 0, evidence.Finding{Outage: outage}, err
	}
	top := len(built.layers) - 1
	lowest := m.lowestSuspect(built, failure)
	uncleared, err := m.lowestUncleared(built, lowest, suite)
	if err == nil && uncleared < top {
		err = m.log(store.KindMerge, "merged, %s: looking for the step at fault", failure.Summary)
	}
	if err != nil {
		return 0, evidence.Finding{}, err
	}
	failures := make([]*work.Failure, len(built.layers))
	failures[top] = new(*failure)
	failures[top].Suite = suite
	fails := func(ctx context.Context, at int) (bool, error) {
		verdict, err := m.inquiry.Run(ctx, m.inquiry.InCleanRoom(built.commitAt(at), evidence.Once, suite))
		failures[at] = verdict.Failure
		return verdict.Failure != nil, err
	}
	at, err := evidence.Search(ctx, uncleared, top, m.request.FreeChecks, fails)
	if err != nil {
		return 0, evidence.Finding{}, err
	}
	finding, err := m.weigh(ctx, built, at, failures[at])
	if err == nil && finding.Outage != nil && at > lowest {
		at = lowest
		finding, err = m.weighLowest(ctx, built, lowest, suite)
	}
	return at, finding, err
}

// lowestUncleared returns the layer above the highest on which a suite is known to pass.
func (m *merge) lowestUncleared(built stack, lowest int, suite work.Suite) (int, error) {
	if len(suite.Commands) == 0 || len(suite.Files) > 0 {
		return lowest, nil
	}
	for at := len(built.layers) - 2; at >= lowest; at-- {
		verdict, known, err := m.Checks.Recall(m.inquiry.InCleanRoom(built.commitAt(at), evidence.Once, suite))
		if known && verdict.Failure == nil || err != nil {
			return at + 1, err
		}
	}
	return lowest, nil
}

// suiteToSearchWith returns the least that must run to show a failure again.
func (m *merge) suiteToSearchWith(failure *work.Failure) work.Suite {
	suite := failure.Suite
	if !suite.IsGate {
		return suite
	}
	if slices.Contains(m.Config.Gate, failure.Command) {
		suite.Commands = m.Config.Gate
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

// weigh gathers the evidence against one layer.
func (m *merge) weigh(ctx context.Context, built stack, at int, failure *work.Failure) (evidence.Finding, error) {
	suspicion := evidence.Suspicion{
		Failure: failure,
		Without: built.commitAt(at - 1),
		Gate:    m.gate(built),
	}
	suspicion.Gate.Commands = m.Config.Gate
	suspicion.Gate.Excused = m.run.Red
	step := cmp.Or(built.layers[at].member(failure.Suite.Step), built.layers[at].step)
	if !step.DoneBefore() {
		suspicion.Step = step.ID
	}
	if built.layers[at].isNew() {
		suspicion.Accepted = step.Accepted
		suspicion.Slot = step.Attempt.Slot
		suspicion.Alike = evidence.MostAlike(*step, m.completeSteps(), m.run.Tip)
	}
	finding, err := m.inquiry.Weigh(ctx, suspicion)
	// A layer that changes nothing cannot break another's suite: the control has just passed on its commit.
	if !built.layers[at].changed && failure.Suite.Step != suspicion.Step {
		finding.Proven = nil
	}
	return finding, err
}

// weighLowest goes on from a search that was misled: a layer that had passed fails
// now. Either the cause is outside the stack, or a culprit lower down passed by luck.
func (m *merge) weighLowest(ctx context.Context, built stack, lowest int, suite work.Suite) (evidence.Finding, error) {
	outage, err := m.inquiry.Control(ctx, built.commitAt(lowest), suite)
	if outage == nil || err != nil {
		return evidence.Finding{}, err
	}
	return m.weigh(ctx, built, lowest, outage.Failure)
}

// outlast waits for an outage to end. If it does not, the queue is blocked, or only the
// step whose own acceptance has met it.
func (m *merge) outlast(ctx context.Context, built stack, outage *evidence.Outage) (queue.Event, error) {
	block := outage.Block()
	var err error
	switch {
	case outage.Step == "" && built.base != m.run.Tip:
		// The target's new commits have never passed, and are the likelier cause.
		block.Reason = outage.Failure.Brief()
	case outage.Step == "" || !m.waitedInVain:
		// The other steps of the batch sit through one step's wait in vain, and no more.
		block, err = m.Checks.Outlast(ctx, outage)
	}
	switch {
	case !block.IsSet():
		m.outlastedOutage = true
		return queue.Unexplained{Block: evidence.Unsteady(outage.Failure)}, err
	case outage.Step == "" || block.Kind == queue.RedBase:
		return queue.Blocked{Block: block}, err
	}
	m.waitedInVain = true
	waiting := built.layers[built.indexOf(outage.Step)]
	waiting.refusal = sched.MergeRefusal{Block: block, Failure: outage.Failure}
	return queue.Blamed{IDs: []queue.ID{waiting.ID}}, err
}
