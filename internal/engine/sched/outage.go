package sched

import (
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file has steps wait while their checks fail for a cause outside the run.

// waitForChecks parks a step, at no attempt, until the run is resumed or endOutage
// is called.
func (r *Run) waitForChecks(s *node, why string, tooSlow bool) {
	s.parked = why
	s.parkedByOutage = !tooSlow
	s.Reason = why
	r.announce(s, LogWaiting, "waits: "+text.Line(why, 400))
}

// onSetupFailed puts back a step whose worktree could not be set up. That worktree
// held nothing of the step's, so it uses no attempt.
func (r *Run) onSetupFailed(s *node, failure *work.Failure) {
	if r.setupFailingSince.IsZero() {
		r.setupFailingSince = r.now
	}
	lasted := r.now.Sub(r.setupFailingSince)
	why := "no step is to blame, since before any work, " + failure.Brief()
	s.Attempts--
	r.putBack(s, why)
	if lasted < r.settings.OutageWait {
		s.notBefore = r.now.Add(max(time.Second, lasted/2))
		return
	}
	s.parked = why + "\nMend the cause, and go on with `ralph squad resume`."
	s.parkedByOutage = true
}

// endOutage tries again all that waits for an outage. It is called when a step has
// passed its checks, which happens only so often.
func (r *Run) endOutage() {
	r.mergeQueue.mergeBlocked = ""
	for _, s := range slices.Concat(r.checkQueue, r.workerQueue, r.mergeQueue.parked) {
		if !s.parkedByOutage {
			continue
		}
		s.parked = ""
		s.parkedByOutage = false
		if s.Stage == Queued {
			r.mergeQueue.parked = without(r.mergeQueue.parked, s)
			r.mergeQueue.add(s, r.now)
		}
	}
}
