package merging

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file has the top of a stack checked in the clean room.

// check gives the latest stack its verdict. If it passes, and is the run's own, its steps are complete.
func (m *merge) check(ctx context.Context, asked queue.Check) (queue.Event, error) {
	built := m.stack
	if len(built.layers) == 0 && built.top() == m.run.Tip {
		return m.passed(), nil
	}
	if fresh := built.newLayers(); len(fresh) == 1 && !fresh[0].Guest {
		m.inquiry.SetLoneStep(built.top(), fresh[0].step.ID)
	}
	if event, err := m.findSecrets(ctx, built); event != nil || err != nil {
		return event, err
	}
	if blamed := m.findProtected(built); len(blamed.IDs) > 0 {
		return blamed, nil
	}
	suites := m.suites(built, asked.EndsRun)
	if len(suites) > 0 {
		event, err := m.whileKept(built, func() (queue.Event, error) { return m.screen(ctx, built, suites) })
		if event != nil || err != nil {
			return event, err
		}
	}
	if asked.MayLand {
		if moved, err := m.hasMoved(ctx, asked.Target); moved || err != nil {
			return queue.Moved{}, err
		}
	}
	if err := m.storeGateAsEvidence(built, suites); err != nil || asked.Shared {
		return m.passed(), err
	}
	if err := m.storeReportsAsEvidence(built); err != nil {
		return nil, err
	}
	if err := m.mending(built).Count(ctx, m.request.Job, m.emit); err != nil {
		return nil, err
	}
	err := m.completeStack(ctx, asked.Target, built, suites)
	return m.passed(), err
}

func (m *merge) passed() queue.Passed {
	passed := queue.Passed{Red: m.run.Red, AfterOutage: m.outlastedOutage}
	m.outlastedOutage = false
	return passed
}

// screen runs what must pass on a stack, and then what should. It returns nil if
// nothing keeps the stack from being completed.
func (m *merge) screen(ctx context.Context, built stack, binding []work.Suite) (queue.Event, error) {
	if err := m.announceCheck(built); err != nil {
		return nil, err
	}
	for {
		suites := slices.Concat(binding, m.releasedSuites(built), m.mending(built).Suites())
		verdict, err := m.inquiry.Run(ctx, m.inquiry.InCleanRoom(built.top(), evidence.AllButLast, suites...))
		if err != nil {
			return nil, err
		}
		if verdict.Failure == nil {
			if event, err := m.judgeFindings(ctx, built); event != nil || err != nil {
				return event, err
			}
			return m.findDoubts(ctx, built)
		}
		event, err := m.findCause(ctx, built, verdict.Failure)
		m.noteFlakes(built)
		if event != nil || err != nil {
			return event, err
		}
	}
}

// gate returns the whole gate, as a stack must pass it.
func (m *merge) gate(built stack) work.Suite {
	return work.Suite{
		Purpose:  work.Purpose{Base: built.base},
		IsGate:   true,
		Commands: m.Config.WholeGate(),
		Excused:  m.stillRed(built),
	}
}

func isGate(suite work.Suite) bool { return suite.IsGate }

// suites returns all that the top of a stack must pass: the gate, and then each
// acceptance that binds, the stack's own first. A slow gate goes last instead.
func (m *merge) suites(built stack, endsRun bool) []work.Suite {
	suites := acceptances(sched.Binding(m.stepsIn(built)))
	if !m.needsGate(built, endsRun) {
		return suites
	}
	gate := m.gate(built)
	// A gate that was red on the base must be green once the last work is in.
	if endsRun && len(built.newLayers()) > 0 {
		gate.Excused = nil
	}
	if len(m.Config.MergeGate) > 0 {
		return append(suites, gate)
	}
	return slices.Insert(suites, 0, gate)
}

// needsGate reports false for a stack that holds only what the target has already: merged
// branches, and steps of earlier runs. Nothing would land, and nothing new is called verified.
func (m *merge) needsGate(built stack, endsRun bool) bool {
	bringsWork := func(l layer) bool {
		foundNothing := l.step.Kind() == sched.FixStep && l.step.Count.Round == 0
		return l.changed || l.isNew() && l.step.Kind() != sched.BranchStep && !foundNothing
	}
	isBuiltOn := !endsRun || len(m.complete) > 0
	return slices.ContainsFunc(built.layers, bringsWork) || built.top() != m.run.Tip && isBuiltOn
}

func acceptances(steps []sched.Step) []work.Suite {
	var suites []work.Suite
	for i := range steps {
		if suite := steps[i].Acceptance(); !suite.Empty() {
			suites = append(suites, suite)
		}
	}
	return suites
}

// stepsIn returns the run's steps that would be complete with a stack, the stack's own first.
func (m *merge) stepsIn(built stack) []sched.Step {
	var steps []sched.Step
	inStack := map[*sched.Step]bool{}
	for _, l := range built.withMembers().layers {
		if !l.Guest {
			inStack[l.step] = true
			steps = append(steps, l.step.With(m.completion(l)))
		}
	}
	for _, s := range m.complete {
		if !inStack[s] {
			steps = append(steps, *s)
		}
	}
	return steps
}

func (m *merge) completeSteps() []sched.Step { return m.stepsIn(stack{}) }

func (m *merge) announceCheck(built stack) error {
	withWork := map[string]int{}
	all := 0
	for _, l := range built.withMembers().layers {
		if !l.step.DoneBefore() {
			withWork[l.Run]++
			all++
		}
	}
	for run, own := range withWork {
		news := fmt.Sprintf("checking %s merged, as %s", text.Count(own, "step"), text.ShortCommit(built.top()))
		if all > own {
			news += fmt.Sprintf(", with %d of other runs", all-own)
		}
		if run != m.run.ID {
			news += ": run " + m.run.ID + " lends its environment, and has the log"
		}
		if err := stored.Log(m.DB, run, store.KindMerge, news); err != nil {
			return err
		}
	}
	return m.Machine.AppendLog(store.MergeLogName, "checking "+built.top())
}
