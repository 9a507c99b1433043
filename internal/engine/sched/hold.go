package sched

import "slices"

// This file holds verified work for a person to read.

// mustHold reports whether a step's verified work waits for a person. An approval
// is for one snapshot: work that is changed after it is held again.
func (r *Run) mustHold(s *node) bool {
	switch {
	case s.ApprovedSnapshot == s.Attempt.Snapshot:
		return false
	case r.holdsForDoubts(s):
		return true
	}
	return r.asksForHold(s) && !s.IsPersonsWork() && len(s.Attempt.Files) > 0
}

// asksForHold holds a section as a whole, once that has passed the gate.
func (r *Run) asksForHold(s *node) bool {
	isMarked := func(s *node) bool { return s.Hold || s.WasHeld }
	return s.whole == nil && (r.settings.Hold || isMarked(s) || slices.ContainsFunc(s.members, isMarked))
}

// queueOrHold sends on work that has passed by itself: to a person if it must be
// held, and else to the merge queue.
func (r *Run) queueOrHold(s *node, news string) {
	if !r.mustHold(s) {
		r.move(s, Queued)
		r.announce(s, LogVerified, news)
		r.enqueue(s)
		return
	}
	r.announce(s, LogVerified, news)
	if r.holdsForDoubts(s) {
		r.holdForDoubts(s)
		return
	}
	r.hold(s, "its work waits until you have read it")
}

func (r *Run) holdForDoubts(s *node) {
	r.hold(s, "its work is in doubt ("+s.Attempt.Findings.kinds()+"), so you decide whether it lands")
}

func (r *Run) hold(s *node, reason string) {
	if why := firstLine(s.Next.Feedback); s.ApprovedSnapshot != "" && why != "" {
		reason += "\nIt has changed since you approved it. It went back because: " + why
	}
	r.move(s, Held)
	s.Reason = reason
	r.announce(s, LogWaiting, "is held: "+reason)
}

// approve lets held work merge, or lets a step start that needs approval.
func (r *Run) approve(s *node) {
	if s.Stage != Held {
		s.Approved = true
		s.Unsure = ""
		r.reopen(s, "was approved")
		return
	}
	r.move(s, Queued)
	s.Reason = ""
	s.ApprovedSnapshot = s.Attempt.Snapshot
	r.announce(s, LogSteered, "was approved")
	r.enqueue(s)
}

// reject sends held work back to its agent with a note, at no attempt. A command
// or a branch has nobody to read the note, and is given up.
func (r *Run) reject(s *node, c Command) {
	news := "was rejected: " + c.Shown
	s.Reason = "it " + news
	r.emit(ExplainAttempt{Step: s.Step})
	if !r.mayUseAgent(s) {
		r.giveUp(s, Canceled, s.Reason)
		r.skipDependents(s)
		return
	}
	s.addHint(c.Text)
	s.Next.Feedback = "Your work passed its checks, but a person who read it has sent it back: " + c.Text
	s.Next.SkipFanout = true
	s.forgetRefusedWork()
	r.reopen(s, news)
}
