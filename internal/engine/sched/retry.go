package sched

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file holds the ways in which an attempt ends without completing its step.

// failureCost says how many of Settings.MaxFailures a failure uses up.
type failureCost int

const (
	usesNoAttempt failureCost = iota
	usesAttempt
	usesAllAttempts
)

// refuseWork sends back work that has been judged. A worker that has handed back the tree
// that was refused last time is not called again.
func (r *Run) refuseWork(s *node, failure *work.Failure) {
	if s.beganFromRefusedWork() {
		r.loseWithWorkBelow(s, failure)
		return
	}
	told := *failure
	if exit := s.Attempt.Exit; exit != nil && len(exit.LeftOut) > 0 && !failure.Suite.Empty() {
		told.Summary += "; ignored files are not part of the work: " + text.List(exit.LeftOut, 3)
		told.Advice = "Checks run on what git commits, so they do not see files that git ignores."
	}
	if s.Attempt.Tree == "" || !s.IsAgentsWork() && (s.Kind() != CommandStep || s.IsPersonsWork()) {
		r.retryOrFail(s, &told, usesAttempt)
		return
	}
	cost := usesAttempt
	if len(failure.Findings) > 0 {
		cost = s.takeFindingsLeft(failure.Findings)
	}
	if s.Attempt.Tree == s.Next.RefusedTree {
		cost = usesAttempt
		told.Summary += "; its worker has handed back the same work again"
		s.Next.SpentProviders = append(slices.Clone(s.Next.SpentProviders), s.Attempt.Provider)
		if s.Kind() == CommandStep || len(r.providersLeft(s)) == 0 {
			cost = usesAllAttempts
		}
	}
	s.Next.RefusedTree = s.Attempt.Tree
	r.retryOrFail(s, &told, cost)
}

// failElsewhere gives up a step at once, since its worker may not change the files in which it fails.
func (r *Run) failElsewhere(s *node, failure *work.Failure, files []string) {
	if s.beganFromRefusedWork() {
		r.loseWithWorkBelow(s, failure)
		return
	}
	told := *failure
	told.Summary = "it breaks only files outside its paths (" + text.List(files, 3) + "): " + failure.Summary
	told.Hint = "If other steps are to change those, mark their heading [together] or pass --together. " +
		"Or widen the step's `paths`."
	r.retryOrFail(s, &told, usesAllAttempts)
}

// providersLeft returns the agents that may still be called for a step.
func (r *Run) providersLeft(s *node) []string {
	isSpent := func(name string) bool { return slices.Contains(s.Next.SpentProviders, name) }
	return slices.DeleteFunc(slices.Clone(s.Providers(r.settings.Providers)), isSpent)
}

// forgetRefusedWork lets every worker try again, since a person has had a say.
func (s *node) forgetRefusedWork() {
	s.Next.RefusedTree = ""
	s.Next.SpentProviders = nil
}

// retryOrFail returns a step to a worker with the reason, or gives it up when it
// has no attempt left.
func (r *Run) retryOrFail(s *node, failure *work.Failure, cost failureCost) {
	switch {
	case s.Folder != "":
		r.returnToPerson(s, failure)
		return
	case s.Kind() == UndoStep:
		r.failUndo(s, failure)
		return
	case s.Kind() == WholeStep:
		cost = r.costToWhole(s, cost)
	}
	s.Reason = failure.Brief()
	if exit := s.Attempt.Exit; exit != nil && len(exit.Denied) > 0 {
		s.Reason += "\nThe agent was not allowed: " + text.List(exit.Denied, 3)
	}
	if s.Whole && !r.mayUseAgent(s) {
		s.Reason += "\nThe run has no agent to repair the section: name one with `retry --provider`."
	}
	s.Next.Feedback = failure.Full()
	s.Next.SkipFanout = true
	s.Next.FailedGate = s.Next.FailedGate || failure.Suite.IsGate
	if cost != usesNoAttempt {
		s.Failures++
		s.Next.ProviderIndex = slices.Index(r.providersLeft(s), s.Attempt.Provider) + 1
	}
	r.emit(ExplainAttempt{Step: s.Step})
	if s.Failures < r.settings.MaxFailures && cost != usesAllAttempts {
		r.move(s, Pending)
		r.announce(s, LogRetry, "goes back: "+failure.Summary)
		r.enqueue(s)
		return
	}
	r.move(s, Failed)
	if r.settings.HasCaller {
		s.Reason += "\nBring the target in with `git merge " + text.Quote(r.settings.Target) +
			"`, mend this, commit, and call again."
	}
	r.announce(s, LogFailed, "failed: "+failure.Summary)
	r.skipDependents(s)
}

