package sched

import (
	"cmp"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file lets a person be the worker of a step.

// PersonsWork is a change that a person has made.
type PersonsWork struct {
	Change
	// Author is the "Name <email>" of the person's commits, if they made any.
	Author string `json:"author,omitempty"`
}

// take gives a step to a person. It is applied once the step's job has ended, so
// that the worker's files are saved before the person gets them.
func (r *Run) take(s *node, folder string) (applied bool) {
	if s.Stage != Taken {
		r.removeFromQueues(s)
		r.move(s, Taken)
		s.Folder = cmp.Or(s.Folder, folder)
		s.Reason = "you have taken it, and its worktree is " + s.Folder
		r.announce(s, LogSteered, "was taken by a person")
		r.stopJobIfUnneeded(s)
		r.reviveDependents(s, Command{})
	}
	return s.job == nil
}

// submit sends a person's work the way of any other.
func (r *Run) submit(s *node, submitted PersonsWork) {
	s.useWorkOfPerson(submitted, "a person")
	s.Failures = 0
	s.Approved = true
	s.Unsure = ""
	r.reopen(s, "was submitted by a person")
}

func (s *node) useWorkOfPerson(persons PersonsWork, from string) {
	s.Author = persons.Author
	s.Next.Work = persons.Change
	s.Next.Existing = &ExistingWork{From: from}
	s.Attempt.Provider = ""
	s.Attempt.Exit = &work.Exit{Ran: from, Output: "The work was done by hand."}
}

// returnToPerson gives a step back to the person whose work has failed. No agent
// is called for it, and the steps that depend on it keep waiting.
func (r *Run) returnToPerson(s *node, failure *work.Failure) {
	r.move(s, Taken)
	s.Reason = failure.Brief() + "\nMend it in " + s.Folder + ", and submit it again."
	s.Next.Feedback = failure.Full()
	r.emit(ExplainAttempt{Step: s.Step})
	r.announce(s, LogWaiting, "goes back to you: "+failure.Summary)
}
