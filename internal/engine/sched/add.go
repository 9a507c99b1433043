package sched

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file adds steps to a run: those of an edited plan, and those that undo others.

// AddSteps stores new steps, and the plan as it is with them.
type AddSteps struct {
	write
	// Steps holds every step of the run. The last New of them are the new ones.
	Steps []Step
	New   int
}

// problemWithAdding says why a command's new steps cannot join the run.
func (r *Run) problemWithAdding(c Command) string {
	if c.Edit != nil {
		for _, e := range c.Edit.Revisions {
			if e.Together == r.byID[e.ID].Together {
				continue
			}
			if problem := r.problemWithJoining(Step{Step: e.Step}); problem != "" {
				return problem
			}
		}
	}
	for _, added := range c.NewSteps {
		if r.byID[added.ID] != nil {
			return fmt.Sprintf("run %s has a step %s already", r.settings.Run, added.ID)
		}
		if problem := r.problemWithJoining(added); problem != "" {
			return problem
		}
		if need := r.undoneNeed(added.After); need != "" {
			return fmt.Sprintf("step %s depends on %s, which has been undone: run the plan again later", added.ID, need)
		}
		for _, id := range added.Undoes {
			if problem := r.problemWithUndoing(r.byID[id]); problem != "" {
				return fmt.Sprintf("in run %s, step %s %s", r.settings.Run, id, problem)
			}
		}
	}
	return ""
}

func (r *Run) problemWithUndoing(s *node) string {
	undoing := r.where(func(other *node) bool { return slices.Contains(other.Undoes, s.ID) && !other.Stage.GivenUp() })
	if len(undoing) > 0 {
		return "has been undone already, by " + undoing[0].ID
	}
	needsIt := func(other *node) bool { return isOpen(other) && slices.Contains(other.After, s.ID) }
	waiting := IDs(copies(r.where(needsIt)))
	if len(waiting) > 0 {
		return "is needed by " + text.List(waiting, 5) + ": cancel that first"
	}
	return ""
}

// undoneNeed returns the first of some steps that has been undone, or is being.
func (r *Run) undoneNeed(needs []string) string {
	for _, undo := range r.steps {
		for _, id := range undo.Undoes {
			if !undo.Stage.GivenUp() && slices.Contains(needs, id) {
				return id
			}
		}
	}
	return ""
}

// addSteps puts new steps into the graph.
func (r *Run) addSteps(c Command) {
	added := r.add(c.NewSteps)
	r.mergeQueue.isNeeded = true
	r.sortWorkerQueue()
	r.emit(AddSteps{Steps: r.Steps(), New: len(added)})
	for _, s := range added {
		r.emit(Log{Step: new(s.Step), Kind: LogSteered, Text: "was added: " + text.Line(s.Title, 100)})
		r.enqueue(s)
	}
}

// failUndo gives up an undo at its first failure, since no worker could mend it.
func (r *Run) failUndo(s *node, failure *work.Failure) {
	r.move(s, Failed)
	s.Reason = failure.Brief()
	r.emit(ExplainAttempt{Step: s.Step})
	r.announce(s, LogFailed, "failed: "+failure.Summary)
}
