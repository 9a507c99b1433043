package web

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// A line is level within a column, and bends only where no box stands above or below it.
func TestNoLineCrossesABox(t *testing.T) {
	t.Parallel()
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		after := make([][]int, 2+rng.IntN(60))
		for i := range after {
			for earlier := range i {
				if rng.IntN(i) < 2 && rng.IntN(2) == 0 {
					after[i] = append(after[i], earlier)
				}
			}
		}
		g := layOut(make([]stepRow, len(after)), after)
		for _, line := range g.Lines {
			var x, y, exit, end, skipped int
			_, err := fmt.Sscanf(line, "M%d %dH%dC%d %d %d %d %d", &x, &y, &exit, &skipped, &skipped, &skipped, &skipped, &end)
			if err != nil {
				t.Fatalf("seed %d: %s: %v", seed, line, err)
			}
			for _, b := range g.Boxes {
				spans := func(from, to int) bool { return from < b.X+b.Width && b.X < to }
				if spans(exit, end) || spans(x, exit) && b.Y <= y && y <= b.Y+b.Height {
					t.Fatalf("seed %d: %s crosses the box at %d, %d", seed, line, b.X, b.Y)
				}
			}
		}
	}
}
