package rerun

import (
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/store"
)

// This file finds the steps that have landed and are due again all the same.

// outdatedSince returns a test of whether the user wants a step done anew. It is
// asked about the files that are neither as a run left the target, nor as that
// run would have landed them.
func (c *carrying) outdatedSince(run store.Run) func(*sched.Step) bool {
	if c.wishes.Outdated == nil {
		return func(*sched.Step) bool { return false }
	}
	changed, err := c.repo.ChangedPaths(run.Landed, c.next.Base)
	if err == nil && run.Tip != run.Landed {
		var unlikeTip []string
		unlikeTip, err = c.repo.ChangedPaths(run.Tip, c.next.Base)
		changed = slices.DeleteFunc(changed, func(file string) bool {
			_, found := slices.BinarySearch(unlikeTip, file)
			return !found
		})
	}
	// An error means that git has dropped the run's commits, and so its work.
	return func(s *sched.Step) bool { return err != nil || c.wishes.Outdated(s.Step, changed) }
}

// followersOfReplacedSteps returns the steps of a finished run that came after
// work which the plan has since replaced. A closing step, such as one that
// formats, is then due again.
func followersOfReplacedSteps(
	run store.Run, earlier, plan []*sched.Step, same map[*sched.Step]*sched.Step,
) map[*sched.Step]bool {
	followers := map[*sched.Step]bool{}
	if run.State != store.RunFinished {
		return followers
	}
	removed := map[string]bool{}
	added := map[string]bool{}
	for _, now := range plan {
		added[now.ID] = true
	}
	for _, then := range earlier {
		if now := same[then]; now != nil {
			delete(added, now.ID)
		} else {
			removed[then.ID] = true
		}
	}
	afterRemoved := comesAfter(earlier, removed)
	afterAdded := comesAfter(plan, added)
	for then, now := range same {
		followers[then] = afterRemoved(then.ID) && afterAdded(now.ID)
	}
	return followers
}

// comesAfter returns a test of whether a step depends, however indirectly, on
// one of those that are marked.
func comesAfter(steps []*sched.Step, marked map[string]bool) func(id string) bool {
	needs := map[string][]string{}
	for _, s := range steps {
		needs[s.ID] = s.After
	}
	known := map[string]bool{}
	var test func(id string) bool
	test = func(id string) bool {
		if _, found := known[id]; !found {
			known[id] = slices.ContainsFunc(needs[id], func(need string) bool { return marked[need] || test(need) })
		}
		return known[id]
	}
	return test
}
