package squad

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/orch/a2a"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// This file holds what the loop makes of the news from an attempt's job.

// set moves a step to a state in which no attempt is under way.
func (s *step) set(state store.State, outcome store.Outcome, reason string) {
	s.task.State, s.task.Outcome, s.task.Reason = state, outcome, reason
	s.task.Phase, s.task.Question, s.task.Ended = "", "", time.Time{}
	if state.Terminal() {
		s.task.Ended = time.Now()
	}
}

// lost reports whether the step has ended without being completed.
func (s *step) lost() bool { return s.is(store.Failed) || s.is(store.Canceled) }

func (s *step) leaveJob() {
	s.stop(nil)
	s.stop = nil
}

// submitted notes that a worker has ended by itself.
func (d *driver) submitted(s *step, sub submission, session provider.Session) error {
	if s.is(store.Canceled) {
		return nil
	}
	if agent := d.agents[s.notes.Provider]; agent != nil && sub.Error == "" {
		if agent.answered(); sub.Unpriced {
			if err := d.warnUncounted(agent); err != nil {
				return err
			}
		}
	}
	if len(s.neededBy) > 0 {
		d.justEnded[s] = time.Now()
	}
	s.task.Phase, s.notes.Submitted, s.notes.Session = store.PhaseSaving, &sub, session
	return d.record(s, "", "")
}

// saved notes an attempt's snapshot, and logs its evidence. The job waits.
func (d *driver) saved(s *step, a *attempt, patch string) error {
	s.task.Snapshot, s.task.Branch, s.task.Files = a.task.Snapshot, attemptBranch(s.task), a.task.Files
	s.notes.Slot, s.notes.Session = a.notes.Slot, a.notes.Session
	s.notes.Conflicted = union(s.notes.Conflicted, a.conflicts)
	a.notes.Conflicted = s.notes.Conflicted
	end := func(tx *store.Tx) error {
		return tx.EndAttempt(store.Attempt{Run: d.id, Task: s.ID, Number: s.task.Attempt,
			Snapshot: s.task.Snapshot, Branch: s.task.Branch, Ended: time.Now()})
	}
	if a.ended() || s.is(store.Canceled) {
		d.keepPartial(s)
		return d.record(s, "", "", end)
	}
	sub := a.notes.Submitted
	s.notes.GateLeft = d.mergesAlone(s)
	a.notes.GateLeft = s.notes.GateLeft
	if err := d.suspectWorker(s, a); err != nil {
		return err
	}
	if !sub.Spoilt {
		s.notes.Work, s.notes.Saved = work{Base: s.task.Base, Snapshot: s.task.Snapshot}, ""
	}
	s.task.Phase, s.notes.Submitted, s.notes.Ready = store.PhaseChecking, new(*sub), nil
	evidence := a2a.NewEvidenceMessage(a2a.RoleAgent, s.ID, d.id, a2a.Evidence{
		Ran: sub.Ran, ExitCode: sub.ExitCode, Output: sub.Output, Diff: d.runner.Mask(patch), FilesChanged: s.task.Files,
	})
	body, err := json.Marshal(evidence)
	if err != nil {
		return err
	}
	message := s.message(store.KindEvidence, "the worker ended, with "+text.Count(len(s.task.Files), "file")+" changed")
	message.ID, message.Body = evidence.ID, string(body)
	return d.record(s, "", "", end, func(tx *store.Tx) error { return tx.Log(message) })
}

// mergesAlone reports whether a step will be the only one on a tree that is its
// own. The gate would then run twice on that tree, so only the clean room runs it.
func (d *driver) mergesAlone(s *step) bool {
	if len(d.cfg.Gate) == 0 || d.cfg.Review != "" || len(d.pending) > 0 || s.task.Base != d.run.Tip {
		return false
	}
	if slices.ContainsFunc(d.steps, func(other *step) bool { return other != s && other.is(store.Working) }) {
		return false
	}
	return !check.NamesStep(d.cfg.Gate, d.repo.Top)
}

// keepPartial decides what becomes of work that was cut short. An agent that
// remembers it goes on from there. Any other worker starts again from the same
// input, which gives the same result as if nothing had happened.
func (d *driver) keepPartial(s *step) {
	if agent := d.agents[s.notes.Provider]; agent != nil && agent.Provider != nil && agent.Capabilities().Resume && s.Run == "" {
		s.notes.Work, s.notes.Saved = work{Base: s.task.Base, Snapshot: s.task.Snapshot}, ""
	} else if len(s.task.Files) > 0 {
		s.notes.Saved = s.task.Branch
	}
}

// suspectWorker notices a worker that has put its own commit on the target.
func (d *driver) suspectWorker(s *step, a *attempt) error {
	if a.head == "" {
		return nil
	}
	verified, err := d.repo.IsAncestor(a.head, d.run.Tip)
	if err != nil || verified {
		return err
	}
	target, err := d.repo.Branch(d.run.Target)
	if err != nil || target == "" {
		return err
	}
	onTarget, err := d.repo.IsAncestor(a.head, target)
	if err != nil || !onTarget {
		return err
	}
	a.notes.Submitted.Error = fmt.Sprintf("the worker moved %s itself", d.run.Target)
	d.queue.frozen = fmt.Sprintf("the worker of step %s moved %s from %s to %s, which nothing has verified: "+
		"look at that commit, and keep it or put the branch back", s.ID, d.run.Target, worktree.Short(d.run.Landed), worktree.Short(target))
	return d.say(store.KindWarning, "%s", d.queue.frozen)
}

