package squad

import (
	"fmt"
	"slices"
	"strings"
)

// request identifies a step from run to run by what it asks for, since an edit
// to the plan shifts its id, renames its heading or mends its checks.
type request struct{ title, body, run string }

func (s *step) request() request { return request{s.Title, s.Body, s.Run} }

func (g graph) byRequest() map[request][]*step {
	steps := map[request][]*step{}
	for _, s := range g.steps {
		steps[s.request()] = append(steps[s.request()], s)
	}
	return steps
}

func shareSteps(a, b graph) bool {
	inA := a.byRequest()
	return slices.ContainsFunc(b.steps, func(s *step) bool { return len(inA[s.request()]) > 0 })
}

// matchSteps returns for each step of an earlier run the same step of the plan,
// if it has one. Steps that ask for the same are told apart by their headings,
// their checks and their neighbours, and failing that by their order. byOrder
// holds those for which the order chose among more steps than there were.
func matchSteps(earlier, plan graph) (same map[*step]*step, byOrder map[*step]bool) {
	same = map[*step]*step{}
	byOrder = map[*step]bool{}
	taken := map[*step]bool{}
	offered := plan.byRequest()
	asked := earlier.byRequest()
	pair := func(alike func(then, now *step) bool) {
		for _, then := range earlier.steps {
			for _, now := range offered[then.request()] {
				if same[then] == nil && !taken[now] && alike(then, now) {
					same[then] = now
					taken[now] = true
				}
			}
		}
	}
	// A step whose request is unique in both plans shows what its heading has become.
	moved := map[[2]string]bool{}
	for what, steps := range asked {
		if len(steps) == 1 && len(offered[what]) == 1 {
			moved[[2]string{steps[0].Group, offered[what][0].Group}] = true
		}
	}
	pair(func(then, now *step) bool { return then.Group == now.Group && checksOf(then) == checksOf(now) })
	pair(func(then, now *step) bool { return then.Group == now.Group })
	pair(func(then, now *step) bool { return moved[[2]string{then.Group, now.Group}] })
	pair(func(then, now *step) bool { return checksOf(then) == checksOf(now) && extends(then.Group, now.Group) })
	pair(func(then, now *step) bool {
		rival := func(other *step) bool { return other != now && !taken[other] && checksOf(other) == checksOf(now) }
		return checksOf(then) == checksOf(now) && !slices.ContainsFunc(offered[then.request()], rival)
	})
	pair(func(then, now *step) bool { return extends(then.Group, now.Group) })
	pair(func(then, _ *step) bool {
		byOrder[then] = len(offered[then.request()]) > len(asked[then.request()])
		return true
	})
	return same, byOrder
}

func checksOf(s *step) string { return fmt.Sprintf("%q %q %q", s.Accept, s.AcceptFiles, s.Paths) }

// extends reports whether one heading has all the words of the other, in any case.
func extends(a, b string) bool {
	shorter := strings.Fields(strings.ToLower(a))
	longer := strings.Fields(strings.ToLower(b))
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	missing := func(word string) bool { return !slices.Contains(longer, word) }
	return len(shorter) > 0 && !slices.ContainsFunc(shorter, missing)
}
