package rerun

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Wishes holds the steps that the user wants run whatever earlier runs have done.
type Wishes struct {
	Redo []string
	// Outdated, if set, is asked of each step that an earlier run has done, with
	// the files that have changed on the target since.
	Outdated func(step plan.Step, changed []string) bool
}

// Carried is what Carry has noticed.
type Carried struct {
	// Rewritten is set if landed work was found in other commits than were stored.
	Rewritten bool
	Warnings  []string
}

// carrying is one call of Carry.
type carrying struct {
	*History
	Carried
	wishes Wishes
	steps  []*sched.Step
	// decided holds the ids of the steps that no older run has a say about.
	decided map[string]bool
	// recorded holds the ids of those that a run in the store has completed, and redone of
	// those that are to run in any case.
	recorded map[string]bool
	redone   map[string]bool
}

// Carry fills in the steps of a new run: it marks those that earlier runs have
// landed, and gives the others any work that was saved for them.
func (h *History) Carry(steps []sched.Step, wishes Wishes) (Carried, error) {
	c := carrying{History: h, wishes: wishes, steps: sched.Pointers(steps), decided: map[string]bool{}}
	c.recorded = map[string]bool{}
	for _, id := range wishes.Redo {
		c.decided[id] = true
	}
	for _, s := range c.steps {
		if len(wishes.Redo) > 0 && s.IsMember() && c.decided[sched.WholeOf(steps, s.Together).ID] {
			c.decided[s.ID] = true
		}
	}
	c.redone = maps.Clone(c.decided)
	defer c.settleWholes()
	for _, run := range h.runs {
		if len(c.decided) == len(steps) {
			break
		}
		samePlan, err := c.carryFrom(run)
		if err != nil {
			return c.Carried, err
		}
		if !samePlan {
			break
		}
	}
	err := c.carryFromCommits()
	return c.Carried, err
}

// carryFrom decides the steps that one earlier run shares with the new one.
func (c *carrying) carryFrom(run store.Run) (samePlan bool, err error) {
	loaded, err := stored.Steps(c.db, run.ID)
	if err != nil {
		return false, err
	}
	earlier := sched.Pointers(loaded)
	same, byOrder := matchSteps(earlier, c.steps)
	// A finished plan with a new title and other steps is a new plan in an old file.
	isGone := func(then *sched.Step) bool { return same[then] == nil && !then.Whole && then.Mends == nil }
	if run.Title != c.next.Title && run.State == store.RunFinished && slices.ContainsFunc(earlier, isGone) {
		return false, nil
	}
	found, err := Trace(c.repo, run, loaded, c.next.Base)
	if err != nil {
		return false, err
	}
	outdated := c.outdatedSince(run)
	dueAgain := followersOfReplacedSteps(run, earlier, c.steps, same)
	undone := undoneSteps(loaded, found)
	undoneCommits, err := c.undoneInOlderRuns(run)
	if err != nil {
		return false, err
	}
	c.inheritRewordedWork(run, earlier, same)
	for _, then := range earlier {
		now := same[then]
		if now == nil || c.decided[now.ID] {
			continue
		}
		c.decided[now.ID] = true
		now.Saved = savedParts(then, earlier, run.ID, found)
		c.recorded[now.ID] = then.IsSettled() && !then.Done
		if outdated(now) || dueAgain[then] || undone[then.ID] || undoneCommits[then.FirstCommit()] {
			continue
		}
		if found.Whole {
			now.LandedDoubts = then.LandedDoubts
		}
		c.inherit(now, then, run, found)
		if byOrder[then] && now.Earlier != nil {
			c.warn("step %s is taken for step %s of run %s by its place alone, as others have the same text: "+
				"if it is new, run the plan with --redo %s", now.ID, then.ID, run.ID, text.Quote(now.ID))
		}
	}
	c.inheritSections(earlier, same)
	return true, nil
}

