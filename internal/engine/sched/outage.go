package sched

import (
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file has steps wait while their checks fail for a cause outside the run.

// waitForChecks parks a step, at no attempt, until the run is resumed or endOutage
// is called.
func (r *Run) waitForChecks(s *node, block queue.Block) {
	if block.Kind == queue.RedBase {
		r.blockBase(block)
		return
	}
	s.block = block
	r.anyBlocked = true
	s.Reason = block.Reason
	r.announce(s, LogWaiting, "waits: "+text.Line(block.Reason, 400))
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
	s.block = queue.Block{Kind: queue.Outage, Reason: why + "\nMend the cause, and go on with `ralph squad resume`."}
	r.anyBlocked = true
}

// endOutage tries again all that waits for an outage. It is called when a step has
// passed its checks, which happens only so often.
func (r *Run) endOutage() {
	if r.progress.Block.MayLift() {
		r.progress.Block = queue.Block{}
	}
	if !r.anyBlocked {
		return
	}
	r.anyBlocked = false
	for _, s := range slices.Concat(r.checkQueue, r.workerQueue, r.mergeQueue.parked) {
		if !s.block.MayLift() {
			continue
		}
		s.block = queue.Block{}
		if s.Stage == Queued {
			r.mergeQueue.parked = without(r.mergeQueue.parked, s)
			r.enqueue(s)
		}
	}
}
