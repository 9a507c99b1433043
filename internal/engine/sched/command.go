package sched

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/queue"
)

// Verb is what a Command asks for.
type Verb string

// The ways in which a person steers a run.
const (
	AnswerQuestion Verb = "answer"
	Approve        Verb = "approve"
	Reject         Verb = "reject"
	Retry          Verb = "retry"
	Take           Verb = "take"
	Submit         Verb = "submit"
	Cancel         Verb = "cancel"
	Land           Verb = "land"
	Add            Verb = "add"
	Undo           Verb = "undo"
)

// mergesNothing reports whether a driver that applies only this verb leaves the
// target alone.
func (v Verb) mergesNothing() bool { return v == Cancel || v == Take }

// Command is a person's instruction, with what the driver has looked up for it.
type Command struct {
	Seq  int64
	Verb Verb
	// Steps holds ids of the run's steps. A Cancel with none is for the whole run.
	Steps []string
	// Asked, if set, holds for each of them what it asked when the person read it.
	Asked []string
	// Text is an answer or a rejection, and Shown the form of it that may be logged.
	Text  string
	Shown string
	Details

	// BranchCommits holds, for a Retry, the commit of each step's Branch by step id.
	BranchCommits map[string]string
	// AddedWork holds, for a Retry, what a person has committed on each step's
	// attempt branch, by step id.
	AddedWork map[string]PersonsWork
	// NewSteps holds the steps of an Add or an Undo.
	NewSteps []Step
	// Edit is set for an Add that brings an edited plan.
	Edit *Edit
	// Refusal is set if the driver has found that the command cannot be applied.
	Refusal string
}

// Details is what the sender of a command adds to it. It is stored as JSON.
type Details struct {
	Retry RetryOptions `json:"retry,omitzero"`
	// Folder is where a Take's worktree is to be.
	Folder string `json:"folder,omitempty"`
	// Work is what a Submit sends.
	Work PersonsWork `json:"work,omitzero"`
}

// applyCommands closes each command that can be applied or refused now. One that
// must wait for a job to end stays open, and comes again with a later Tick.
func (r *Run) applyCommands(commands []Command) {
	r.editWaits = false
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
		if problem := r.problemWith(c, s, steps); problem != "" {
			return fmt.Sprintf("in run %s, step %s %s: it is %s", r.settings.Run, s.ID, problem, standing(s))
		}
	}
	switch {
	case c.Verb == Add || c.Verb == Undo:
		return r.problemWithAdding(c)
	case c.Retry.Provider != "" && r.providers[c.Retry.Provider] == nil:
		return fmt.Sprintf("run %s has no provider %q: it knows the built-in agents, and those that its config defined",
			r.settings.Run, c.Retry.Provider)
	case c.Retry.Provider != "":
		return r.providers[c.Retry.Provider].Unusable
	case len(steps) > 0 || c.Verb == Land:
		return ""
	case c.Verb != Cancel:
		return fmt.Sprintf("name a step to %s", c.Verb)
	case !r.some(isOpen) && len(r.jobs) == 0 && !r.progress.Block.IsSet() && !r.canceled:
		return fmt.Sprintf("run %s has ended already", r.settings.Run)
	}
	return ""
}

// standing says where a step stands, in a word that users know.
func standing(s *node) string {
	if s.Stage == Held || s.Stage == Taken {
		return string(s.Stage)
	}
	state, _, _ := s.Stage.Public()
	return state
}

// named returns the steps that a command names, each once.
func (r *Run) named(c Command) []*node {
	var steps []*node
	for _, id := range c.Steps {
		for _, s := range r.byID[id].standIns(c.Verb) {
			if !slices.Contains(steps, s) {
				steps = append(steps, s)
			}
		}
	}
	if c.Verb == Retry {
		return r.withGivenUpParts(steps)
	}
	return steps
}

// problemWith says why a command does not fit a step, which is one of those named.
func (r *Run) problemWith(c Command, s *node, named []*node) string {
	switch {
	case s.Dropped:
		return "has been taken out of the plan"
	case c.Verb == AnswerQuestion && s.Stage != NeedsAnswer:
		return "has no open question"
	case c.Verb == Approve && !awaitsApproval(s):
		return "does not wait for approval"
	case c.hasChangedSinceRead(s):
		return "has changed since you read it"
	case c.Verb == Reject && s.Stage != Held:
		return "has no held work"
	case c.Verb == Submit && s.Stage != Taken:
		return "has not been taken, so use `ralph squad take` first"
	case c.Verb == Cancel && s.Stage.Ended():
		return "has ended already"
	case c.Verb == Take && r.undoneNeed(s.After) != "":
		return "depends on " + r.undoneNeed(s.After) + ", which has been undone"
	case c.Verb == Take:
		return problemWithTaking(s)
	case c.Verb == Retry:
		return r.problemWithRetry(s, named, c.Retry)
	}
	return ""
}

