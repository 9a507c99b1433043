package sched

import (
	"cmp"
	"slices"
)

// The most steps of each kind in Surroundings. They keep a prompt short in any plan.
const (
	maxSiblings = 20
	maxNeeds    = 8
	maxRivals   = 3
)

// Surroundings holds the other steps that a step's agent is told of.
type Surroundings struct {
	// Siblings holds the nearest steps under the same heading, and MoreSiblings counts the rest.
	Siblings     []Step
	MoreSiblings int
	// Needs holds the last of the steps that it depends on, and MoreNeeds counts the rest.
	Needs     []Step
	MoreNeeds int
	// Rivals holds the latest complete steps that changed the files in which it has met conflicts.
	Rivals []Step
}

// surroundings returns those of each step of a group, by id.
func (r *Run) surroundings(group []*node) map[string]Surroundings {
	byID := map[string]Surroundings{}
	for _, s := range group {
		if s.Kind() == CommandStep || s.Kind() == UndoStep {
			continue
		}
		var needs []*node
		for _, id := range s.After {
			needs = append(needs, r.byID[id])
		}
		needs = append(needs, s.members...)
		around := Surroundings{MoreNeeds: max(0, len(needs)-maxNeeds)}
		around.Needs = copies(needs[around.MoreNeeds:])
		around.Siblings, around.MoreSiblings = r.nearestSiblings(s)
		if len(s.Next.Conflicted) > 0 {
			rivals := r.where(func(other *node) bool {
				isBelow := other.Stage.Complete() && !other.Whole || other.HandedIn && other.whole == s.whole
				isRival := isBelow && !slices.Contains(needs, other)
				return isRival && overlap(s.Next.Conflicted, other.Attempt.Files)
			})
			slices.SortStableFunc(rivals, func(a, b *node) int { return cmp.Compare(b.Place, a.Place) })
			around.Rivals = copies(rivals[:min(len(rivals), maxRivals)])
		}
		byID[s.ID] = around
	}
	return byID
}

func (r *Run) nearestSiblings(s *node) (nearest []Step, more int) {
	if s.Kind() == WholeStep {
		return nil, 0 // its heading has only its members
	}
	group := r.byGroup[s.Group]
	more = max(0, len(group)-1-maxSiblings)
	at, _ := slices.BinarySearchFunc(group, s, byPosition)
	first := min(max(0, at-maxSiblings/2), more)
	return copies(without(slices.Clone(group[first:first+len(group)-more]), s)), more
}
