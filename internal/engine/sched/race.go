package sched

import (
	"cmp"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file lines up the steps that have lost a race: to a conflict, or to work
// that landed first and that they fail with. Sent back all at once, they would
// only race again. So they go one at a time, each from the snapshot of the one
// before, and are merged in batches like any other steps.

// racer is what the state machine knows of a step's races. None of it is stored:
// a resumed run merges its queue before it starts any work.
type racer struct {
	// tipSeen is the value of Run.tipMoves for the tip that the attempt builds on,
	// and tipNeeded the least that the next attempt must build on.
	tipSeen   int
	tipNeeded int
	// below is the step from whose snapshot the attempt began, if any.
	below *node
	// racesLost counts the races that the step has lost since it was last revived.
	racesLost int
}

// How many races a step may lose, at no attempt, to work from outside the run. A
// command costs no money, and may have many other runs to wait for.
const (
	outsideRaces          = 5
	outsideRacesOfCommand = 15
)

// onLostRace sends a step back. That uses no attempt if a worker may mend it. Each
// lost race means that other work has landed. The run's own work comes to an end,
// but the target may gain commits for ever, so free losses have a limit.
func (r *Run) onLostRace(s *node, failure *work.Failure) {
	s.racesLost++
	free := 0
	if s.Kind() == CommandStep {
		free = len(r.steps) - 1 + outsideRacesOfCommand
	} else if r.mayUseAgent(s) {
		free = len(r.steps) - 1 + outsideRaces
	}
	cost := usesNoAttempt
	if s.racesLost > free {
		cost = usesAttempt
	}
	s.tipNeeded = r.tipMoves
	r.retryOrFail(s, failure, cost)
}

func (s *node) hasLostRace() bool { return s.Next.LostRace || len(s.Next.Conflicted) > 0 }

// beganFromRefusedWork reports whether the attempt began from another step's snapshot
// that has been sent back since. Its own failure may then be that step's.
func (s *node) beganFromRefusedWork() bool {
	if s.below == nil {
		return false
	}
	stage := s.below.Stage
	return s.below.Attempt.Snapshot != s.Attempt.Base || stage != Queued && stage != Held && !stage.Complete()
}

// loseWithWorkBelow takes the failure of such an attempt for a lost race.
func (r *Run) loseWithWorkBelow(s *node, failure *work.Failure) {
	told := *failure
	told.Summary += "; it began from work of step " + s.below.ID + " that has been refused"
	r.onLostRace(s, &told)
}

// mayRaceWith reports whether two steps have lost races of one kind.
func (s *node) mayRaceWith(other *node) bool {
	lostAlike := s.Next.LostRace && other.Next.LostRace || overlap(s.Next.Conflicted, other.Next.Conflicted)
	return lostAlike && s.whole == other.whole
}

// moment says when a pending step may start.
type moment int

const (
	startNow moment = iota
	// afterRival is once a step that it may race with has been verified.
	afterRival
	// afterMerge is once the queue has been merged.
	afterMerge
)

// placeInLine says when a step may start, and from which step's snapshot. With
// none, it starts from the tip.
func (r *Run) placeInLine(s *node) (when moment, below *node) {
	if s.Stage != Pending || !s.hasLostRace() {
		return startNow, nil
	}
	if r.some(func(other *node) bool { return other.isOnItsWay() && s.mayRaceWith(other) }) {
		return afterRival, nil
	}
	queued := r.where(func(other *node) bool {
		if other.Stage != Queued || other.block.IsSet() || other.whole != s.whole {
			return false
		}
		// A step in a merge may land before the line, whether it has lost a race or not.
		return s.mayRaceWith(other) || other.job != nil && overlap(s.Next.Conflicted, other.Attempt.Files)
	})
	if len(queued) == 0 {
		return startNow, nil
	}
	if s.whole != nil {
		return afterRival, nil // they are about to be gathered
	}
	last := endOfLine(queued)
	// A branch is merged with its history, which must not hold another step's snapshot.
	if last == nil || s.Kind() == BranchStep || last.Kind() == BranchStep || last.tipSeen < max(s.tipNeeded, 1) {
		return afterMerge, nil
	}
	return startNow, last
}

// isOnItsWay reports whether a step will reach the merge queue, or go back, by itself.
func (s *node) isOnItsWay() bool {
	// A step that waits for a reviewer may wait for good.
	waits := s.block.IsSet() || s.Stage == Reviewing && s.job == nil
	return s.Stage.Active() && s.Stage != Queued && !waits
}

// endOfLine returns the step whose snapshot holds the work of all the others, if there is one.
func endOfLine(steps []*node) *node {
	builtOn := map[*node]bool{}
	for _, s := range steps {
		if s.below != nil && s.below.Attempt.Snapshot == s.Attempt.Base {
			builtOn[s.below] = true
		}
	}
	ends := slices.DeleteFunc(slices.Clone(steps), func(s *node) bool { return builtOn[s] })
	if len(ends) != 1 {
		return nil
	}
	return ends[0]
}

// chooseBase returns the commit that a step's next attempt begins from.
func (r *Run) chooseBase(s *node) string {
	_, s.below = r.placeInLine(s)
	if s.below != nil {
		s.tipSeen = s.below.tipSeen
		return s.below.Attempt.Snapshot
	}
	s.tipSeen = r.tipMoves
	s.tipNeeded = r.tipMoves
	start, _ := r.startOf(s)
	return start
}

// sortForMerge puts a batch in the order to stack it in: the plan's, but that the
// losers of races go first, so as not to lose again, each after the one it builds on.
func sortForMerge(batch []*node) {
	bySnapshot := map[string]*node{}
	for _, s := range batch {
		if s.hasLostRace() && s.Attempt.Snapshot != s.Attempt.Base {
			bySnapshot[s.Attempt.Snapshot] = s
		}
	}
	rank := map[*node]int{}
	for _, s := range batch {
		if !s.hasLostRace() || s.Kind() == BranchStep {
			rank[s] = len(batch) + 1
			continue
		}
		for below := bySnapshot[s.Attempt.Base]; below != nil && rank[s] < len(batch); {
			rank[s]++
			below = bySnapshot[below.Attempt.Base]
		}
	}
	slices.SortFunc(batch, func(a, b *node) int { return cmp.Or(cmp.Compare(rank[a], rank[b]), byPosition(a, b)) })
}
