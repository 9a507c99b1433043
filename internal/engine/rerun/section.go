package rerun

import (
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/sched"
)

// This file carries sections over. As a rule each member brings its own work, and the
// whole is gathered anew.

func membersOf(whole *sched.Step, steps []*sched.Step) []*sched.Step {
	isOther := func(s *sched.Step) bool { return s.Together != whole.Together || !s.IsMember() }
	return slices.DeleteFunc(slices.Clone(steps), isOther)
}

// inheritSections keeps each whole that has inherited work, and so perhaps a repair, if the
// plan still asks for just the members that it holds.
func (c *carrying) inheritSections(earlier []*sched.Step, same map[*sched.Step]*sched.Step) {
	for _, then := range earlier {
		now := same[then]
		if then.Kind() != sched.WholeStep || now == nil || now.Kind() != sched.WholeStep {
			continue
		}
		hasItsWork := now.Next.Work.Snapshot != "" && now.Next.Work == then.Next.Work
		if !hasItsWork || then.Stage == sched.Landed || now.Section.Snapshot != "" {
			continue
		}
		members := membersOf(then, earlier)
		hasChanged := func(member *sched.Step) bool {
			again := same[member]
			isKept := again != nil && again.Together == now.Together && again.Next.Work == member.Next.Work
			return !member.HandedIn || !isKept || checksOf(again) != checksOf(member)
		}
		if slices.ContainsFunc(members, hasChanged) || len(members) != len(membersOf(now, c.steps)) {
			continue
		}
		now.Section = then.Section
		now.Attempt.Provider = then.Attempt.Provider
		for _, member := range members {
			again := same[member]
			again.Stage = sched.Gathered
			again.HandedIn = true
			again.Reason = sched.LandsWith(now.ID)
			again.Next.Existing = nil
			again.Attempt = member.Attempt
			again.Attempt.Number = 0
		}
	}
}

// settleWholes has every other whole follow its members: it is done if they all are, and else begins anew.
func (c *carrying) settleWholes() {
	for _, whole := range c.steps {
		if !whole.Whole || whole.Section.Snapshot != "" {
			continue
		}
		isOpen := len(membersOf(whole, c.steps)) > 0
		if !isOpen && whole.DoneBefore() {
			continue
		}
		*whole = sched.Step{Step: whole.Step, Alias: whole.Alias, Stage: sched.Pending, WasHeld: whole.WasHeld}
		for _, s := range c.steps {
			if !isOpen && s.Together == whole.Together && s.Earlier != nil && !s.Whole {
				whole.Earlier = &sched.EarlierLanding{Run: s.Earlier.Run, Verified: s.Earlier.Verified}
			}
		}
	}
}
