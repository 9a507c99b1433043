package plan

import (
	"cmp"
	"slices"
	"strconv"
)

// draft is a step whose After holds only what the plan wrote out.
type draft struct {
	Step
	// placed is set when After replaces the order of the document.
	placed bool
	// joins is set when the step runs beside the draft before it.
	joins bool
	// group tells apart groups that have the same heading.
	group int
	// position orders the steps that share a line, as in minified JSON.
	position int
}

// sequence works out dependencies from layout. Steps come in stages, and a
// stage waits for the earlier steps that nothing else waits for.
type sequence struct {
	// earlier is what the current stage waits for, and stage its own steps.
	earlier, stage []string
	covered, done  map[string]bool
}

func newSequence(steps int) *sequence {
	return &sequence{covered: make(map[string]bool, steps), done: map[string]bool{}}
}

// nextStage closes the current stage.
func (q *sequence) nextStage() {
	q.earlier = slices.DeleteFunc(slices.Concat(q.earlier, q.stage), func(id string) bool { return q.covered[id] })
	q.stage = nil
}

// add puts a step, with its final After, in the current stage.
func (q *sequence) add(s Step) {
	q.stage, q.done[s.ID] = append(q.stage, s.ID), s.Done
	for _, id := range s.After {
		// A ticked step waits for nothing, so it cannot stand in for an open one.
		if !s.Done || q.done[id] {
			q.covered[id] = true
		}
	}
}

// link gives each draft its dependencies, and validates the result.
func link(drafts []*draft) ([]Step, error) {
	q := newSequence(len(drafts))
	steps := make([]Step, len(drafts))
	edges := 0
	for i, d := range drafts {
		if !d.joins {
			q.nextStage()
		}
		s := d.Step
		if !d.placed {
			s.After = slices.Concat(q.earlier, s.After)
		}
		s.After = unique(s.After)
		if edges += len(s.After); edges > maxEdges {
			return nil, tooManyEdges(s.Line)
		}
		q.add(s)
		steps[i] = s
	}
	return steps, (&Plan{Steps: steps}).Validate()
}

// resolve applies the options to the drafts, and returns the plan's steps.
func (r *reading) resolve() ([]Step, error) {
	if r.opts.Order == OrderParallel {
		for i, d := range r.drafts {
			d.joins = i > 0 && (d.joins || r.opts.Unit == UnitHeading || d.group == r.drafts[i-1].group)
		}
	}
	steps, err := link(r.drafts)
	if err == nil && r.opts.Order == OrderSerial {
		order, _ := sorted(steps)
		chain := make([]*draft, len(order))
		for i, j := range order {
			chain[i] = &draft{Step: r.drafts[j].Step}
		}
		steps, err = link(chain)
	}
	position := make(map[string]int, len(steps))
	for _, d := range r.drafts {
		position[d.ID] = d.position
	}
	slices.SortStableFunc(steps, func(a, b Step) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(position[a.ID], position[b.ID]))
	})
	return steps, err
}

// unique returns the list without repeats, or nil for an empty one.
func unique(list []string) []string {
	var out []string
	seen := make(map[string]bool, len(list))
	for _, s := range list {
		if !seen[s] {
			seen[s], out = true, append(out, s)
		}
	}
	return out
}

// renameRepeats keeps a plan readable whose own tool allows an id twice.
func (r *reading) renameRepeats() {
	seen := map[string]int{}
	for _, d := range r.drafts {
		id := d.ID
		if seen[id]++; seen[id] > 1 {
			d.ID += "-" + strconv.Itoa(seen[id])
			r.warn(d.Line, "the id %q is used again, so this step is %q", id, d.ID)
		}
	}
}

// mergeGroups makes one step of each group, for UnitHeading.
func (r *reading) mergeGroups() error {
	if _, err := link(r.drafts); err != nil {
		return err
	}
	slices.SortStableFunc(r.drafts, func(a, b *draft) int { return cmp.Compare(a.Line, b.Line) })
	var groups [][]*draft
	owner := map[string]string{}
	for i, d := range r.drafts {
		if i == 0 || d.group != r.drafts[i-1].group {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], d)
		owner[d.ID] = strconv.Itoa(len(groups))
	}
	r.drafts = nil
	for _, items := range groups {
		d, err := merge(items, owner)
		if err != nil {
			return err
		}
		d.Title = cmp.Or(d.Group, r.title, items[0].Title)
		r.drafts = append(r.drafts, d)
	}
	return nil
}

func merge(items []*draft, owner map[string]string) (*draft, error) {
	first := items[0]
	d := &draft{placed: true, Step: Step{ID: owner[first.ID], Group: first.Group, Context: first.Context, Line: first.Line}}
	d.Done = !slices.ContainsFunc(items, func(it *draft) bool { return !it.Done })
	var body []byte
	anyPath := false
	for _, it := range items {
		body = append(body, listItem("- "+box(it.Done), it.Title, it.Body)...)
		if it.Done && !d.Done {
			continue
		}
		const fix = "use --unit item, or move the item under a heading of its own"
		if it.Run != "" && len(items) > 1 {
			return nil, fault(it.Line, fix, "an item with `run` cannot share a step with other items")
		}
		d.Run, d.Provider, d.Model = it.Run, cmp.Or(d.Provider, it.Provider), cmp.Or(d.Model, it.Model)
		if cmp.Or(it.Provider, d.Provider) != d.Provider || cmp.Or(it.Model, d.Model) != d.Model {
			return nil, fault(it.Line, fix, "the items of this section name different providers or models")
		}
		d.Accept, d.AcceptFiles = append(d.Accept, it.Accept...), append(d.AcceptFiles, it.AcceptFiles...)
		d.Paths, anyPath = append(d.Paths, it.Paths...), anyPath || len(it.Paths) == 0
		d.Approval, d.placed = d.Approval || it.Approval, d.placed && it.placed
		for _, id := range it.After {
			if owner[id] != d.ID {
				d.After = append(d.After, owner[id])
			}
		}
	}
	if anyPath {
		d.Paths = nil
	}
	d.Body = string(body[:len(body)-1])
	d.Accept, d.AcceptFiles, d.Paths = unique(d.Accept), unique(d.AcceptFiles), unique(d.Paths)
	return d, nil
}
