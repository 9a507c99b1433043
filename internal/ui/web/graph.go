package web

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
)

// graph is a drawing of the order of a run's steps, from left to right.
//
// Steps with the same dependencies and the same dependents share a box, and the
// lines join boxes. So a group of 500 steps that follows another has one line.
// A line that passes a column has a lane of its own there, so that it crosses no box.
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

// box holds some steps. One with no Nodes is a lane.
type box struct {
	X, Y, Width, Height int
	Nodes               []node

	column int
	// after holds the boxes that this one depends on.
	after []*box
	// lane is where the lines from this box pass the next column, if any do.
	lane *box
	// exit is the right edge of the box's column.
	exit int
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
	columns := intoColumns(g.Boxes)
	// The edge of a box needs one unit around the drawing.
	x := 1
	for _, column := range columns {
		for _, b := range column {
			b.measure(g.Node)
		}
		slices.SortStableFunc(column, func(a, b *box) int { return a.wantedMiddle() - b.wantedMiddle() })
		y := 1
		for _, b := range column {
			y = max(y, b.wantedMiddle()-b.Height/2)
			b.place(x, y, g.Node)
			y += b.Height + boxGap
			g.Width = max(g.Width, b.X+b.Width+1)
			g.Height = max(g.Height, b.Y+b.Height+1)
		}
		for _, b := range column {
			b.exit = g.Width
			for _, earlier := range b.after {
				g.Lines = append(g.Lines, lineBetween(earlier, b))
			}
		}
		x = g.Width + g.Node.columnGap
	}
	return g
}

// intoColumns gives each box its column, and adds lanes until every line joins two neighbouring columns.
func intoColumns(boxes []*box) [][]*box {
	var columns [][]*box
	for _, b := range boxes {
		column := b.findColumn()
		for len(columns) < column {
			columns = append(columns, nil)
		}
		columns[column-1] = append(columns[column-1], b)
	}
	dropImpliedLines(slices.Concat(columns...))
	for _, b := range boxes {
		for i, from := range b.after {
			for from.column < b.column-1 {
				if from.lane == nil {
					from.lane = &box{column: from.column + 1, after: []*box{from}}
					columns[from.column] = append(columns[from.column], from.lane)
				}
				from = from.lane
			}
			b.after[i] = from
		}
	}
	return columns
}

// dropImpliedLines leaves out the line to a box that follows another through a third anyway.
// Each of the boxes comes after those that it depends on.
func dropImpliedLines(boxes []*box) {
	places := map[*box]int{}
	// ancestors holds a bit for each box that one depends on, directly or not.
	ancestors := map[*box]*big.Int{}
	for place, b := range boxes {
		places[b] = place
		all := new(big.Int)
		for _, earlier := range b.after {
			all.Or(all, ancestors[earlier])
		}
		b.after = slices.DeleteFunc(b.after, func(earlier *box) bool { return all.Bit(places[earlier]) == 1 })
		for _, earlier := range b.after {
			all.SetBit(all, places[earlier], 1)
		}
		ancestors[b] = all
	}
}

func (b *box) middle() int { return b.Y + b.Height/2 }

// wantedMiddle is level with the first box that this one depends on.
func (b *box) wantedMiddle() int {
	if len(b.after) == 0 {
		return 0
	}
	return b.after[0].middle()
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
	if len(b.Nodes) == 0 {
		return
	}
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

// lineBetween returns a path from the right side of one box to the left side of another.
// It bends only between their columns.
func lineBetween(from, to *box) string {
	start := from.middle()
	end := to.middle()
	middleX := (from.exit + to.X) / 2
	return fmt.Sprintf("M%d %dH%dC%d %d %d %d %d %d",
		from.X+from.Width, start, from.exit, middleX, start, middleX, end, to.X, end)
}