// settle takes in the end of an attempt.
func (d *driver) settle(s *step, a *attempt) error {
	s.leaveJob()
	checks := func(tx *store.Tx) error { return tx.AddChecks(a.checks) }
	switch {
	case s.is(store.Canceled), a.interrupted && s.task.Phase != store.PhaseWorking:
		return nil
	case a.interrupted:
		return d.putBack(s, "it was interrupted")
	case a.refusal != nil:
		s.task.Attempts--
		return d.putBack(s, d.agents[s.notes.Provider].refused(a.refusal, d.cfg.RateLimitWait))
	case a.failure != nil && s.notes.Ready != nil:
		// The work that the step came with cannot be used as it is.
		s.notes.Work, s.notes.Ready = a.notes.Work, nil
		if len(a.conflicts) > 0 {
			return d.sendBackConflict(s, a.conflicts)
		}
		return d.sendBack(s, a.failure, a.free)
	case a.failure != nil:
		return d.sendBack(s, a.failure, a.free, checks)
	case s.notes.Submitted.Question != "":
		return d.ask(s, s.notes.Submitted.Question)
	}
	s.task.Phase, s.task.Reason = store.PhaseQueued, ""
	if d.cfg.Review != "" {
		s.task.Phase = store.PhaseReviewing
	}
	news := "has no check to pass"
	if s.notes.GateLeft {
		news = "goes to the gate"
	}
	if len(a.checks) > 0 {
		news = "passed " + text.Count(len(a.checks), "check") + " by itself"
	}
	return errors.Join(d.record(s, store.KindVerified, news, checks), d.place(s))
}

// putBack ends an attempt that was cut short through no fault of the step's.
func (d *driver) putBack(s *step, why string) error {
	s.set(store.Submitted, store.OutcomePending, why)
	return errors.Join(d.record(s, store.KindWaiting, why, s.explain), d.place(s))
}

func (s *step) explain(tx *store.Tx) error { return tx.ExplainAttempt(s.task) }

func (d *driver) ask(s *step, question string) error {
	if s.notes.Solo = true; d.cfg.OnQuestion == Decide {
		// A first question is forgiven; a worker that keeps asking runs out of attempts.
		free := len(s.notes.Answers) == 0
		s.notes.Answers = append(slices.Clip(s.notes.Answers), answer{question, "Decide it yourself: take the most reasonable option and record it."})
		return d.sendBack(s, &check.Failure{Summary: "it asked a question, and on_question is \"decide\"", Output: question}, free)
	}
	s.set(store.InputRequired, store.OutcomeWaiting, "it asks: "+question)
	s.task.Question, s.notes.Feedback = question, "You asked a question, and it has been answered."
	return d.record(s, store.KindQuestion, "asks: "+question, s.explain)
}

// sendBack returns a step to its worker with the reason, or gives it up when
// it has no attempt left. A free failure uses up none.
func (d *driver) sendBack(s *step, failure *check.Failure, free bool, also ...func(*store.Tx) error) error {
	reason := failure.Brief() + d.runner.Hint(failure.Output)
	if sub := s.notes.Submitted; sub != nil && len(sub.Denied) > 0 {
		reason += "\nThe agent was not allowed: " + text.List(sub.Denied, 3)
	}
	s.notes.Feedback, s.notes.Solo = failure.Full(), true
	if !free {
		s.notes.Failures++
		s.notes.Turn = slices.Index(s.providers(d.cfg), s.notes.Provider) + 1
	}
	also = append(also, s.explain)
	if s.notes.Failures < d.cfg.Attempts {
		s.set(store.Submitted, store.OutcomePending, reason)
		return errors.Join(d.record(s, store.KindRetry, "goes back: "+failure.Summary, also...), d.place(s))
	}
	s.set(store.Failed, store.OutcomeFailed, reason)
	return errors.Join(d.record(s, store.KindFailed, "failed: "+failure.Summary, also...), d.skipAfter(s))
}

// sendBackConflict returns a step whose work does not merge. Each conflict
// means that other work has landed, so there is an end to them without a count.
func (d *driver) sendBackConflict(s *step, files []string) error {
	rivals := d.where(func(other *step) bool {
		return other.is(store.Completed) && !other.given() && !slices.Contains(s.needs, other) && overlap(files, other.task.Files)
	})
	slices.SortStableFunc(rivals, func(a, b *step) int { return b.task.Ended.Compare(a.task.Ended) })
	with := d.run.Target
	if len(rivals) > 0 {
		with = text.List(idsOf(rivals), 3)
	}
	s.notes.Conflicted = union(s.notes.Conflicted, files)
	return d.sendBack(s, &check.Failure{Summary: fmt.Sprintf("it conflicts with %s in %s", with, text.List(files, 5))},
		s.Run != "" || d.cfg.Attempts > 1)
}

// skipAfter gives up all that waits for a lost step.
func (d *driver) skipAfter(lost *step) error {
	for _, s := range lost.neededBy {
		if !s.task.State.Terminal() {
			if err := d.skip(s, lost); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *driver) skip(s, lost *step) error {
	reason := fmt.Sprintf("it depends on %s, which failed", lost.ID)
	if lost.task.Outcome == store.OutcomeSkipped && strings.HasPrefix(lost.task.Reason, "it depends") {
		reason = lost.task.Reason
	} else if lost.is(store.Canceled) {
		reason = fmt.Sprintf("it depends on %s, which was canceled", lost.ID)
	}
	s.set(store.Canceled, store.OutcomeSkipped, reason)
	return errors.Join(d.record(s, store.KindSkipped, "skipped: "+reason), d.skipAfter(s))
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
