package sched

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/queue"
)

// This file says what a person can do next. It asks the rules that commands are
// held to, so what is offered is never refused.

// Action is something that a person can do. Most are the Verb of the same name.
type Action string

// The actions that are no Verb.
const (
	// Hint is a Retry with a hint or another provider.
	Hint Action = "hint"
	// Resume drives a stopped run on.
	Resume Action = "resume"
	// Redo has a new run of the plan do a complete step again.
	Redo Action = "redo"
)

// Actions holds what is open for a run, and for each of its steps by id.
type Actions struct {
	Run   []Action
	Steps map[string][]Action
}

// OpenActions returns the actions that are open for a stored run. stopped is how it
// has ended, or empty while it is running. Of the settings, only MaxFailures counts.
func OpenActions(settings Settings, progress Progress, steps []Step, stopped RunState) Actions {
	r := New(settings, progress, steps, nil)
	actions := Actions{Run: r.actionsOfRun(stopped, progress.Block), Steps: map[string][]Action{}}
	for _, s := range r.steps {
		actions.Steps[s.ID] = r.actionsOfStep(s)
	}
	return actions
}

func (r *Run) actionsOfStep(s *node) []Action {
	if s.Broken != "" {
		return []Action{Redo}
	}
	// A step whose need was given up comes back with that, and by nothing else.
	if s.Stage.Complete() || s.Stage.GivenUp() && slices.ContainsFunc(s.needs, isGivenUp) {
		return nil
	}
	var open []Action
	offer := func(action Action, c Command) {
		if r.problemWith(c, s, []*node{s}) == "" {
			open = append(open, action)
		}
	}
	for _, verb := range []Verb{AnswerQuestion, Approve, Submit, Retry} {
		offer(Action(verb), Command{Verb: verb})
	}
	offer(Hint, Command{Verb: Retry, Details: Details{Retry: RetryOptions{Hint: "any"}}})
	// With no agent to read its note, a rejection is only a cancel.
	if s.MayNeedAgent(r.settings.MaxFailures) {
		offer(Action(Reject), Command{Verb: Reject})
	}
	// Any step that can start may be taken, but only one that has stopped calls for it.
	if s.Stage.GivenUp() || s.Stage == Held || s.Stalled {
		offer(Action(Take), Command{Verb: Take})
	}
	offer(Action(Cancel), Command{Verb: Cancel})
	return open
}

func (r *Run) actionsOfRun(stopped RunState, block queue.Block) []Action {
	var open []Action
	hasUnlanded := r.some(func(s *node) bool { return s.Stage == Merged })
	switch {
	case stopped == "":
	case stopped == RunInterrupted:
		open = append(open, Resume)
	case stopped != RunCanceled && (block.StopsMerging() || r.some(needsOnlyADriver)):
		open = append(open, Resume)
	case hasUnlanded:
		open = append(open, Action(Land))
	case stopped == RunWaiting && !r.some(isOpen):
		open = append(open, Resume) // nothing else would look again at what holds the run back
	}
	if stopped == "" || r.some(isOpen) {
		open = append(open, Action(Cancel))
	}
	return open
}

// needsOnlyADriver reports whether a step would go on, or try to, if its run did.
func needsOnlyADriver(s *node) bool {
	return s.Stalled || s.Stage.Active() || s.Stage == Carried || s.Stage == Pending && s.unmet == 0
}

// Asked stands for what a waiting step puts before a person: its held snapshot, or
// its question. It is empty for a step that has neither.
func Asked(held bool, snapshot, question string) string {
	switch {
	case held:
		return snapshot
	case question != "":
		return fmt.Sprintf("%.8x", sha256.Sum256([]byte(question)))
	}
	return ""
}

// hasChangedSinceRead reports whether a command is for other work, or for another
// question, than the step has now.
func (c Command) hasChangedSinceRead(s *node) bool {
	if len(c.Asked) == 0 {
		return false
	}
	// A step that only stands in for one that was named has not been read.
	at := slices.Index(c.Steps, s.ID)
	return at < 0 || c.Asked[at] != Asked(s.Stage == Held, s.Attempt.Snapshot, s.Question)
}