// awaitsApproval reports whether a step needs approval now, or will when its turn comes.
func awaitsApproval(s *node) bool {
	return s.Stage == Held || s.Stage == NeedsApproval || s.Stage == Pending && s.Approval && !s.Approved
}

func problemWithTaking(s *node) string {
	if s.Stage.Complete() || s.Kind() == DoneStep || s.Kind() == UndoStep {
		return "has no work left to do"
	}
	if s.HandedIn {
		return "has given its work to step " + s.whole.ID + ", so take that"
	}
	for _, need := range s.needs {
		if !need.Stage.Complete() {
			return fmt.Sprintf("cannot be taken yet (it depends on %s, which is not complete)", need.ID)
		}
	}
	return ""
}

func (s *node) isMerging() bool {
	return s.job != nil && (s.job.kind == mergeJob || s.job.kind == gatherJob)
}

// applyCommand applies a valid command, unless it must wait for a job to end.
func (r *Run) applyCommand(c Command) (applied bool) {
	steps := r.named(c)
	// A merge cannot give up a part of its batch. Other jobs can be stopped.
	mustWait := func(s *node) bool {
		return s.isMerging() || s.job != nil && (c.Verb == Retry || c.Verb == Submit) ||
			c.Verb == Cancel && slices.ContainsFunc(r.partsOf(s), (*node).isMerging)
	}
	switch {
	case c.Verb == Land:
		return r.allowLanding()
	case c.Edit != nil:
		return r.applyEdit(c)
	case c.Verb == Add || c.Verb == Undo:
		r.addSteps(c)
	case len(steps) == 0:
		return r.cancelRun()
	case slices.ContainsFunc(steps, mustWait):
		return false
	case c.Verb == Take:
		return r.take(steps[0], c.Folder)
	case c.Verb == Retry:
		r.retry(steps, c)
	default:
		for _, s := range steps {
			r.applyToStep(c, s)
		}
	}
	return true
}

func (r *Run) applyToStep(c Command, s *node) {
	switch c.Verb {
	case AnswerQuestion:
		s.addAnswer(s.Question, c.Text)
		s.forgetRefusedWork()
		r.reopen(s, "was answered: "+c.Shown)
	case Approve:
		r.approve(s)
	case Reject:
		r.reject(s, c)
	case Submit:
		r.submit(s, c.Work)
	case Cancel:
		// It may just have been skipped for another of the steps.
		if isOpen(s) {
			r.giveUp(s, Canceled, "it was canceled")
			r.skipDependents(s)
			r.cancelParts(s)
		}
	}
}

// reopen has a step that waited for a person go on.
func (r *Run) reopen(s *node, news string) {
	r.move(s, Pending)
	s.Reason = ""
	r.announce(s, LogSteered, news)
	r.enqueue(s)
}

func (r *Run) giveUp(s *node, stage Stage, reason string) {
	r.removeFromQueues(s)
	r.move(s, stage)
	s.Reason = reason
	r.announce(s, LogSteered, reason)
	r.stopJobIfUnneeded(s)
}

func (r *Run) removeFromQueues(s *node) {
	r.workerQueue = without(r.workerQueue, s)
	r.checkQueue = without(r.checkQueue, s)
	r.mergeQueue.steps = without(r.mergeQueue.steps, s)
	r.mergeQueue.parked = without(r.mergeQueue.parked, s)
}

// stopJobIfUnneeded stops a step's job, unless that has other steps to do.
func (r *Run) stopJobIfUnneeded(s *node) {
	stillNeedsIt := func(other *node) bool { return !other.Stage.leftItsJob() }
	if s.job != nil && !slices.ContainsFunc(s.job.steps, stillNeedsIt) {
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
	r.mergeQueue.standing = queue.Block{}
	r.mergeQueue.requested = true
	r.emit(AllowLanding{})
	return true
}
