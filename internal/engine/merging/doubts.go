package merging

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/examine"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file raises the doubts that only a merged tree can show: undid, flaky and fewer-tests.

// releasedSuites returns the acceptances that do not bind a stack, and that its new work may have
// broken: those whose binding it ends, and those of the steps that it directly depends on.
func (m *merge) releasedSuites(built stack) []work.Suite {
	suspect := map[string]bool{}
	for _, l := range built.withMembers().newLayers() {
		for _, id := range l.step.After {
			suspect[id] = suspect[id] || l.changed && !l.Guest
		}
	}
	if len(suspect) == 0 {
		return nil
	}
	for _, s := range sched.Binding(m.completeSteps()) {
		suspect[s.ID] = true
	}
	steps := m.stepsIn(built)
	for _, s := range sched.Binding(steps) {
		delete(suspect, s.ID)
	}
	isNoSuspect := func(s sched.Step) bool { return !suspect[s.ID] || m.spared[s.ID] }
	return acceptances(slices.DeleteFunc(sched.Promised(steps), isNoSuspect))
}

// isReleased reports whether a suite is an acceptance that does not bind a stack.
func (m *merge) isReleased(built stack, suite work.Suite) bool {
	isOwner := func(s sched.Step) bool { return s.ID == suite.Step }
	return suite.Step != "" && !slices.ContainsFunc(sched.Binding(m.stepsIn(built)), isOwner)
}

// spare stops asking for a released acceptance that fails without the new work too, and
// reports whether it has. The check of the run's last tree will name it.
func (m *merge) spare(built stack, suite work.Suite) bool {
	passedOnBase := built.base == m.run.Tip && !m.isReleased(stack{}, suite)
	if passedOnBase || !m.isReleased(built, suite) {
		return false
	}
	m.spared[suite.Step] = true
	return true
}

// doubtUndoing doubts a layer that breaks a released acceptance, and names every other that it breaks.
func (m *merge) doubtUndoing(ctx context.Context, built stack, at int, proven *work.Failure) (queue.Event, error) {
	culprit := built.layers[at]
	culprit.refusal = sched.MergeRefusal{}
	found := &culprit.refusal.Findings
	add := func(failure *work.Failure) {
		steps := m.stepsIn(built)
		broken := steps[slices.Index(sched.IDs(steps), failure.Suite.Step)]
		found.Breaks = append(found.Breaks, broken.ID)
		found.Doubts = append(found.Doubts, sched.Doubt{Kind: sched.Undid, Text: fmt.Sprintf(
			"it breaks the acceptance of step %s (%s): %s", broken.ID, text.Line(broken.Title, 60), failure.Summary)})
	}
	add(proven)

	aside := m.inquiry.Aside()
	rest := m.releasedSuites(built.upTo(at))
	for failure := proven; failure != nil && !failure.Suite.Empty(); {
		rest = slices.DeleteFunc(rest, func(suite work.Suite) bool { return suite.Step == failure.Suite.Step })
		with, err := aside.Run(ctx, aside.InCleanRoom(culprit.commit, evidence.OnceAlone, rest...))
		if err != nil {
			return nil, err
		}
		if failure = with.Failure; failure == nil || with.SetupFailed() {
			break
		}
		without, err := aside.Run(ctx, aside.InCleanRoom(built.commitAt(at-1), evidence.OnceAlone, failure.Suite))
		if err != nil {
			return nil, err
		}
		if without.Failure == nil {
			add(failure)
		}
	}
	return queue.Blamed{IDs: []queue.ID{culprit.ID}}, nil
}

// findDoubts returns nil unless a stack that has passed holds steps that are newly in doubt.
func (m *merge) findDoubts(ctx context.Context, built stack) (queue.Event, error) {
	doubts, err := m.findLostTests(ctx, built)
	if err != nil {
		return nil, err
	}
	m.noteFlakes(built)
	var blamed queue.Blamed
	for _, l := range built.newLayers() {
		if l.flaky != nil && !l.step.Attempt.Findings.Has(sched.Flaky) {
			doubts[l.ID] = append(doubts[l.ID], *l.flaky)
		}
		if len(doubts[l.ID]) > 0 {
			l.refusal = sched.MergeRefusal{Findings: sched.Findings{Doubts: doubts[l.ID]}}
			blamed.IDs = append(blamed.IDs, l.ID)
		}
	}
	if len(blamed.IDs) == 0 {
		return nil, nil
	}
	return blamed, nil
}

// noteFlakes marks the entries that may have brought the flakes seen on a stack.
func (m *merge) noteFlakes(built stack) {
	for _, flake := range m.inquiry.Flakes() {
		at := slices.IndexFunc(built.layers, func(l layer) bool { return l.changed && l.commit == flake.Commit })
		fresh := built.upTo(at).newLayers()
		steps := make([]sched.Step, len(fresh))
		for i, l := range fresh {
			steps[i] = *l.step
		}
		for i, doubt := range m.Examiner.Flaky(flake, steps) {
			fresh[i].flaky = &doubt
		}
	}
}

// findLostTests compares the tests of the gate below and above the agents' work that has not met it alone.
func (m *merge) findLostTests(ctx context.Context, built stack) (map[queue.ID][]sched.Doubt, error) {
	doubts := map[queue.ID][]sched.Doubt{}
	isSuspect := func(l layer) bool {
		attempt := l.step.Attempt
		unexamined := attempt.GateLeftOut && !attempt.Findings.Has(sched.FewerTests)
		return l.isNew() && l.changed && l.step.IsAgentsWork() && unexamined
	}
	if !m.Examiner.HasReports || !slices.ContainsFunc(built.layers, isSuspect) {
		return doubts, nil
	}
	aside := m.inquiry.Aside()
	gateAt := func(ctx context.Context, at int) (evidence.Verdict, error) {
		return aside.Run(ctx, aside.InCleanRoom(built.commitAt(at), evidence.Once, m.gate(built)))
	}
	top := len(built.layers) - 1
	for below := -1; slices.ContainsFunc(built.layers[below+1:], isSuspect); {
		before, err := gateAt(ctx, below)
		if err != nil {
			return nil, err
		}
		lost := make([]sched.Doubt, len(built.layers))
		losesTests := func(ctx context.Context, at int) (found bool, _ error) {
			now, err := gateAt(ctx, at)
			lost[at], found = examine.FewerTests(before, now)
			return found && now.Failure == nil, err
		}
		if found, err := losesTests(ctx, top); !found || err != nil {
			return doubts, err
		}
		below, err = evidence.Search(ctx, below+1, top, m.request.FreeChecks, losesTests)
		if err != nil {
			return nil, err
		}
		if l := built.layers[below]; isSuspect(l) {
			doubts[l.ID] = append(doubts[l.ID], lost[below])
		}
	}
	return doubts, nil
}
