package sched

import (
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/queue"
)

// requireWaysOn holds a run that has stopped to requireWayOn: as it is, once a
// person has canceled one of its steps or all, and with its landing obstructed.
func (m *simulation) requireWaysOn() {
	requireWayOn(m.settings, m.ended, m.steps)

	settings := m.settings
	settings.OnlyCommand = Cancel
	settings.Resumed = true
	for _, named := range [][]string{{m.steps[m.drivers%len(m.steps)].ID}, nil} {
		r := New(settings, m.ended.Progress, m.steps, []Provider{{Name: "first"}, {Name: "second"}})
		for _, event := range []Event{Start{Commands: []Command{{Verb: Cancel, Steps: named}}}, Finish{}} {
			effects, err := r.Apply(time.Time{}, event)
			require(err == nil, "a cancel of %v: %v", named, err)
			for _, effect := range effects {
				if ended, ok := effect.(EndRun); ok {
					requireWayOn(m.settings, ended, r.Steps())
				}
			}
		}
	}

	steps := slices.Clone(m.steps)
	if at := slices.IndexFunc(steps, func(s Step) bool { return s.Stage == Landed }); at >= 0 {
		steps[at].Stage = Merged
		ended := m.ended
		ended.Progress.Block = blocked(queue.Obstructed, "a file is in the way")
		requireWayOn(m.settings, ended, steps)
	}
}

// requireWayOn requires that a stopped run is no dead end: for each step that is not on
// the target, something other than a cancel is offered. What is offered must be accepted.
func requireWayOn(settings Settings, ended EndRun, steps []Step) {
	open := OpenActions(settings, ended.Progress, steps, ended.State)
	r := New(settings, ended.Progress, steps, nil)
	resumes := slices.Contains(open.Run, Resume)
	require(!resumes || ended.State != RunCanceled, "a canceled run cannot be resumed")

	var canGoOn func(s *node) bool
	canGoOn = func(s *node) bool {
		offers := func(verb Verb) bool { return slices.Contains(open.Steps[s.ID], Action(verb)) }
		switch {
		case s.Stage == Merged:
			return resumes || slices.Contains(open.Run, Action(Land))
		case s.Stage.GivenUp():
			return offers(Retry) || slices.ContainsFunc(s.needs, func(need *node) bool { return isGivenUp(need) && canGoOn(need) })
		case s.Stage == Held || s.Stage == NeedsApproval:
			return offers(Approve)
		case s.Stage == NeedsAnswer:
			return offers(AnswerQuestion)
		case s.Stage == Taken:
			return offers(Submit)
		}
		return resumes || slices.ContainsFunc(s.needs, func(need *node) bool { return isOpen(need) && canGoOn(need) })
	}
	for _, s := range r.steps {
		if s.Stage != Landed && s.Stage != Unchanged {
			require(canGoOn(s), "step %s is %s in a run that is %s, with no way on: %v", s.ID, s.Stage, ended.State, open)
		}
		stale := Command{Verb: Approve, Steps: []string{s.ID}, Asked: []string{"older work"}}
		require(r.ValidateCommand(stale) != "", "step %s takes a stale approval", s.ID)
		for _, action := range open.Steps[s.ID] {
			c := Command{Verb: Verb(action), Steps: []string{s.ID}}
			if action == Hint {
				c.Verb = Retry
				c.Retry.Hint = "try harder"
			}
			refusal := r.ValidateCommand(c)
			require(refusal == "", "%s is offered, and refused: %s", action, refusal)
		}
	}
}
