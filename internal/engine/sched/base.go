package sched

import "github.com/ralph-squad/ralph/internal/engine/queue"

// This file has the base checked, so that a red one costs one round of agents at most.

// BaseCheck says when the gate runs on the commit that the run starts from.
type BaseCheck int

// The times at which the base is checked.
const (
	// BaseIsSound means that it has passed already.
	BaseIsSound BaseCheck = iota
	// BaseAsControl checks it only if no worker can start on it.
	BaseAsControl
	// BaseBesideAgents checks it also while the first round of agents works.
	BaseBesideAgents
	// BaseBeforeAgents checks it also before any agent is paid.
	BaseBeforeAgents
)

// StartBaseCheck has set-up and the gate run on the tip. BaseChecked must follow.
type StartBaseCheck struct {
	action
	Job string
	Tip string
}

// JobID implements StartJob.
func (e StartBaseCheck) JobID() string { return e.Job }

// BaseChecked ends a StartBaseCheck. With only Job set, the base has passed.
type BaseChecked struct {
	Job         string
	Block       queue.Block
	Interrupted bool
}

func (BaseChecked) isEvent() {}

// base is what is known of the base.
type base struct {
	when BaseCheck
	// checking is set while its job runs, and agentsLeft counts the agents that may start meanwhile.
	checking   bool
	agentsLeft int
	// awaited is set if no worker at all may start meanwhile.
	awaited bool
	// block is set if it has failed. Nothing starts then.
	block queue.Block
}

// holdsChecksBack reports whether a check of any work would tell nothing now.
func (b base) holdsChecksBack() bool { return b.checking || b.block.IsSet() }

func (r *Run) startBaseCheck() {
	if r.base.checking {
		return
	}
	r.base.checking = true
	if r.base.when == BaseBesideAgents {
		r.base.agentsLeft = r.settings.MaxWorkers
	}
	r.emit(StartBaseCheck{Job: r.beginJob(tipJob).id, Tip: r.progress.Tip})
}

// takeAgentCall reports whether the base lets one more agent start.
func (r *Run) takeAgentCall() bool {
	if r.base.when == BaseIsSound || r.base.when == BaseAsControl {
		return true
	}
	r.startBaseCheck()
	r.base.agentsLeft--
	return r.base.agentsLeft >= 0
}

// suspectBase puts back a step for which no worker could start, until the base has been checked.
func (r *Run) suspectBase(s *node, why string) {
	s.Attempts--
	r.putBack(s, why)
	r.base.awaited = true
}

func (r *Run) onBaseChecked(e BaseChecked) {
	if r.endJob(e.Job) == nil {
		return
	}
	r.base.checking = false
	switch {
	case e.Interrupted || r.base.when == BaseIsSound:
	case e.Block.IsSet():
		r.blockBase(e.Block)
	default:
		r.base = base{}
	}
}

// RedBase returns the block of a base that this driver has found red, if it has.
func (r *Run) RedBase() (_ queue.Block, isRed bool) {
	return r.base.block, r.base.block.Kind == queue.RedBase && !r.canceled
}

func (r *Run) blockBase(block queue.Block) {
	if !r.base.block.IsSet() && len(r.jobs) > 0 {
		r.emit(Log{Kind: LogWaiting, Text: "nothing more starts, as " + firstLine(block.Reason)})
	}
	r.base.block = block
}
