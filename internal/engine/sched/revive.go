package sched

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/squad/provider"
)

// This file applies the command Retry.

// RetryOptions says how the named steps are to be tried again.
type RetryOptions struct {
	// Hint is added to each later prompt of the step.
	Hint string `json:"hint,omitempty"`
	// Fresh starts without the step's earlier work.
	Fresh bool `json:"fresh,omitempty"`
	// Provider names the agent to use from now on.
	Provider string `json:"provider,omitempty"`
}

// problemWithRetry says why a step, which is one of those named, cannot be retried.
func (r *Run) problemWithRetry(s *node, named []*node, options RetryOptions) string {
	switch {
	case !s.Stage.GivenUp() && s.Stage != Taken && !s.Stalled:
		return "has not failed"
	case s.Kind() == UndoStep:
		return "is an undo, so use `ralph squad undo` again"
	case r.undoneNeed(s.After) != "":
		return "depends on " + r.undoneNeed(s.After) + ", which has been undone, so run the plan again"
	case s.Kind() == WholeStep && options.Provider != "":
	case (options.Hint != "" || options.Provider != "") && !r.mayUseAgent(s):
		return "has no agent to give a hint or a provider to"
	}
	for _, need := range s.needs {
		if need.Stage.GivenUp() && !slices.Contains(named, need) {
			return fmt.Sprintf("depends on %s, so retry that", need.ID)
		}
	}
	return ""
}

// retry applies a Retry to the steps that it names.
func (r *Run) retry(steps []*node, c Command) {
	for _, s := range steps {
		// A stalled step would otherwise go on with the work that it has.
		if s.Stalled && c.Retry != (RetryOptions{}) {
			s.Next.Existing = nil
			r.giveUp(s, Canceled, "it is to be tried in another way")
		}
		if added, found := c.AddedWork[s.ID]; found {
			s.Author = added.Author
			s.Next.Work = added.Change
			if c.Retry == (RetryOptions{}) {
				s.useWorkOfPerson(added, "your commits on "+s.Attempt.Branch)
			}
		}
		s.applyOptions(c.Retry)
		// The person may have mended the target instead of the step.
		mayBeDone := c.Retry == (RetryOptions{}) && s.Next.Existing == nil && s.Attempt.Number > 0
		s.Next.CheckTargetFirst = mayBeDone && s.Kind() == AgentStep && !s.Acceptance().Empty()
	}
	for _, s := range steps {
		r.revive(s, c)
	}
}

func (s *node) applyOptions(options RetryOptions) {
	if options.Fresh {
		s.Next = NextAttempt{Answers: s.Next.Answers, Hints: s.Next.Hints, SkipFanout: true}
		s.Attempt.Session = provider.Session{}
		s.Author = ""
		if s.Kind() == BranchStep {
			s.Pin(s.Source)
		}
		if s.Kind() == WholeStep {
			s.useSection()
		}
	}
	if options.Hint != "" {
		s.addHint(options.Hint)
	}
	if options.Provider != "" {
		s.ChosenProvider = options.Provider
	}
}

func (s *node) addHint(hint string) { s.Next.Hints = append(slices.Clone(s.Next.Hints), hint) }

// revive gives a step its attempts anew, and likewise those skipped for it.
func (r *Run) revive(s *node, c Command) {
	if !s.Stage.GivenUp() && s.Stage != Taken || slices.ContainsFunc(s.needs, isGivenUp) {
		return // it is back already, or comes back with the step that it waits for
	}
	if s.HandedIn {
		r.handIn(s)
		return
	}
	if s.Kind() == WholeStep && s.Next.Existing == nil && !r.mayUseAgent(s) {
		s.Next.Existing = &ExistingWork{From: "its section"} // the target may have been mended
	}
	s.Failures = 0
	s.racesLost = 0
	s.forgetRefusedWork()
	s.Accepted = Accepted{}
	s.Folder = "" // if a person had the step, its worker has it again
	// A branch's author may have mended it.
	commit := c.BranchCommits[s.ID]
	if commit != "" && (commit != s.Source || !s.MayNeedAgent(r.settings.MaxFailures)) {
		hints := s.Next.Hints
		s.Pin(commit)
		s.Next.Hints = hints
	}
	r.reopen(s, "is tried again")
	r.reviveDependents(s, c)
}

func (r *Run) reviveDependents(s *node, c Command) {
	for _, next := range s.neededBy {
		if next.Stage == Skipped {
			r.revive(next, c)
		}
	}
	if s.Mends != nil && r.byID[s.Mends.Step].Stage.GivenUp() {
		r.revive(r.byID[s.Mends.Step], c)
	}
}

// StartTargetCheck asks whether the run's tip has come to pass the acceptance of
// a step, which failed on the base of its last attempt. TargetChecked must follow.
type StartTargetCheck struct {
	action
	Job  string
	Step Step
	Tip  string
}

// JobID implements StartJob.
func (e StartTargetCheck) JobID() string { return e.Job }

// TargetChecked ends a StartTargetCheck.
type TargetChecked struct {
	Job string
	// DoneIn is the commit that passes, if it does.
	DoneIn string
}

func (TargetChecked) isEvent() {}

// startTargetCheck looks, before an agent is paid, whether a step is still needed.
func (r *Run) startTargetCheck(s *node) {
	r.workerQueue = without(r.workerQueue, s)
	j := r.beginJob(workJob, s)
	r.emit(StartTargetCheck{Job: j.id, Step: s.Step, Tip: r.progress.Tip})
}

func (r *Run) onTargetChecked(e TargetChecked) {
	j := r.endJob(e.Job)
	if j == nil || j.steps[0].Stage != Pending || r.stopping {
		return
	}
	s := j.steps[0]
	s.Next.CheckTargetFirst = false
	if e.DoneIn != "" {
		s.useWorkOfPerson(PersonsWork{Change: Change{Base: e.DoneIn, Snapshot: e.DoneIn}}, r.settings.Target)
	}
	r.save(s)
	r.enqueue(s)
}
