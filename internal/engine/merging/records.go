package merging

import (
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file gives each step the checks that have decided it, wherever they ran.

// storeChecks stores what has run since the last call. A failure is the run's until a step is blamed for it.
func (m *merge) storeChecks() error {
	checks := m.inquiry.TakeResults()
	if len(checks) == 0 {
		return nil
	}
	for i, check := range checks {
		if !check.Passed() {
			checks[i].Task = ""
			checks[i].Attempt = 0
		}
	}
	if err := m.DB.Write(func(tx *store.Tx) error { return tx.AddChecks(checks) }); err != nil {
		return err
	}
	if warning := m.inquiry.EditWarning(); warning != "" {
		return m.log(store.KindWarning, "%s", warning)
	}
	return nil
}

// storeGateAsEvidence adds the gate that a stack has passed to the checks of its new steps, and of its guests' runs.
func (m *merge) storeGateAsEvidence(built stack, suites []work.Suite) error {
	at := slices.IndexFunc(suites, isGate)
	if at < 0 || suites[at].Empty() {
		return nil
	}
	verdict, _, err := m.Checks.Recall(m.inquiry.InCleanRoom(built.top(), evidence.Once, suites[at]))
	if err != nil {
		return err
	}
	var checks []store.Check
	add := func(run string, step work.Purpose, withOutput bool) {
		for _, result := range verdict.Commands {
			check := evidence.Row(run, step, store.StageMerge, built.top(), result)
			if !withOutput {
				check.Output = ""
			}
			checks = append(checks, check)
		}
	}
	fresh := built.newLayers()
	told := map[string]bool{m.run.ID: true}
	for _, l := range built.withMembers().newLayers() {
		add(l.Run, l.step.Purpose(), len(fresh) == 1 && !l.step.HandedIn)
		if !told[l.Run] {
			told[l.Run] = true
			add(l.Run, work.Purpose{}, true)
		}
	}
	return m.DB.Write(func(tx *store.Tx) error { return tx.AddChecks(checks) })
}

// refuse tells an entry's run why it is out of the queue.
func (m *merge) refuse(e *entry) error {
	if e.Guest {
		return m.refuseGuest(e)
	}
	m.ended.Refused[e.step.ID] = e.refusal
	if err := m.DB.Write(func(tx *store.Tx) error { return tx.RemoveEntry(e.row) }); err != nil {
		return err
	}
	failure := e.refusal.Failure
	if failure == nil {
		return nil
	}
	told := strings.TrimSpace(failure.Summary + "\n" + failure.Excerpt())
	if err := m.Machine.AppendLog(stored.AttemptLog(*e.step), "in the clean room, "+told); err != nil {
		return err
	}
	if failure.Commit == "" {
		return nil
	}
	check := evidence.FailureRow(m.run.ID, e.step.Purpose(), store.StageMerge, failure)
	return m.DB.Write(func(tx *store.Tx) error { return tx.AddChecks([]store.Check{check}) })
}
