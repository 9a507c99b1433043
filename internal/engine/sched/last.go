package sched

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/queue"
)

// This file has every acceptance run on the run's last tree.

// StartLastCheck has the acceptances that no longer bind run on the tip. LastChecked must follow.
type StartLastCheck struct {
	action
	Job   string
	Tip   string
	Steps []Step
	Gate  []string
}

// JobID implements StartJob.
func (e StartLastCheck) JobID() string { return e.Job }

// LastChecked ends a StartLastCheck.
type LastChecked struct {
	Job string
	// Broken says, by step id, how each acceptance fails that does.
	Broken map[string]string
	// Block is set if they could not be judged.
	Block       queue.Block
	Interrupted bool
}

func (LastChecked) isEvent() {}

// SaveBroken stores a complete step's Broken.
type SaveBroken struct {
	write
	Step Step
}

func (r *Run) maybeStartLastCheck() {
	isDue := len(r.jobs) == 0 && r.progress.LastChecked != r.progress.Tip
	if !isDue || r.progress.Block.StopsMerging() || r.settings.OnlyCommand.mergesNothing() || r.some(isOpen) {
		return
	}
	complete := copies(r.where(isComplete))
	binds := map[string]bool{}
	for _, s := range Binding(complete) {
		binds[s.ID] = true
	}
	steps := slices.DeleteFunc(Promised(complete), func(s Step) bool { return binds[s.ID] || s.Acceptance().Empty() })
	if len(steps) == 0 {
		r.takeBroken(nil)
		return
	}
	r.lastTip = r.progress.Tip
	r.emit(StartLastCheck{Job: r.beginJob(tipJob).id, Tip: r.progress.Tip, Steps: steps, Gate: r.gate()})
}

func (r *Run) onLastChecked(e LastChecked) {
	switch {
	case r.endJob(e.Job) == nil || e.Interrupted || r.lastTip != r.progress.Tip:
	case e.Block.IsSet():
		r.progress.Block = e.Block
	default:
		r.takeBroken(e.Broken)
	}
}

func (r *Run) takeBroken(broken map[string]string) {
	r.progress.LastChecked = r.progress.Tip
	for _, s := range r.steps {
		if s.Broken == broken[s.ID] {
			continue
		}
		s.Broken = broken[s.ID]
		r.emit(SaveBroken{Step: s.Step})
		if s.Broken != "" {
			r.warn(fmt.Sprintf("step %s is not verified: %s", s.ID, firstLine(s.Broken)))
		}
	}
}
