package mergequeue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/orch"
	"github.com/ralph-squad/ralph/store"
)

// verifyAndComplete offers a stack to the orchestrator. If it passes, its steps
// are complete, and its top is the run's tip.
func (m *merge) verifyAndComplete(
	ctx context.Context, target string, built stack, endsRun bool,
) (*work.Failure, error) {
	if len(built.layers) == 0 && built.top() == m.run.Tip {
		return nil, nil
	}
	tree := check.MergedTree{Run: m.run, StillCurrent: func() error { return m.checkTargetIsAt(target) }}
	tree.Run.Landed = target
	tree.Run.Tip = built.top()

	now := time.Now()
	completions := make([]sched.Completion, len(built.layers))
	completed := make([]sched.Step, len(built.layers))
	for i, l := range built.layers {
		completions[i] = m.completion(l, now)
		completed[i] = l.step.With(completions[i])
		entry := check.Entry{Task: stored.Task(m.run.ID, completed[i]), News: news(l, completions[i])}
		tree.Entries = append(tree.Entries, entry)
	}
	tree.Suites = m.suites(built, completed, endsRun)

	if fresh := slices.DeleteFunc(slices.Clone(built.layers), layer.isOld); len(fresh) == 1 {
		m.cleanRoom.LoneSteps[built.top()] = fresh[0].step.ID
	}
	if err := m.announceCheck(built); err != nil {
		return nil, err
	}
	run, failure, err := orch.VerifyAndComplete(ctx, m.DB, m.cleanRoom, tree)
	if failure != nil || err != nil {
		return failure, err
	}

	previousTip := m.run.Tip
	m.run = run
	for i, l := range built.layers {
		if !l.step.Stage.Complete() {
			m.complete = append(m.complete, l.step)
		}
		*l.step = completed[i]
	}
	m.emit(sched.StepsCompleted{Job: m.request.Job, Progress: stored.Progress(run), Steps: completions})
	if run.Tip == previousTip {
		return nil, nil
	}
	return nil, errors.Join(m.MoveRunBranch(run, previousTip), m.cleanRoom.KeepPass(run.Tip, m.gate(built)))
}

// gate returns the whole gate, as a stack must pass it.
func (m *merge) gate(built stack) work.Suite {
	return work.Suite{
		Purpose:  work.Purpose{Base: built.base},
		IsGate:   true,
		Commands: slices.Concat(m.Gate, m.MergeGate),
		Excused:  m.stillRed(built),
	}
}

// suites returns all that the top of a stack must pass: the gate, and then each
// acceptance that binds, the stack's own first. A slow gate goes last instead.
func (m *merge) suites(built stack, completed []sched.Step, endsRun bool) []work.Suite {
	gate := m.gate(built)
	// A gate that was red on the base must be green once the last work is in.
	if endsRun && slices.ContainsFunc(built.layers, layer.isNew) {
		gate.Excused = nil
	}
	inStack := map[string]bool{}
	for _, s := range completed {
		inStack[s.ID] = true
	}
	all := slices.Clone(completed)
	for _, s := range m.complete {
		if !inStack[s.ID] {
			all = append(all, *s)
		}
	}
	var suites []work.Suite
	for _, s := range Binding(all) {
		suites = append(suites, s.Acceptance())
	}
	if len(m.MergeGate) > 0 {
		return append(suites, gate)
	}
	return slices.Insert(suites, 0, gate)
}

func (m *merge) announceCheck(built stack) error {
	withWork := 0
	for _, l := range built.layers {
		if !l.step.DoneBefore() {
			withWork++
		}
	}
	if withWork > 0 {
		steps := text.Count(withWork, "step")
		err := m.log(store.KindMerge, "checking %s merged, as %s", steps, text.ShortCommit(built.top()))
		if err != nil {
			return err
		}
	}
	return m.Machine.AppendLog(store.MergeLogName, "checking "+built.top())
}

// completion says how a layer's step is to be completed if its stack passes.
func (m *merge) completion(l layer, now time.Time) sched.Completion {
	s := l.step
	gate := slices.Concat(m.Gate, m.MergeGate)
	c := sched.Completion{Step: s.ID, Stage: sched.Unchanged, Verified: !sched.Judged(s.Step, gate), Ended: now}
	if s.Attempt.Findings.Has(sched.NoChange) {
		c.Verified = false
	}
	if s.Stage.Complete() {
		c.Ended = s.Ended
	}
	switch {
	case s.Done:
		c.Verified = false
		c.Reason = "it is ticked in the plan"
	case s.Earlier != nil:
		c.Commit = cmp.Or(s.Earlier.Copy, s.Earlier.Commit)
		c.Verified = s.Earlier.Verified
		c.Reason = doneEarlier(s.Earlier)
		if c.Commit != "" && s.Earlier.Copy == "" {
			c.Stage = sched.Landed
		}
	case l.changed:
		c.Stage = sched.Merged
		c.Commit = l.commit
	}
	return c
}

func doneEarlier(earlier *sched.EarlierLanding) string {
	reason := "it was done in run " + earlier.Run
	switch {
	case earlier.RevertedBy != "":
		return reason + ", and reverted by " + text.ShortCommit(earlier.RevertedBy)
	case earlier.Copy != "":
		return reason + ", and is now in " + text.ShortCommit(earlier.Copy)
	}
	return reason
}

// news returns the text of the event that tells of a layer's completion.
func news(l layer, c sched.Completion) string {
	how := "complete (verified)"
	if !c.Verified {
		how = "complete (judged, not verified)"
	}
	switch {
	case !l.isNew():
		return ""
	case !l.changed:
		return how + ", with no change"
	}
	return how + " as " + text.ShortCommit(c.Commit) + ", " + text.Count(len(l.step.Attempt.Files), "file")
}
