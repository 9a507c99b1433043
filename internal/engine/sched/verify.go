package sched

import (
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/queue"
)

// This file takes a step from the check queue to the merge queue.

func (r *Run) startVerify(s *node) {
	s.Attempt.GateLeftOut = !r.meetsGateFirst(s)
	j := r.beginJob(verifyJob, s)
	r.emit(StartVerify{Job: j.id, Step: s.Step, Gate: r.gate(), Tip: r.progress.Tip})
}

// meetsGateFirst reports whether a step runs the gate by itself, before it joins a batch.
// Work does if somebody will read it or its verdict, and if it has failed the gate before.
func (r *Run) meetsGateFirst(s *node) bool {
	if s.whole != nil || s.Kind() == BranchStep && len(s.Attempt.Files) == 0 {
		return false
	}
	isRead := r.settings.Reviewer != "" || r.asksForHold(s) && !s.IsPersonsWork()
	isReportedOn := s.Kind() == BranchStep && r.settings.NoLand
	return isRead || isReportedOn || s.Next.FailedGate || r.settings.GateNamesStep
}

func (r *Run) onVerifyEnded(e VerifyEnded) {
	j := r.endJob(e.Job)
	if j == nil {
		return
	}
	s := j.steps[0]
	if s.Stage.leftItsJob() {
		return
	}
	if e.Interrupted {
		r.enqueue(s)
		return
	}
	s.Accepted = e.Accepted
	if e.Block.IsSet() {
		r.waitForChecks(s, e.Block)
		r.enqueue(s)
		return
	}
	if e.HasSecret {
		s.Next.ToldOfSecret = true
		r.retryOrFail(s, e.Failure, usesNoAttempt)
		return
	}
	if len(e.Elsewhere) > 0 {
		r.failElsewhere(s, e.Failure, e.Elsewhere)
		return
	}
	if e.Failure != nil {
		r.refuseWork(s, e.Failure)
		return
	}
	r.takeFindings(s, e.Findings)
	r.endOutage()
	s.Attempt.GateLeftOut = e.GateLeftOut
	s.Reason = ""
	news := "has no check to pass"
	if e.Checks > 0 {
		news = "passed " + text.Count(e.Checks, "check") + " by itself"
	} else if s.Kind() == FixStep {
		news = "has no findings left"
	} else if s.whole != nil {
		news = "goes to its section"
	} else if len(r.settings.Gate) > 0 || r.settings.HasMergeGate {
		news = "goes to the gate"
	} else if s.Mends != nil {
		news = "goes to be checked for findings"
	}
	// The members of a section have been reviewed one by one.
	if r.settings.Reviewer == "" || s.Kind() == UndoStep || s.IsUnrepairedWhole() {
		r.queueOrHold(s, news)
		return
	}
	r.move(s, Reviewing)
	r.announce(s, LogVerified, news)
	r.enqueue(s)
}

func (r *Run) startReview(s *node, reviewer *providerState) {
	r.workerQueue = without(r.workerQueue, s)
	j := r.beginJob(reviewJob, s)
	r.emit(StartReview{Job: j.id, Step: s.Step, Reviewer: reviewer.Name, Gate: r.gate()})
}

// onReviewEnded takes in a verdict. A reviewer can refuse work, but its approval
// completes nothing.
func (r *Run) onReviewEnded(e ReviewEnded) {
	j := r.endJob(e.Job)
	if j == nil {
		return
	}
	s := j.steps[0]
	reviewer := r.providers[r.settings.Reviewer]
	switch {
	case s.Stage.leftItsJob():
	case e.Interrupted:
		r.enqueue(s)
	case e.ProviderError != nil:
		r.announce(s, LogWaiting, reviewer.onRefusal(r.now, e.ProviderError, r.settings.RateLimitWait))
		r.enqueue(s)
	case e.Failure != nil:
		reviewer.onServed(r.now)
		r.refuseWork(s, e.Failure)
	case e.Undecided != "":
		reason := fmt.Sprintf("the reviewer %s gave no verdict: %s", reviewer.Name, e.Undecided)
		s.block = queue.Block{Kind: queue.NoVerdict, Reason: reason}
		r.announce(s, LogWaiting, reason)
		r.enqueue(s)
	default:
		reviewer.onServed(r.now)
		r.queueOrHold(s, "the reviewer "+reviewer.Name+" has no objection")
	}
}
