package sched

import "github.com/ralph-squad/ralph/internal/base/text"

// This file has steps wait while their checks fail for a cause outside the run.

// waitForChecks keeps a step in the check queue, at no attempt, until the run is
// resumed or endOutage is called.
func (r *Run) waitForChecks(s *node, e VerifyEnded) {
	s.parked = e.Blocked
	s.parkedByOutage = !e.TooSlow
	s.Reason = e.Blocked
	r.announce(s, LogWaiting, "waits: "+text.Line(e.Blocked, 400))
	r.enqueue(s)
}

// endOutage tries again all that waits for an outage. It is called when a step has
// passed its checks, which happens only so often.
func (r *Run) endOutage() {
	r.mergeQueue.mergeBlocked = ""
	for _, s := range r.checkQueue {
		if s.parkedByOutage {
			s.parked = ""
			s.parkedByOutage = false
		}
	}
}
