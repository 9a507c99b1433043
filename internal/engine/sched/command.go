package sched

import (
	"fmt"
	"slices"
)

// Verb is what a Command asks for.
type Verb string

// The ways in which a person steers a run.
const (
	AnswerQuestion Verb = "answer"
	Approve        Verb = "approve"
	Retry          Verb = "retry"
	Cancel         Verb = "cancel"
	Land           Verb = "land"
)

// Command is a person's instruction, with what the driver has looked up for it.
type Command struct {
	Seq  int64
	Verb Verb
	// Steps holds ids of the run's steps. A Cancel with none is for the whole run.
	Steps []string
	// Text is an answer, and Shown the form of it that may be logged.
	Text  string
	Shown string
	// BranchCommits holds, for a Retry, the commit of each step's Branch by step id.
	BranchCommits map[string]string
	// Refusal is set if the driver has found that the command cannot be applied.
	Refusal string
}

// applyCommands closes each command that can be applied or refused now. One that
// must wait for a job to end stays open, and comes again with a later Tick.
func (r *Run) applyCommands(commands []Command) {
	for _, c := range commands {
		if r.leavesToNextDriver(c) {
			continue
		}
		refusal := r.ValidateCommand(c)
		if refusal != "" || r.applyCommand(c) {
			r.emit(CloseCommand{Seq: c.Seq, Refusal: refusal})
		}
	}
}

func (r *Run) leavesToNextDriver(c Command) bool {
	only := r.settings.OnlyCommand
	return r.stopping && c.Verb != Cancel || only != "" && c.Verb != only
}

// ValidateCommand returns why a command cannot be applied, or "" if it can.
func (r *Run) ValidateCommand(c Command) (refusal string) {
	if c.Refusal != "" {
		return c.Refusal
	}
	steps := r.named(c)
	for _, s := range steps {
		if problem := problemWith(c.Verb, s, steps); problem != "" {
			state, _, _ := s.Stage.Public()
			return fmt.Sprintf("in run %s, step %s %s: it is %s", r.settings.Run, s.ID, problem, state)
		}
	}
	switch {
	case len(steps) > 0 || c.Verb == Land:
		return ""
	case c.Verb != Cancel:
		return fmt.Sprintf("name a step to %s", c.Verb)
	case !r.some(isOpen) && len(r.jobs) == 0 && r.progress.WhyNotLanded == "" && !r.canceled:
		return fmt.Sprintf("run %s has ended already", r.settings.Run)
	}
	return ""
}

// named returns the steps that a command names, each once.
func (r *Run) named(c Command) []*node {
	var steps []*node
	for _, id := range c.Steps {
		if s := r.byID[id]; !slices.Contains(steps, s) {
			steps = append(steps, s)
		}
	}
	return steps
}

// problemWith says why a verb does not fit a step, which is one of those named.
func problemWith(verb Verb, s *node, named []*node) string {
	switch {
	case verb == AnswerQuestion && s.Stage != NeedsAnswer:
		return "has no open question"
	case verb == Approve && !awaitsApproval(s):
		return "does not wait for approval"
	case verb == Cancel && s.Stage.Ended():
		return "has ended already"
	case verb == Retry && !s.Stage.GivenUp():
		return "has not failed"
	case verb == Retry:
		for _, need := range s.needs {
			if need.Stage.GivenUp() && !slices.Contains(named, need) {
				return fmt.Sprintf("depends on %s, so retry that", need.ID)
			}
		}
	}
	return ""
}

// awaitsApproval reports whether a step needs approval now, or will when its turn comes.
func awaitsApproval(s *node) bool {
	return s.Stage == NeedsApproval || s.Stage == Pending && s.Approval && !s.Approved
}

// applyCommand applies a valid command, unless it must wait for a job to end.
func (r *Run) applyCommand(c Command) (applied bool) {
	steps := r.named(c)
	mustWait := func(s *node) bool { return s.job != nil && (s.job.kind == mergeJob || c.Verb == Retry) }
	switch {
	case c.Verb == Land:
		return r.allowLanding()
	case len(steps) == 0:
		return r.cancelRun()
	case slices.ContainsFunc(steps, mustWait):
		return false
	}
	for _, s := range steps {
		switch c.Verb {
		case AnswerQuestion:
			s.addAnswer(s.Question, c.Text)
			r.reopen(s, "was answered: "+c.Shown)
		case Approve:
			s.Approved = true
			s.Unsure = ""
			r.reopen(s, "was approved")
		case Retry:
			r.retry(s, c.BranchCommits)
		case Cancel:
			// It may just have been skipped for another of the steps.
			if isOpen(s) {
				r.giveUp(s, Canceled, "it was canceled")
				r.skipDependents(s)
			}
		}
	}
	return true
}

// reopen has a step that waited for a person go on.
func (r *Run) reopen(s *node, news string) {
	r.move(s, Pending)
	s.Reason = ""
	r.announce(s, LogSteered, news)
	r.enqueue(s)
}

// retry gives a step its attempts anew, and likewise those skipped for it.
func (r *Run) retry(s *node, branchCommits map[string]string) {
	if !s.Stage.GivenUp() || slices.ContainsFunc(s.needs, isGivenUp) {
		return // it comes back with the step that it waits for
	}
	s.Failures = 0
	s.parked = ""
	// A branch's author may have mended it.
	commit := branchCommits[s.ID]
	if commit != "" && (commit != s.Source || !s.MayNeedAgent(r.settings.MaxFailures)) {
		s.Pin(commit)
	}
	r.reopen(s, "is tried again")
	for _, next := range s.neededBy {
		if next.Stage == Skipped {
			r.retry(next, branchCommits)
		}
	}
}

// giveUp takes a step out of every queue, and stops its job unless that has
// other steps to do.
func (r *Run) giveUp(s *node, stage Stage, reason string) {
	r.workerQueue = without(r.workerQueue, s)
	r.checkQueue = without(r.checkQueue, s)
	r.mergeQueue.steps = without(r.mergeQueue.steps, s)
	r.move(s, stage)
	s.Reason = reason
	r.announce(s, LogSteered, reason)
	if s.job != nil && !slices.ContainsFunc(s.job.steps, isOpen) {
		r.emit(StopJob{Job: s.job.id})
	}
}

func (r *Run) cancelRun() (applied bool) {
	r.canceled = true
	r.stopAllJobs()
	if len(r.jobs) > 0 {
		return false
	}
	for _, s := range r.where(isOpen) {
		r.giveUp(s, Skipped, "the run was canceled")
	}
	return true
}

// allowLanding lifts all that a person's word can lift, and asks for a merge.
func (r *Run) allowLanding() (applied bool) {
	if r.merging() {
		return false
	}
	r.settings.NoLand = false
	r.mergeQueue.landBlocked = ""
	r.mergeQueue.rejectedTarget = RejectedTarget{}
	r.mergeQueue.requested = true
	r.emit(AllowLanding{})
	return true
}
