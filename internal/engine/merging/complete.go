package merging

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/orch"
)

// This file offers a stack that has passed to the orchestrator.

// completeStack completes the run's steps in a stack, and makes its top the run's tip. The
// orchestrator asks for the suites again, and finds their passes in the ledger.
func (m *merge) completeStack(ctx context.Context, target string, built stack, suites []work.Suite) error {
	built = built.withMembers()
	tree := orch.MergedTree{Run: m.run, Suites: suites}
	tree.Run.Landed = target
	tree.Run.Tip = built.top()
	completions, err := m.completions(built, suites)
	if err != nil {
		return err
	}
	for i, l := range built.layers {
		task := stored.Task(m.run.ID, l.step.With(completions[i]))
		tree.Entries = append(tree.Entries, orch.Entry{Task: task, News: news(l, completions[i])})
	}
	run, failure, err := orch.VerifyAndComplete(ctx, m.DB, m.inquiry, tree)
	if err != nil {
		return err
	}
	if failure != nil {
		return fmt.Errorf("%s has passed, and then %w", text.ShortCommit(built.top()), failure)
	}

	previousTip := m.run.Tip
	m.run = run
	if slices.ContainsFunc(suites, isGate) {
		m.gatedTip = run.Tip
	}
	for i, l := range built.layers {
		if !l.step.Stage.Complete() {
			m.complete = append(m.complete, l.step)
		}
		*l.step = l.step.With(completions[i])
	}
	m.emit(sched.StepsCompleted{Job: m.request.Job, Progress: stored.Progress(run), Steps: completions})
	if run.Tip == previousTip {
		return nil
	}
	return m.MoveRunBranch(run, previousTip)
}

// completions says how each layer's step is completed by a pass of some suites.
func (m *merge) completions(built stack, suites []work.Suite) ([]sched.Completion, error) {
	gated := slices.ContainsFunc(suites, isGate)
	if !gated {
		var err error
		gated, err = m.Checks.History.HasPass(built.top())
		if err != nil {
			return nil, err
		}
	}
	place := 0
	for _, s := range m.complete {
		place = max(place, s.Place)
	}
	now := time.Now()
	completions := make([]sched.Completion, len(built.layers))
	for i, l := range built.layers {
		c := m.completion(l)
		c.Place = place + 1 + i
		if !l.step.Stage.Complete() {
			c.Ended = now
		}
		if l.isNew() && !gated && l.step.Acceptance().Empty() {
			c.Verified = false
			c.Reason = m.run.Target + " holds it already, so nothing was checked"
		}
		completions[i] = c
	}
	return completions, nil
}

// completion says what becomes of a layer's step if its stack passes.
func (m *merge) completion(l layer) sched.Completion {
	s := l.step
	c := sched.Completion{Step: s.ID, Stage: sched.Unchanged, Ended: s.Ended}
	c.Verified = m.isVerified(s)
	if s.Whole {
		c.Verified = !slices.ContainsFunc(l.members, func(member *sched.Step) bool { return !m.isVerified(member) })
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

// isVerified reports whether checks speak for a step, and not only its worker.
func (m *merge) isVerified(s *sched.Step) bool {
	return !m.Config.Judges(s.Step) && !s.Attempt.Findings.Has(sched.NoChange)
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