// putBack ends an attempt that was cut short through no fault of the step's.
func (r *Run) putBack(s *node, why string) {
	r.move(s, Pending)
	s.Reason = why
	r.emit(ExplainAttempt{Step: s.Step})
	r.announce(s, LogWaiting, why)
	r.enqueue(s)
}

// onConflict sends back a step whose work does not merge. It may be given rivals from other runs.
func (r *Run) onConflict(s *node, files, ids []string) {
	rivals := r.where(func(other *node) bool {
		isBelow := other.Stage.Complete() || other.HandedIn && other.whole == s.whole
		sibling := isBelow && !other.DoneBefore() && !other.Whole && !slices.Contains(s.After, other.ID)
		return sibling && overlap(files, other.Attempt.Files)
	})
	slices.SortStableFunc(rivals, func(a, b *node) int { return cmp.Compare(b.Place, a.Place) })
	for _, rival := range rivals {
		ids = append(ids, rival.ID)
	}
	with := r.settings.Target
	if len(ids) > 0 {
		with = text.List(text.Distinct(ids), 3)
	}
	s.Next.Conflicted = union(s.Next.Conflicted, files)
	r.onLostRace(s, &work.Failure{Summary: fmt.Sprintf("it conflicts with %s in %s", with, text.List(files, 5))})
}

func (r *Run) onQuestion(s *node, question string) {
	s.Next.SkipFanout = true
	if r.settings.DecideQuestions {
		// A first question is forgiven; a worker that keeps asking runs out of attempts.
		cost := usesNoAttempt
		if len(s.Next.Answers) > 0 {
			cost = usesAttempt
		}
		s.addAnswer(question, "Decide it yourself: take the most reasonable option and record it.")
		failure := &work.Failure{Summary: `it asked a question, and on_question is "decide"`, Output: question}
		r.retryOrFail(s, failure, cost)
		return
	}
	r.move(s, NeedsAnswer)
	s.Question = question
	s.Reason = "it asks: " + question
	s.Next.Feedback = "You asked a question, and it has been answered."
	r.emit(ExplainAttempt{Step: s.Step})
	r.announce(s, LogQuestion, "asks: "+question)
}

func (s *node) addAnswer(question, answer string) {
	s.Next.Answers = append(slices.Clone(s.Next.Answers), Answer{Question: question, Answer: answer})
}

// skipDependents gives up all that waits for a step that has been given up.
func (r *Run) skipDependents(s *node) {
	for _, dependent := range s.neededBy {
		if isOpen(dependent) {
			r.skip(dependent, s)
		}
	}
}

// skip gives up a step for a need that has been given up. Its reason names the
// first cause, not the steps between.
func (r *Run) skip(s, need *node) {
	r.move(s, Skipped)
	switch {
	case need.SkippedFor != "":
		s.SkippedFor = need.SkippedFor
		s.Reason = need.Reason
	case need.Stage == Failed:
		s.SkippedFor = need.ID
		s.Reason = fmt.Sprintf("it depends on %s, which failed", need.ID)
	default:
		s.SkippedFor = need.ID
		s.Reason = fmt.Sprintf("it depends on %s, which was canceled", need.ID)
	}
	if s.HandedIn {
		s.Reason = "its work is kept, but cannot land without step " + s.SkippedFor
	}
	r.announce(s, LogSkipped, "skipped: "+s.Reason)
	r.skipDependents(s)
}
