package plan

import (
	"cmp"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// parsedStep is a step whose After holds only the dependencies that the plan writes out.
type parsedStep struct {
	Step
	// explicitAfter is set when After replaces the order of the document.
	explicitAfter bool
	// withPrevious is set when the step runs in parallel with the one before it.
	withPrevious bool
	// group identifies the step's group, since two groups may have the same heading.
	group int
	// index orders the steps that share a line, as in minified JSON.
	index int
	// isSection is set when the step is a whole section, and not an item.
	isSection bool
}

// sequence works out dependencies from the layout. Steps come in stages. The steps of a
// stage run in parallel, and wait for the earlier steps that nothing else waits for.
type sequence struct {
	// waitsFor holds the ids that the current stage waits for.
	waitsFor []string
	// stage holds the ids of the current stage.
	stage []string
	// awaited holds the ids that some step waits for already.
	awaited map[string]bool
	done    map[string]bool
}

func newSequence(steps int) *sequence {
	return &sequence{awaited: make(map[string]bool, steps), done: map[string]bool{}}
}

// nextStage ends the current stage and starts an empty one.
func (q *sequence) nextStage() {
	q.waitsFor = slices.DeleteFunc(slices.Concat(q.waitsFor, q.stage), func(id string) bool { return q.awaited[id] })
	q.stage = nil
}

// add puts a step, with its final After, in the current stage.
func (q *sequence) add(s Step) {
	q.stage = append(q.stage, s.ID)
	q.done[s.ID] = s.Done
	for _, id := range s.After {
		// A ticked step never really waits, so later steps must wait for its open dependencies.
		if !s.Done || q.done[id] {
			q.awaited[id] = true
		}
	}
}

// addDependencies gives each step the dependencies that the layout implies, and validates the result.
func addDependencies(parsed []*parsedStep) ([]Step, error) {
	q := newSequence(len(parsed))
	steps := make([]Step, len(parsed))
	edges := 0
	for i, p := range parsed {
		if !p.withPrevious {
			q.nextStage()
		}
		s := p.Step
		if !p.explicitAfter {
			s.After = slices.Concat(q.waitsFor, s.After)
		}
		s.After = text.Distinct(s.After)
		edges += len(s.After)
		if edges > maxEdges {
			return nil, tooManyEdges(s.Line)
		}
		q.add(s)
		steps[i] = s
	}
	return steps, (&Plan{Steps: steps}).Validate()
}

// orderSteps applies the Order option, and returns the finished steps in the order of the document.
func (r *reader) orderSteps() ([]Step, error) {
	if r.opts.Order == OrderParallel {
		for i := 1; i < len(r.steps); i++ {
			if r.opts.Unit == UnitHeading || r.steps[i].group == r.steps[i-1].group {
				r.steps[i].withPrevious = true
			}
		}
	}
	steps, err := addDependencies(r.steps)
	if err == nil && r.opts.Order == OrderSerial {
		steps, err = r.chainSteps(steps)
	}
	if err != nil {
		return nil, err
	}
	index := make(map[string]int, len(steps))
	for _, p := range r.steps {
		index[p.ID] = p.index
	}
	slices.SortStableFunc(steps, func(a, b Step) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(index[a.ID], index[b.ID]))
	})
	return steps, nil
}

// chainSteps makes the steps run one at a time, in an order that their dependencies allow.
func (r *reader) chainSteps(steps []Step) ([]Step, error) {
	order, _ := topologicalOrder(steps)
	chain := make([]*parsedStep, len(order))
	for i, j := range order {
		chain[i] = &parsedStep{Step: r.steps[j].Step}
	}
	return addDependencies(chain)
}

func indexByID(steps []Step) map[string]int {
	index := make(map[string]int, len(steps))
	for i, s := range steps {
		index[s.ID] = i
	}
	return index
}

// topologicalOrder returns the steps' indexes so that each comes after its dependencies, and
// otherwise in the order given. If there is no such order, it returns a cycle.
func topologicalOrder(steps []Step) (order, cycle []int) {
	index := indexByID(steps)
	visited := make([]bool, len(steps))
	finished := make([]bool, len(steps))
	var stack []int
	// visit reports false once it has found a cycle.
	var visit func(i int) bool
	visit = func(i int) bool {
		if finished[i] {
			return true
		}
		if visited[i] {
			cycle = stack[slices.Index(stack, i):]
			return false
		}
		visited[i] = true
		stack = append(stack, i)
		for _, id := range steps[i].After {
			j, known := index[id]
			if known && !visit(j) {
				return false
			}
		}
		stack = stack[:len(stack)-1]
		finished[i] = true
		order = append(order, i)
		return true
	}
	for i := range steps {
		if !visit(i) {
			return nil, cycle
		}
	}
	return order, nil
}
