package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/queue"
)

// node is a step with its place in the graph. None of that is stored.
type node struct {
	Step
	position int
	links

	// job is the job that has the step now, if any.
	job *job
	// block keeps the step from going on, until the run is resumed or the block lifts.
	block queue.Block
	// notBefore is when the step may start again, after set-up has failed.
	notBefore time.Time
	// roundFailedOn is the commit on which a FixStep has last been given up.
	roundFailedOn string
	racer
	// gathering is set while a whole has a StartGather, and gatheredOn is the tip of the last.
	gathering  bool
	gatheredOn string
	// partsWaitSince is when the first of a whole's parts came that have yet to be gathered.
	partsWaitSince time.Time
}

// links is what follows from the edges of the graph.
type links struct {
	// needs holds the steps to wait for. A step that was done before the run
	// stands for those that it needs in its turn.
	needs    []*node
	neededBy []*node
	// whole is set for a member of a section, and members for its whole.
	whole   *node
	members []*node
	// unmet counts the needs that are not complete.
	unmet int
	// chain is the length of the longest chain of steps that starts here, and
	// depth that of the longest that leads here.
	chain int
	depth int
}

// graph holds a run's steps in plan order.
type graph struct {
	steps []*node
	byID  map[string]*node
	// byGroup holds the steps of each heading, and inStage counts those in each stage.
	// With them, no event has to visit every step.
	byGroup map[string][]*node
	inStage map[Stage]int
	// wholes holds the whole of each section, in plan order.
	wholes []*node
}

func newGraph(steps []Step) graph {
	g := graph{byID: make(map[string]*node, len(steps)), byGroup: map[string][]*node{}, inStage: map[Stage]int{}}
	g.add(steps)
	return g
}

// add puts steps at the end of the graph, and returns their nodes.
func (g *graph) add(steps []Step) []*node {
	first := len(g.steps)
	for _, step := range steps {
		s := &node{Step: step, position: len(g.steps)}
		g.steps = append(g.steps, s)
		g.byID[s.ID] = s
		g.inStage[s.Stage]++
	}
	// An edit may have changed any step's heading.
	clear(g.byGroup)
	for _, s := range g.steps {
		if !s.Whole {
			g.byGroup[s.Group] = append(g.byGroup[s.Group], s)
		}
	}
	g.relink()
	return g.steps[first:]
}

func (g *graph) relink() {
	for _, s := range g.steps {
		s.links = links{}
	}
	g.linkSections()
	g.link()
	g.measure()
}

// link works out who waits for whom.
func (g *graph) link() {
	known := map[*node][]*node{}
	for _, s := range g.steps {
		if s.DoneBefore() {
			continue
		}
		s.needs = s.needsWithSections(g.needsOf(s, known))
		for _, need := range s.needs {
			need.neededBy = append(need.neededBy, s)
			if !need.Stage.Complete() {
				s.unmet++
			}
		}
	}
}

func (g *graph) needsOf(s *node, known map[*node][]*node) []*node {
	needs, found := known[s]
	if found {
		return needs
	}
	for _, id := range s.After {
		need := g.byID[id]
		if need.DoneBefore() {
			needs = append(needs, g.needsOf(need, known)...)
		} else {
			needs = append(needs, need)
		}
	}
	slices.SortFunc(needs, byPosition)
	known[s] = slices.Compact(needs)
	return known[s]
}

func (g *graph) measure() {
	for _, s := range g.steps {
		s.measureChain()
	}
	// A step's chain is longer than that of any step after it, so this order
	// visits each step after all that it needs.
	longestFirst := func(a, b *node) int { return cmp.Compare(b.chain, a.chain) }
	for _, s := range slices.SortedFunc(slices.Values(g.steps), longestFirst) {
		for _, next := range s.neededBy {
			next.depth = max(next.depth, s.depth+1)
		}
	}
}

func (s *node) measureChain() int {
	if s.chain == 0 {
		for _, next := range s.neededBy {
			s.chain = max(s.chain, next.measureChain())
		}
		s.chain++
	}
	return s.chain
}

// where returns the steps that match, in plan order.
func (g *graph) where(match func(*node) bool) []*node {
	var steps []*node
	for _, s := range g.steps {
		if match(s) {
			steps = append(steps, s)
		}
	}
	return steps
}

func (g *graph) some(match func(*node) bool) bool { return slices.ContainsFunc(g.steps, match) }

func isComplete(s *node) bool { return s.Stage.Complete() }
func isGivenUp(s *node) bool  { return s.Stage.GivenUp() }
func isOpen(s *node) bool     { return !s.Stage.Ended() }

// copies returns the steps as they are now, for an effect to carry.
func copies(nodes []*node) []Step {
	steps := make([]Step, len(nodes))
	for i, s := range nodes {
		steps[i] = s.Step
	}
	return steps
}

// count returns the number of steps whose stage matches.
func (g *graph) count(match func(Stage) bool) int {
	n := 0
	for stage, steps := range g.inStage {
		if match(stage) {
			n += steps
		}
	}
	return n
}

func without(nodes []*node, s *node) []*node {
	if len(nodes) > 0 && nodes[0] == s {
		return nodes[1:]
	}
	return slices.DeleteFunc(nodes, func(other *node) bool { return other == s })
}

func byPosition(a, b *node) int { return cmp.Compare(a.position, b.position) }

// byUrgency puts first the step with the longest chain after it. Of two such,
// the one that is further along a chain goes first.
func byUrgency(a, b *node) int {
	return cmp.Or(cmp.Compare(b.chain, a.chain), cmp.Compare(b.depth, a.depth), byPosition(a, b))
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
