package plan

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

// maxComparisons bounds the search for overlapping paths.
const maxComparisons = 300_000

// Warnings returns what the plan's author may want to change: text that Parse
// did not read as work, and open steps that may run at once although their
// paths overlap. Each kind is cut off after twenty.
func (p *Plan) Warnings() []string { return slices.Concat(p.warnings, p.overlapWarnings()) }

// Guesses returns the warnings that make this reading of the plan a guess: the text has another
// plausible reading, or something that looks like steps is lost. Ask a person before you run such a
// plan. There are none if the options of Parse name a format or a unit.
func (p *Plan) Guesses() []string { return slices.Clone(p.guesses) }

// stepGlob is one of the paths of an open step.
type stepGlob struct {
	// step is an index into Plan.Steps.
	step    int
	pattern string
	// prefix is the text with which every match of the pattern starts.
	prefix string
}

// openGlobs returns the paths of the open steps, sorted by prefix.
func (p *Plan) openGlobs() []stepGlob {
	var globs []stepGlob
	for i, s := range p.Steps {
		if s.Done {
			continue
		}
		for _, pattern := range s.Paths {
			globs = append(globs, stepGlob{step: i, pattern: pattern, prefix: literalPrefix(pattern)})
		}
	}
	slices.SortStableFunc(globs, func(a, b stepGlob) int { return strings.Compare(a.prefix, b.prefix) })
	return globs
}

// literalPrefix returns the text before a pattern's first wildcard. A pattern that has none
// may name a folder, so it gets a final slash.
func literalPrefix(pattern string) string {
	pattern = strings.TrimPrefix(pattern, "./")
	if wildcard := strings.IndexAny(pattern, `*?[{\`); wildcard >= 0 {
		return pattern[:wildcard]
	}
	pattern = strings.TrimSuffix(pattern, "/")
	if pattern == "." || pattern == "" {
		return ""
	}
	return pattern + "/"
}

// ancestors returns, for each step, a bit set of all the open steps that it waits for,
// directly or not. The order must be topological.
func (p *Plan) ancestors(order []int) []big.Int {
	sets := make([]big.Int, len(p.Steps))
	index := indexByID(p.Steps)
	for _, i := range order {
		set := &sets[i]
		for _, id := range p.Steps[i].After {
			if j, ok := index[id]; ok && !p.Steps[j].Done {
				set.Or(set, &sets[j])
				set.SetBit(set, j, 1)
			}
		}
	}
	return sets
}

func (p *Plan) overlapWarnings() []string {
	const warning = "steps %q and %q may run in parallel, and their paths %q and %q overlap; " +
		"order them with `after` to avoid a conflict"
	globs := p.openGlobs()
	order, cycle := topologicalOrder(p.Steps)
	if len(globs) < 2 || cycle != nil {
		return nil
	}
	ancestors := p.ancestors(order)
	mayRunTogether := func(i, j int) bool { return i != j && ancestors[i].Bit(j) == 0 && ancestors[j].Bit(i) == 0 }

	var warnings []string
	warned := map[[2]int]bool{}
	budget := maxComparisons
	for n, a := range globs {
		for _, b := range globs[n+1:] {
			// Two globs can overlap only if the prefix of one starts with that of the other.
			if !strings.HasPrefix(b.prefix, a.prefix) {
				break
			}
			pair := [2]int{min(a.step, b.step), max(a.step, b.step)}
			if !mayRunTogether(a.step, b.step) || warned[pair] {
				continue
			}
			// Long patterns cost more to compare.
			budget -= 1 + len(a.pattern)*len(b.pattern)/256
			if budget < 0 {
				return append(warnings, "there are too many wildcard paths to compare them all for overlaps")
			}
			if !glob.Overlap(a.pattern, b.pattern) {
				continue
			}
			if len(warnings) == maxWarnings {
				return append(warnings, "more steps have overlapping paths than are shown")
			}
			warned[pair] = true
			warnings = append(warnings,
				fmt.Sprintf(warning, p.Steps[a.step].ID, p.Steps[b.step].ID, clip(a.pattern), clip(b.pattern)))
		}
	}
	return warnings
}
