package sched

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad/plan"
)

// This file applies the edit of a plan to a run of it.

// Edit is how an edited plan differs from the run's, beside its new steps.
type Edit struct {
	Revisions []Revision
	// TooLate says of each change that the run cannot take why not.
	TooLate []string
}

// Revision is one of the run's steps as the plan has it now.
type Revision struct {
	plan.Step
	// Reworded is set if it asks for something else, and Rechecked if it has other checks, paths or section.
	Reworded  bool
	Rechecked bool
	// MustWait is set if it has come to need an approval, or a step that is not complete.
	MustWait bool
}

// IsSettled reports whether it is too late to change a step's work.
func (s *Step) IsSettled() bool { return s.Stage.Complete() || s.DoneBefore() }

// interrupts reports whether a step's job must end before the step can be revised.
func (e Revision) interrupts(s *node) bool {
	switch {
	case s.job == nil || s.IsSettled():
		return false
	case e.Dropped || e.Done || e.Reworded || e.MustWait:
		return true
	}
	return e.Rechecked && s.job.kind != workJob || e.Hold && !s.Hold && s.Stage == Queued
}

// applyEdit applies an edit as a whole, once the jobs that it outdates have ended. Nothing starts meanwhile.
func (r *Run) applyEdit(c Command) (applied bool) {
	for _, e := range c.Edit.Revisions {
		if s := r.byID[e.ID]; e.interrupts(s) {
			r.editWaits = true
			r.emit(StopJob{Job: s.job.id})
		}
	}
	outdated := r.outdatedSections(c.Edit)
	for _, j := range r.jobs {
		if slices.ContainsFunc(outdated, func(whole *node) bool { return j == whole.job || j.whole == whole }) {
			r.editWaits = true
			r.emit(StopJob{Job: j.id})
		}
	}
	if r.editWaits {
		return false
	}
	for _, whole := range outdated {
		r.takeApart(whole)
	}
	for _, e := range c.Edit.Revisions {
		r.revise(r.byID[e.ID], e)
	}
	added := r.add(c.NewSteps)
	r.emit(AddSteps{Steps: r.Steps(), New: len(added)})
	for _, s := range added {
		r.emit(Log{Step: new(s.Step), Kind: LogSteered, Text: "was added: " + text.Line(s.Title, 100)})
	}
	for _, warning := range c.Edit.TooLate {
		r.warn(warning)
	}
	r.requeue()
	return true
}

// outdatedSections returns the wholes that have gathered work which an edit outdates.
func (r *Run) outdatedSections(edit *Edit) []*node {
	var wholes []*node
	for _, e := range edit.Revisions {
		s := r.byID[e.ID]
		if s.IsSettled() || !e.Dropped && !e.Done && !e.Reworded && !e.Rechecked && !e.MustWait {
			continue
		}
		if s.HandedIn {
			s = s.whole
		}
		if s.Whole && !slices.Contains(wholes, s) {
			wholes = append(wholes, s)
		}
	}
	return wholes
}

// takeApart has a section gathered anew, from the work that each member has done.
func (r *Run) takeApart(whole *node) {
	r.startOver(whole)
	whole.Section = Section{}
	whole.Next = NextAttempt{}
	whole.gatheredOn = ""
	r.save(whole)
	for _, s := range whole.members {
		if s.HandedIn {
			s.HandedIn = false
			r.move(s, Skipped) // the only way out of Gathered
			r.startOver(s)
			s.useOwnWork()
			r.save(s)
		}
	}
}

// useOwnWork has a step's next attempt verify its latest work again, with no worker.
func (s *node) useOwnWork() {
	s.Next.Existing = &ExistingWork{From: fmt.Sprintf("attempt %d", s.Attempt.Number)}
}

// requeue finds anew what each step waits for.
func (r *Run) requeue() {
	r.workerQueue = slices.DeleteFunc(r.workerQueue, func(s *node) bool { return s.Stage != Reviewing })
	slices.SortFunc(r.workerQueue, byUrgency)
	r.mergeQueue.isNeeded = true
	for _, s := range r.steps {
		switch {
		case s.Stage == Skipped && s.SkippedFor != "":
			r.revive(s, Command{})
		case s.Stage == Pending && s.job == nil:
			r.enqueue(s)
		}
	}
}

func (r *Run) revise(s *node, e Revision) {
	was := s.Step
	s.Step.Step = e.Step
	switch {
	case was.IsSettled():
		return
	case e.Dropped:
		r.startOver(s)
		r.giveUp(s, Skipped, "it was taken out of the plan")
		return
	case e.Done:
		r.startOver(s)
	case s.job != nil || s.Stage == Taken:
	case e.Reworded:
		r.startOver(s)
		s.Approved = false
		s.Next.Existing = nil
		s.noteEdit(fmt.Sprintf("The step has been reworded, and was %q. Take out what no longer belongs.", was.Title))
	case e.Rechecked && s.Stage.GivenUp():
		r.startOver(s)
		s.noteEdit("The step's checks or paths have been changed.")
	case (e.Rechecked || e.MustWait) && (s.Stage.HasSnapshot() || s.Stage == Held):
		r.startOver(s)
		s.useOwnWork()
	case s.Stage == NeedsApproval:
		r.move(s, Pending)
		s.Reason = ""
	case s.Stage == Queued && r.mustHold(s):
		r.removeFromQueues(s)
		r.hold(s, "its work waits until you have read it")
	}
	if e.Reworded || e.Rechecked {
		s.Accepted = Accepted{}
		s.forgetRefusedWork()
	}
	r.announce(s, LogSteered, "was edited")
}

// startOver puts a step back with all its attempts. It keeps its work.
func (r *Run) startOver(s *node) {
	r.removeFromQueues(s)
	s.WasHeld = s.WasHeld || s.Stage == Held
	r.move(s, Pending)
	s.Reason = ""
	s.Failures = 0
}

// noteEdit tells the step's next agent of an edit, if it goes on from earlier work.
func (s *node) noteEdit(edit string) {
	if s.Next.Work.Snapshot != "" {
		s.Next.Feedback = strings.TrimSpace(edit + "\n\n" + s.Next.Feedback)
	}
}
