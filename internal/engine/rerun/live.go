package rerun

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// This file compares an edited plan with a run of it that is going.

// editing is one call of FindEdit.
type editing struct {
	sched.Edit
	// plan holds the edited plan's steps, by their ids there.
	plan map[string]*sched.Step
	// was holds, for a step of the plan, the run's step that goes on as that.
	was map[*sched.Step]*sched.Step
	// idInRun maps the plan's ids, which may have shifted, to the run's.
	idInRun map[string]string
	// replaces holds, for a step of the plan that has landed in another form, the run's step.
	replaces map[*sched.Step]*sched.Step
	// settled says by id whether a step of the run is, and missed keeps the results of missedBy.
	settled map[string]bool
	missed  map[*sched.Step][]string
}

// FindEdit returns what a run, which is at a tip, must change to follow an edited plan, and its new steps.
func FindEdit(run []sched.Step, edited []plan.Step, tip string) (sched.Edit, []sched.Step) {
	steps := sched.Pointers(sched.NewSteps(&plan.Plan{Steps: edited}))
	e := &editing{
		plan:     map[string]*sched.Step{},
		was:      map[*sched.Step]*sched.Step{},
		idInRun:  map[string]string{},
		replaces: map[*sched.Step]*sched.Step{},
		settled:  map[string]bool{},
		missed:   map[*sched.Step][]string{},
	}
	planned := slices.DeleteFunc(sched.Pointers(run), isMadeByRun)
	e.match(planned, steps)
	e.nameSteps(run, steps)

	var added []sched.Step
	stays := e.keepSectionsOfFindings(run)
	for _, now := range steps {
		step := now.Step
		step.ID = e.idInRun[now.ID]
		step.After = e.needsOf(now)
		if then := e.was[now]; then != nil {
			stays[then] = true
			e.revise(then, now, step)
		} else {
			added = append(added, e.newStep(now, step, tip))
		}
	}
	replaced := slices.Collect(maps.Values(e.replaces))
	for _, then := range planned {
		if stays[then] || then.Dropped {
			continue
		}
		e.drop(then)
		if then.Stage.Complete() && then.Commit != "" && !then.DoneBefore() && !slices.Contains(replaced, then) {
			e.tooLate("%s, which is complete: revert it with `ralph squad undo %s`", then.ID, text.Quote(then.ID))
		}
	}
	e.dropParts(run)
	aliases := store.Aliases(slices.Concat(sched.IDs(run), sched.IDs(added)))
	for i := range added {
		added[i].Alias = aliases[added[i].ID]
	}
	return e.Edit, added
}

func isMadeByRun(s *sched.Step) bool { return s.Kind() == sched.UndoStep || s.Mends != nil }

// match finds the run's step for each of the plan's. One that has landed, and now has other
// words or checks, is replaced by a new step.
func (e *editing) match(planned, steps []*sched.Step) {
	isDropped := func(s *sched.Step) bool { return s.Dropped }
	current := slices.DeleteFunc(slices.Clone(planned), isDropped)
	same, _ := matchSteps(current, steps)
	// A step that has landed does not run again for having been out of the plan.
	matched := slices.Collect(maps.Values(same))
	landedBefore := slices.DeleteFunc(slices.Clone(planned), func(s *sched.Step) bool {
		return !s.Dropped || !s.IsSettled() || s.Done
	})
	if len(landedBefore) > 0 {
		left := slices.DeleteFunc(slices.Clone(steps), func(s *sched.Step) bool { return slices.Contains(matched, s) })
		back, _ := matchSteps(landedBefore, left)
		maps.Copy(same, back)
	}
	maps.Copy(same, findRewordings(current, steps, same))
	for then, now := range same {
		isUnticked := then.Done && !now.Done
		hasNewChecks := !now.Acceptance().Empty() && acceptanceOf(then) != acceptanceOf(now)
		isDueAgain := isUnticked || hasNewChecks || requestOf(then) != requestOf(now)
		if then.IsSettled() && isDueAgain && !now.Done && !now.Whole {
			e.replaces[now] = then
		} else {
			e.was[now] = then
		}
	}
}

// keepSectionsOfFindings leaves each step that mends findings in the section that the run has
// made for it. It returns their wholes, which no plan has.
func (e *editing) keepSectionsOfFindings(run []sched.Step) map[*sched.Step]bool {
	wholes := map[*sched.Step]bool{}
	for now, then := range e.was {
		if then.Findings != "" && then.Together != "" && now.Together == "" {
			now.Together = then.Together
			wholes[sched.WholeOf(run, then.Together)] = true
		}
	}
	return wholes
}

func acceptanceOf(s *sched.Step) string { return fmt.Sprintf("%q %q", s.Accept, s.AcceptFiles) }

