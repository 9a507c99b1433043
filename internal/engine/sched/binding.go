package sched

import "slices"

// This file says whose acceptance a tree must pass.

// Binding returns those of the steps whose acceptance a tree that holds them all must
// pass. A step's acceptance stops binding once a step that depends on it has changed the
// tree, since later work may rightly undo it. It binds again if that change is undone.
func Binding(steps []Step) []Step {
	g := newReleases(steps)
	promised := g.promised(steps)
	for i := range steps {
		if s := &steps[i]; !s.DoneBefore() && g.changesTree(s) {
			g.releaseNeeds(s, false)
		}
	}
	return slices.DeleteFunc(promised, func(s Step) bool { return g.released[s.ID] })
}

// Promised returns those of the steps whose acceptance should pass to the end of the run,
// whether it binds or not. Work that breaks one is in doubt.
func Promised(steps []Step) []Step { return newReleases(steps).promised(steps) }

type releases struct {
	byID     map[string]*Step
	released map[string]bool
	undone   map[string]bool
	// visited holds the steps whose needs have been released by this run's work.
	visited map[string]bool
}

func newReleases(steps []Step) releases {
	g := releases{
		byID:     make(map[string]*Step, len(steps)),
		released: map[string]bool{},
		undone:   map[string]bool{},
		visited:  map[string]bool{},
	}
	for i := range steps {
		g.byID[steps[i].ID] = &steps[i]
		for _, undone := range steps[i].Undoes {
			g.undone[undone] = true
		}
	}
	for _, s := range steps {
		if s.Mends != nil && g.undone[s.ID] {
			g.undone[s.Mends.Step] = true // its findings are back
		}
	}
	return g
}

func (g releases) promised(steps []Step) []Step {
	broken := map[string]bool{}
	anyStands := false
	for i := range steps {
		switch s := &steps[i]; {
		case !g.changesTree(s):
		case s.DoneBefore():
			// What an earlier run landed is older than this run's work, whatever the
			// plan's order says. So it releases only other such steps.
			g.releaseNeeds(s, true)
		default:
			anyStands = anyStands || s.Kind() != UndoStep
			for _, id := range s.Attempt.Findings.Breaks {
				broken[id] = true
			}
		}
	}
	restsOnUndone := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(steps), func(s Step) bool {
		// A step that only checks has nothing left to check once the work before it is undone.
		onlyChecks := s.FirstCommit() == ""
		checksNothing := onlyChecks && len(g.undone) > 0 && (!anyStands || g.restsOnUndone(&s, restsOnUndone))
		waived := s.Done || s.Dropped || s.Earlier != nil && s.Earlier.Waived
		return g.released[s.ID] || g.undone[s.ID] || broken[s.ID] || waived || checksNothing
	})
}

// restsOnUndone reports whether a step depends on one that has been undone, directly or not.
func (g releases) restsOnUndone(s *Step, known map[string]bool) bool {
	rests, found := known[s.ID]
	if !found {
		rests = slices.ContainsFunc(s.After, func(id string) bool {
			return g.undone[id] || g.byID[id] != nil && g.restsOnUndone(g.byID[id], known)
		})
		known[s.ID] = rests
	}
	return rests
}

// changesTree reports whether a step has made a change that still stands.
func (g releases) changesTree(s *Step) bool {
	reverted := s.Earlier != nil && s.Earlier.RevertedBy != ""
	return s.FirstCommit() != "" && !g.undone[s.ID] && !reverted
}

func (g releases) releaseNeeds(s *Step, onlyDoneBefore bool) {
	for _, id := range s.After {
		need := g.byID[id]
		if need == nil || g.visited[id] || onlyDoneBefore && (g.released[id] || !need.DoneBefore()) {
			continue
		}
		g.released[id] = true
		g.visited[id] = !onlyDoneBefore
		g.releaseNeeds(need, onlyDoneBefore)
	}
}
