package web

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
)

// graph is a drawing of the order of a run's steps, from left to right.
//
// Steps with the same dependencies and the same dependents share a box, and the
// lines join boxes. So a group of 500 steps that follows another has one line.
type graph struct {
	Width, Height int
	// Node is the size of each step.
	Node nodeSize
	// Named is set if the steps have room for their names.
	Named bool
	Boxes []*box
	// Lines holds SVG paths.
	Lines []string
}

type nodeSize struct {
	Width, Height int
	// gap is the space around a step in its box, and columnGap that between two columns of boxes.
	gap, columnGap int
	// rows is the most steps that stand above one another in a box.
	rows int
}

type box struct {
	X, Y, Width, Height int
	Nodes               []node

	column int
	// after holds the boxes that this one depends on.
	after []*box
}

type node struct {
	stepRow
	X, Y int
}

const (
	// maxNamedSteps is the most steps that are drawn with their names.
	maxNamedSteps = 48
	boxGap        = 8
)

var (
	namedNode = nodeSize{Width: 200, Height: 28, gap: 5, columnGap: 40, rows: 4}
	smallNode = nodeSize{Width: 13, Height: 13, gap: 3, columnGap: 20, rows: 10}
)

// dependencies returns, for each step, the sorted indexes of those that it depends on.
func dependencies(run *squad.Status, p *plan.Plan) [][]int {
	indexes := map[string]int{}
	for i, step := range run.Steps {
		indexes[step.ID] = i
	}
	after := make([][]int, len(run.Steps))
	for _, step := range p.Steps {
		i, known := indexes[step.ID]
		if !known {
			continue // it was added after the run's status was read
		}
		for _, id := range step.After {
			if dependency, known := indexes[id]; known {
				after[i] = append(after[i], dependency)
			}
		}
		slices.Sort(after[i])
	}
	return after
}

func layOut(steps []stepRow, after [][]int) graph {
	g := graph{Node: smallNode, Named: len(steps) <= maxNamedSteps, Boxes: intoBoxes(steps, after)}
	if g.Named {
		g.Node = namedNode
	}
	var columns [][]*box
	for _, b := range g.Boxes {
		b.measure(g.Node)
		column := b.findColumn()
		for len(columns) < column {
			columns = append(columns, nil)
		}
		columns[column-1] = append(columns[column-1], b)
	}
	// The edge of a box needs one unit around the drawing.
	x := 1
	for _, column := range columns {
		y := 1
		for _, b := range column {
			// A box stands level with the first that it depends on, if there is room.
			if len(b.after) > 0 {
				y = max(y, b.after[0].Y)
			}
			b.place(x, y, g.Node)
			y += b.Height + boxGap
			g.Width = max(g.Width, b.X+b.Width+1)
			g.Height = max(g.Height, b.Y+b.Height+1)
		}
		x = g.Width + g.Node.columnGap
	}
	for _, b := range g.Boxes {
		for _, earlier := range b.after {
			g.Lines = append(g.Lines, lineBetween(earlier, b))
		}
	}
	return g
}

func intoBoxes(steps []stepRow, after [][]int) []*box {
	dependents := make([][]int, len(steps))
	for i := range steps {
		for _, dependency := range after[i] {
			dependents[dependency] = append(dependents[dependency], i)
		}
	}
	var boxes []*box
	boxOfStep := make([]*box, len(steps))
	byNeighbours := map[string]*box{}
	var firstSteps []int
	for i, step := range steps {
		neighbours := fmt.Sprint(after[i], dependents[i])
		b := byNeighbours[neighbours]
		if b == nil {
			b = &box{}
			byNeighbours[neighbours] = b
			boxes = append(boxes, b)
			firstSteps = append(firstSteps, i)
		}
		b.Nodes = append(b.Nodes, node{stepRow: step})
		boxOfStep[i] = b
	}
	for i, b := range boxes {
		for _, dependency := range after[firstSteps[i]] {
			if !slices.Contains(b.after, boxOfStep[dependency]) {
				b.after = append(b.after, boxOfStep[dependency])
			}
		}
	}
	return boxes
}

// findColumn returns the box's column, counted from 1. A plan has no cycles.
func (b *box) findColumn() int {
	if b.column == 0 {
		b.column = 1
		for _, earlier := range b.after {
			b.column = max(b.column, earlier.findColumn()+1)
		}
	}
	return b.column
}

func (b *box) measure(size nodeSize) {
	rows := min(len(b.Nodes), size.rows)
	columns := (len(b.Nodes) + size.rows - 1) / size.rows
	b.Width = size.gap + columns*(size.Width+size.gap)
	b.Height = size.gap + rows*(size.Height+size.gap)
}

func (b *box) place(x, y int, size nodeSize) {
	b.X = x
	b.Y = y
	for i := range b.Nodes {
		b.Nodes[i].X = x + size.gap + i/size.rows*(size.Width+size.gap)
		b.Nodes[i].Y = y + size.gap + i%size.rows*(size.Height+size.gap)
	}
}

// lineBetween returns a curve from the right side of one box to the left side of another.
func lineBetween(from, to *box) string {
	startX := from.X + from.Width
	startY := from.Y + from.Height/2
	endY := to.Y + to.Height/2
	middleX := (startX + to.X) / 2
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", startX, startY, middleX, startY, middleX, endY, to.X, endY)
}
