package rerun

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/sched"
)

// request identifies a step from run to run by what it asks for, since an edit
// to the plan shifts its id, renames its heading or mends its checks.
type request struct{ title, body, run string }

// ticks clears the checkboxes in a step's text, which other tools tick as the work goes on.
var ticks = strings.NewReplacer("- [x] ", "- [ ] ", "- [X] ", "- [ ] ", "* [x] ", "* [ ] ", "* [X] ", "* [ ] ")

// progress matches the fields of subtasks that those tools rewrite.
var progress = regexp.MustCompile(`(?i)\n[ \t*-]*(status|updated ?at)\**:.*`)

func requestOf(s *sched.Step) request {
	return request{s.Title, progress.ReplaceAllString(ticks.Replace("\n"+s.Body), ""), s.Run + s.Findings}
}

func byRequest(steps []*sched.Step) map[request][]*sched.Step {
	grouped := map[request][]*sched.Step{}
	for _, s := range steps {
		grouped[requestOf(s)] = append(grouped[requestOf(s)], s)
	}
	return grouped
}

func shareSteps(a, b []sched.Step) bool {
	inA := byRequest(sched.Pointers(a))
	return slices.ContainsFunc(b, func(s sched.Step) bool { return len(inA[requestOf(&s)]) > 0 })
}

// matchSteps returns for each step of an earlier run the same step of the plan,
// if it has one. Steps that ask for the same are told apart by their headings,
// their checks and their neighbours, and failing that by their order. byOrder
// holds those for which the order chose among more steps than there were.
func matchSteps(earlier, plan []*sched.Step) (same map[*sched.Step]*sched.Step, byOrder map[*sched.Step]bool) {
	same = map[*sched.Step]*sched.Step{}
	byOrder = map[*sched.Step]bool{}
	taken := map[*sched.Step]bool{}
	offered := byRequest(plan)
	asked := byRequest(earlier)
	pair := func(alike func(then, now *sched.Step) bool) {
		for _, then := range earlier {
			for _, now := range offered[requestOf(then)] {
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
	pair(func(then, now *sched.Step) bool { return then.Group == now.Group && checksOf(then) == checksOf(now) })
	pair(func(then, now *sched.Step) bool { return then.Group == now.Group })
	pair(func(then, now *sched.Step) bool { return moved[[2]string{then.Group, now.Group}] })
	pair(func(then, now *sched.Step) bool {
		return checksOf(then) == checksOf(now) && extends(then.Group, now.Group)
	})
	pair(func(then, now *sched.Step) bool {
		rival := func(other *sched.Step) bool {
			return other != now && !taken[other] && checksOf(other) == checksOf(now)
		}
		return checksOf(then) == checksOf(now) && !slices.ContainsFunc(offered[requestOf(then)], rival)
	})
	pair(func(then, now *sched.Step) bool { return extends(then.Group, now.Group) })
	pair(func(then, _ *sched.Step) bool {
		byOrder[then] = len(offered[requestOf(then)]) > len(asked[requestOf(then)])
		return true
	})
	return same, byOrder
}

func checksOf(s *sched.Step) string { return fmt.Sprintf("%q %q %q", s.Accept, s.AcceptFiles, s.Paths) }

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
