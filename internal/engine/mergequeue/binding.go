package mergequeue

import (
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/sched"
)

// Binding returns those of the steps whose acceptance a tree that holds them all
// must pass. A step's acceptance stops binding once a step that depends on it has
// changed the tree, since later work may rightly undo it. It binds again if that
// change is undone or reverted.
func Binding(steps []sched.Step) []sched.Step {
	g := releases{byID: map[string]*sched.Step{}, released: map[string]bool{}, undone: map[string]bool{}}
	for i := range steps {
		g.byID[steps[i].ID] = &steps[i]
		for _, undone := range steps[i].Undoes {
			g.undone[undone] = true
		}
	}
	for _, s := range steps {
		if !s.DoneBefore() && g.changesTree(s) {
			g.releaseNeeds(&s, false)
		}
	}
	// What an earlier run landed is older than this run's work, whatever the
	// plan's order says. So it releases only other such steps.
	for _, s := range steps {
		if s.DoneBefore() && g.changesTree(s) {
			g.releaseNeeds(&s, true)
		}
	}
	return slices.DeleteFunc(slices.Clone(steps), func(s sched.Step) bool {
		return g.released[s.ID] || g.undone[s.ID] || s.Done || s.Earlier != nil && s.Earlier.Waived
	})
}

type releases struct {
	byID     map[string]*sched.Step
	released map[string]bool
	undone   map[string]bool
}

// changesTree reports whether a step has made a change that still stands.
func (g releases) changesTree(s sched.Step) bool {
	reverted := s.Earlier != nil && s.Earlier.RevertedBy != ""
	return s.FirstCommit() != "" && !g.undone[s.ID] && !reverted
}

func (g releases) releaseNeeds(s *sched.Step, onlyDoneBefore bool) {
	for _, id := range s.After {
		need := g.byID[id]
		if need == nil || g.released[id] || onlyDoneBefore && !need.DoneBefore() {
			continue
		}
		g.released[id] = true
		g.releaseNeeds(need, onlyDoneBefore)
	}
}