func (c *carrying) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// inherit gives a step what became of it in an earlier run.
func (c *carrying) inherit(now, then *sched.Step, run store.Run, found Traced) {
	fate := found.fates[then.ID]
	landed := (then.Stage.Complete() || then.Earlier != nil) && found.Holds(then.ID)
	newChecks := !slices.Equal(now.Accept, then.Accept) || !slices.Equal(now.AcceptFiles, then.AcceptFiles)
	from := "run " + run.ID
	switch {
	case now.Done || then.Done:
	case landed && newChecks && fate.RevertedBy == "":
		// Its new checks decide whether the work that has landed will do.
		now.Approved = true
		now.Attempt.Exit = then.Attempt.Exit
		now.Next.Work = sched.Change{Base: c.next.Base, Snapshot: c.next.Base}
		now.Next.Existing = &sched.ExistingWork{From: from}
		now.LandedDoubts = doubtsAboutChange(then)
	case landed:
		c.inheritLanding(now, then, run, fate)
	case fate.Suspect != "":
		now.Unsure = fmt.Sprintf("it was done in run %s, and commit %s of %s may hold that work in another form",
			run.ID, text.ShortCommit(fate.Suspect), run.Target)
	case then.Unsure != "":
		now.Unsure = then.Unsure
	case then.Stage == sched.Taken:
		leaveWithPerson(now, then)
	case then.Earlier != nil && !then.Stage.Complete():
	case now.Kind() == sched.FixStep && then.Folder == "":
		now.Next.Hints = then.Next.Hints
	case then.Stage.Complete() && then.Commit != "", hasUnjudgedWork(then):
		now.Author = then.Author
		now.Next.ToldOfSecret = then.Next.ToldOfSecret
		now.Folder = then.Folder
		now.WasHeld = then.Stage == sched.Held || then.WasHeld && then.ApprovedSnapshot == ""
		hadLanded := then.Stage == sched.Landed || then.Earlier != nil
		now.Approved = then.Approved
		now.Attempt.Exit = then.Attempt.Exit
		now.Next.Work = then.Next.Work
		now.Next.Existing = cmp.Or(then.Next.Existing, &sched.ExistingWork{From: from, IfPresent: hadLanded})
		now.Next.Answers = then.Next.Answers
		now.Next.Hints = then.Next.Hints
	case checksOf(now) != checksOf(then) && canGoOnFrom(then, now):
		goOnFrom(then, now, "The step's checks or paths have been changed since "+from+".")
	default:
		now.Next.Answers = then.Next.Answers
		now.Next.Hints = then.Next.Hints
	}
}

// doubtsAboutChange returns the doubts about what a step has changed. New checks
// cannot find those again, since the change is then part of their base.
func doubtsAboutChange(s *sched.Step) []sched.Doubt {
	isNoChange := func(doubt sched.Doubt) bool { return doubt.Kind == sched.NoChange }
	return slices.DeleteFunc(slices.Clone(s.Attempt.Findings.Doubts), isNoChange)
}

// leaveWithPerson has a step stay with the person who took it from an earlier run.
func leaveWithPerson(now, then *sched.Step) {
	now.Stage = sched.Taken
	now.Folder = then.Folder
	now.Reason = then.Reason
	now.Next.Work = then.Next.Work
}

func hasUnjudgedWork(s *sched.Step) bool {
	return s.Stage.HasSnapshot() || s.Stage == sched.Held || s.Next.Existing != nil || s.HandedIn && !s.Stage.Complete()
}

// inheritLanding marks a step as done by an earlier run.
func (c *carrying) inheritLanding(now, then *sched.Step, run store.Run, fate worktree.Fate) {
	landing := sched.EarlierLanding{Run: run.ID, Step: then.ID, Commit: then.Commit}
	landing.Verified = then.Verified && then.Broken == ""
	if then.Earlier != nil {
		landing = *then.Earlier
	}
	if fate.Holder != cmp.Or(landing.Copy, landing.Commit) {
		c.Rewritten = true
	}
	landing.Copy = ""
	if fate.Holder != landing.Commit {
		landing.Copy = fate.Holder
	}
	landing.RevertedBy = fate.RevertedBy
	landing.Waived = false
	now.Earlier = &landing
	now.Next.Work = then.Next.Work
	now.Attempt.Exit = then.Attempt.Exit
	now.Attempt.Base = then.Attempt.Base
	now.Attempt.Snapshot = then.Attempt.Snapshot
	now.Attempt.Files = then.Attempt.Files
	if landing.RevertedBy != "" {
		c.warn("step %s landed in run %s and was reverted by %s: to run it again, run the plan with --redo %s",
			now.ID, landing.Run, text.ShortCommit(landing.RevertedBy), text.Quote(now.ID))
		return
	}
	now.Attempt.Findings = then.Attempt.Findings
}
