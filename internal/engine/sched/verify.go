package sched

import (
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// This file takes a step from the check queue to the merge queue.

func (r *Run) startVerify(s *node) {
	s.Attempt.GateLeftOut = r.willMergeAlone(s)
	j := r.beginJob(verifyJob, s)
	request := StartVerify{Job: j.id, Step: s.Step, Gate: r.gate(), Tip: r.progress.Tip}
	if s.IsAgentsWork() && len(s.After) > 0 {
		request.Complete = copies(r.where(isComplete))
	}
	r.emit(request)
}

// willMergeAlone reports whether a step will be merged by itself onto the commit
// that it started from. The gate would then run twice on one tree, so it is left
// to the clean room. Work that a reviewer or a person is to read passes the gate first.
func (r *Run) willMergeAlone(s *node) bool {
	if len(r.settings.Gate) == 0 || r.settings.GateNamesStep || r.settings.Reviewer != "" || r.asksForHold(s) {
		return false
	}
	if len(r.workerQueue) > 0 || s.Attempt.Base != r.progress.Tip {
		return false
	}
	return !r.some(func(other *node) bool { return other != s && other.Stage.Active() })
}

func (r *Run) onVerifyEnded(e VerifyEnded) {
	j := r.endJob(e.Job)
	if j == nil {
		return
	}
	s := j.steps[0]
	if s.Stage.leftItsJob() || e.Interrupted {
		return
	}
	s.Accepted = e.Accepted
	if e.Blocked != "" {
		r.waitForChecks(s, e.Blocked, e.TooSlow)
		r.enqueue(s)
		return
	}
	if e.Failure != nil {
		r.retryOrFail(s, e.Failure, usesAttempt)
		return
	}
	r.takeFindings(s, e.Findings)
	r.endOutage()
	s.Attempt.GateLeftOut = s.Attempt.GateLeftOut || e.GateLeftOut
	s.Reason = ""
	news := "has no check to pass"
	if e.Checks > 0 && !e.GateLeftOut {
		news = "passed " + text.Count(e.Checks, "check") + " by itself"
	} else if s.Attempt.GateLeftOut {
		news = "goes to the gate"
	}
	if r.settings.Reviewer == "" || len(s.Undoes) > 0 {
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
	case s.Stage.leftItsJob() || e.Interrupted:
	case e.ProviderError != nil:
		r.announce(s, LogWaiting, reviewer.onRefusal(r.now, e.ProviderError, r.settings.RateLimitWait))
		r.enqueue(s)
	case e.Failure != nil:
		reviewer.onServed(r.now)
		r.retryOrFail(s, e.Failure, usesAttempt)
	case e.Undecided != "":
		s.parked = fmt.Sprintf("the reviewer %s gave no verdict: %s", reviewer.Name, e.Undecided)
		r.announce(s, LogWaiting, s.parked)
		r.enqueue(s)
	default:
		reviewer.onServed(r.now)
		r.queueOrHold(s, "the reviewer "+reviewer.Name+" has no objection")
	}
}
