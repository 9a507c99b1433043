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
func (p *Plan) Warnings() []string { return slices.Concat(p.notes, p.overlaps()) }

// claim is a glob of an open step, with the text before its first wildcard.
type claim struct {
	step            int
	pattern, prefix string
}

func (p *Plan) claims() []claim {
	var claims []claim
	for i, s := range p.Steps {
		for _, pattern := range s.Paths {
			if s.Done {
				break
			}
			c := claim{step: i, pattern: pattern, prefix: strings.TrimPrefix(pattern, "./")}
			if n := strings.IndexAny(c.prefix, `*?[{\`); n >= 0 {
				c.prefix = c.prefix[:n]
			} else if c.prefix = strings.TrimSuffix(c.prefix, "/") + "/"; c.prefix == "./" || c.prefix == "/" {
				c.prefix = ""
			}
			claims = append(claims, c)
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return strings.Compare(a.prefix, b.prefix) })
	return claims
}

func (p *Plan) overlaps() []string {
	claims := p.claims()
	order, cycle := sorted(p.Steps)
	if len(claims) < 2 || cycle != nil {
		return nil
	}
	// waits holds, as bits, all the steps that each step comes after.
	waits, index := make([]big.Int, len(p.Steps)), indexOf(p.Steps)
	for _, i := range order {
		for _, id := range p.Steps[i].After {
			if j, ok := index[id]; ok && !p.Steps[j].Done {
				waits[i].Or(&waits[i], &waits[j]).SetBit(&waits[i], j, 1)
			}
		}
	}
	var out []string
	told, budget := map[[2]int]bool{}, maxComparisons
	// Two globs can meet only if one's prefix starts the other's.
	for n, a := range claims {
		for _, b := range claims[n+1:] {
			if !strings.HasPrefix(b.prefix, a.prefix) {
				break
			}
			i, j := min(a.step, b.step), max(a.step, b.step)
			if i == j || waits[i].Bit(j) == 1 || waits[j].Bit(i) == 1 || told[[2]int{i, j}] {
				continue
			}
			if budget -= 1 + len(a.pattern)*len(b.pattern)/256; budget < 0 {
				return append(out, "there are too many wildcard paths to compare them all for overlaps")
			}
			if !glob.Overlap(a.pattern, b.pattern) {
				continue
			}
			if len(out) == maxWarnings {
				return append(out, "more steps have overlapping paths than are shown")
			}
			told[[2]int{i, j}] = true
			out = append(out, fmt.Sprintf("steps %q and %q may run in parallel, and their paths %q and %q overlap; order them with `after` to avoid a conflict",
				p.Steps[a.step].ID, p.Steps[b.step].ID, clip(a.pattern), clip(b.pattern)))
		}
	}
	return out
}