func (e *editing) nameSteps(run []sched.Step, steps []*sched.Step) {
	used := map[string]bool{}
	for _, s := range run {
		used[s.ID] = true
		e.settled[s.ID] = s.IsSettled()
	}
	for _, now := range steps {
		e.plan[now.ID] = now
		if then := e.was[now]; then != nil {
			e.idInRun[now.ID] = then.ID
			continue
		}
		e.idInRun[now.ID] = UnusedID(now.ID, used)
		used[e.idInRun[now.ID]] = true
	}
}

// needsOf returns the run's steps that one of the plan's comes after. A complete step waits
// for nothing, so what an edit has put before it is passed on.
func (e *editing) needsOf(now *sched.Step) []string {
	var needs []string
	for _, id := range now.After {
		needs = append(needs, e.idInRun[id])
		needs = append(needs, e.missedBy(e.plan[id])...)
	}
	return text.Distinct(needs)
}

// missedBy returns the steps that a complete one comes after in the plan, and has not waited for.
func (e *editing) missedBy(now *sched.Step) []string {
	then := e.was[now]
	if then == nil || !then.Stage.Complete() || then.DoneBefore() {
		return nil
	}
	missed, known := e.missed[now]
	if !known {
		missed = slices.DeleteFunc(e.needsOf(now), func(id string) bool { return slices.Contains(then.After, id) })
		e.missed[now] = missed
	}
	return missed
}

func (e *editing) tooLate(format string, args ...any) {
	e.TooLate = append(e.TooLate, "the edit came too late for step "+fmt.Sprintf(format, args...))
}

// revise notes how a step of the run differs from the plan's, which is given in the run's ids too.
func (e *editing) revise(then, now *sched.Step, step plan.Step) {
	newNeeds := slices.DeleteFunc(slices.Clone(step.After), func(id string) bool {
		return slices.Contains(then.After, id) || e.settled[id]
	})
	needsApproval := step.Approval && !then.Approval && !then.Approved
	if then.IsSettled() {
		if len(newNeeds) > 0 && !then.Done {
			e.tooLate("%s, which is complete, and does not wait for %s", then.ID, text.List(newNeeds, 5))
		}
		if !then.DoneBefore() && (needsApproval || step.Hold && !then.Hold || !slices.Equal(step.Paths, then.Paths)) {
			e.tooLate("%s, which is complete: its new marks or paths do not apply", then.ID)
		}
		after := step.After
		step = then.Step
		step.Dropped = false
		if then.DoneBefore() {
			step.After = after
		}
	}
	step.Line = then.Line
	if isSameStep(step, then.Step) {
		return
	}
	e.Revisions = append(e.Revisions, sched.Revision{
		Step:      step,
		Reworded:  requestOf(then) != requestOf(now),
		Rechecked: checksOf(then) != checksOf(now) || then.Together != now.Together,
		MustWait:  len(newNeeds) > 0 || needsApproval,
	})
}

// isSameStep compares steps as they are stored, where an empty list is none.
func isSameStep(a, b plan.Step) bool {
	first, _ := json.Marshal(a) // they hold only plain data
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// drop takes a step out of the run's plan. One that is complete keeps its work, but its checks no longer bind.
func (e *editing) drop(then *sched.Step) {
	step := then.Step
	step.Dropped = true
	if !then.Stage.Complete() || then.DoneBefore() {
		step.After = nil
		step.Together = ""
		step.Whole = false
		step.Mends = nil
	}
	e.Revisions = append(e.Revisions, sched.Revision{Step: step})
}

// dropParts drops the unfinished steps that were made for findings which the plan no longer asks to mend.
func (e *editing) dropParts(run []sched.Step) {
	isOver := map[string]bool{}
	for _, revision := range e.Revisions {
		isOver[revision.ID] = revision.Dropped || revision.Done || revision.Reworded
	}
	for _, s := range sched.Pointers(run) {
		if s.Mends != nil && isOver[s.Mends.Step] && !s.IsSettled() {
			e.drop(s)
		}
	}
}

// newStep returns a step to add. If it replaces one only for its checks, those decide
// whether the work that has landed will do.
func (e *editing) newStep(now *sched.Step, step plan.Step, tip string) sched.Step {
	added := sched.Step{Step: step, Stage: sched.Pending}
	then := e.replaces[now]
	if then != nil && then.Together == step.Together {
		added.Together = "" // that section has landed
	}
	switch {
	case then == nil || then.Done:
	case requestOf(then) != requestOf(now):
		e.tooLate("%s, which is complete: its new wording runs as step %s", then.ID, step.ID)
	default:
		e.tooLate("%s, which is complete: its new checks run as step %s", then.ID, step.ID)
		added.Approved = true
		added.Attempt.Exit = then.Attempt.Exit
		added.Next.Work = sched.Change{Base: tip, Snapshot: tip}
		added.Next.Existing = &sched.ExistingWork{From: "step " + then.ID}
	}
	return added
}
