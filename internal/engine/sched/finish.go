package sched

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/queue"
)

// onFinish works out how the run has ended.
func (r *Run) onFinish(e Finish) {
	landed := r.progress.Tip == r.progress.TargetBase && len(r.progress.Red) == 0
	switch {
	case r.canceled && r.progress.Block.StopsMerging():
		r.progress.Block = queue.Block{}
	case r.hasOldChecks && !r.stopping:
		r.progress.Block = r.mergeQueue.standing
	case r.base.block.IsSet() && !r.canceled:
		r.progress.Block = r.base.block
	case !r.progress.Block.StopsMerging() && (landed || r.settings.NoLand):
		r.progress.Block = queue.Block{}
	}
	state := r.endState()
	if !r.stopping {
		r.explainStalledSteps()
		r.warnOfMovedTarget(e.Target)
	}
	r.stopping = true
	r.emit(EndRun{State: state, Progress: r.progress})
}

func (r *Run) endState() RunState {
	switch {
	case r.canceled:
		return RunCanceled
	case r.stopping:
		return RunInterrupted
	case r.some(r.failsRun):
		return RunFailed
	case r.some(isOpen) || r.progress.Block.IsSet():
		return RunWaiting
	}
	return RunFinished
}

// failsRun leaves out an undo that has been given up: it has changed nothing, and
// cannot be retried.
// Nor does a part count whose findings have been mended by others.
func (r *Run) failsRun(s *node) bool {
	isMended := s.Mends != nil && r.byID[s.Mends.Step].Stage.Complete()
	return s.Stage.GivenUp() && s.Kind() != UndoStep && !isMended && !s.Dropped || s.Broken != ""
}

// explainStalledSteps says of each step that is still in a queue what is in its way.
func (r *Run) explainStalledSteps() {
	stall := func(s *node, obstacle string) {
		if obstacle = cmp.Or(firstLine(r.base.block.Reason), obstacle); obstacle != "" {
			s.Stalled = true
			s.Reason = obstacle
			r.save(s)
		}
	}
	for _, s := range r.workerQueue {
		_, obstacle := r.agentFor(s)
		stall(s, obstacle)
	}
	for _, s := range slices.Concat(r.checkQueue, r.mergeQueue.parked) {
		stall(s, s.block.Reason)
	}
	if r.progress.Block.StopsMerging() {
		for _, s := range r.mergeQueue.steps {
			stall(s, r.progress.Block.Reason)
		}
	}
}

// warnOfMovedTarget reports a move of the target that no merge has looked at.
func (r *Run) warnOfMovedTarget(target string) {
	if r.settings.NoLand || r.settings.HasCaller || r.settings.OnlyCommand != "" || r.progress.Block.IsSet() {
		return
	}
	if target != "" && target != r.progress.TargetBase {
		r.warn(fmt.Sprintf("something else has moved %s from %s to %s, which this run has not verified",
			r.settings.Target, text.ShortCommit(r.progress.TargetBase), text.ShortCommit(target)))
	}
}
