package plan

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

const maxIDLength = 256

// Validate reports, as an *Error, the first reason why the plan cannot run.
// Parse calls it; call it for a plan that is built or changed in Go.
func (p *Plan) Validate() error {
	if err := checkCount(len(p.Steps)); err != nil {
		return err
	}
	index := make(map[string]int, len(p.Steps))
	ids := make([]string, len(p.Steps))
	edges := 0
	for i, s := range p.Steps {
		if err := s.validate(); err != nil {
			return err
		}
		if first, taken := index[s.ID]; taken {
			if line := p.Steps[first].Line; line > 0 {
				return fault(s.Line, "give each step an id of its own", "duplicate id %q, first used on line %d", s.ID, line)
			}
			return fault(s.Line, "give each step an id of its own", "duplicate id %q", s.ID)
		}
		index[s.ID], ids[i] = i, s.ID
		if edges += len(s.After); edges > maxEdges {
			return tooManyEdges(s.Line)
		}
	}
	for _, s := range p.Steps {
		for _, id := range s.After {
			if _, ok := index[id]; !ok {
				return fault(s.Line, suggest(id, ids, "name the id of a step"), "step %q comes after the unknown id %q", s.ID, clip(id))
			}
		}
	}
	if _, cycle := sorted(p.Steps); cycle != nil {
		var names []string
		for _, i := range cycle {
			names = append(names, ids[i])
		}
		if len(names) > 10 {
			names = append(names[:10], "...")
		}
		return fault(p.Steps[cycle[0]].Line, "change one `after`; a step that has none waits for the steps above it",
			"dependency cycle: %s", strings.Join(append(names, names[0]), " waits for "))
	}
	return nil
}

func checkCount(steps int) error {
	switch {
	case steps == 0:
		return fault(0, `write each as a list item, such as "- Fix the tests", or make a step of each section with --unit heading`, "the plan has no steps")
	case steps > maxSteps:
		return fault(0, "split it into several plans", "the plan has more than %d steps", maxSteps)
	}
	return nil
}

func tooManyEdges(line int) error {
	return fault(line, "put a single step between large parallel groups", "the plan has more than %d dependencies", maxEdges)
}

func (s Step) validate() error {
	switch {
	case s.ID == "":
		return fault(s.Line, "give it one", "the step %q has no id", clip(s.Title))
	case len(s.ID) > maxIDLength:
		return fault(s.Line, "shorten it", "the id %q is longer than %d bytes", clip(s.ID), maxIDLength)
	case strings.ContainsFunc(s.ID, unicode.IsControl) || strings.TrimSpace(s.ID) != s.ID:
		return fault(s.Line, "remove it", "the id %q holds a control character, or a space at one end", s.ID)
	case s.Run != "" && s.Provider != "":
		return fault(s.Line, "keep one: `run` does the work without an agent", "step %q has both `run` and `provider`", s.ID)
	case s.Branch != "" && s.Run != "":
		return fault(s.Line, "keep one", "step %q has both a branch and `run`", s.ID)
	}
	commands := s.Accept
	if s.Run != "" {
		commands = append([]string{s.Run}, commands...)
	}
	for _, c := range commands {
		if strings.TrimSpace(c) == "" || strings.Contains(c, "\x00") {
			return fault(s.Line, "write a shell command", "step %q has a command that is empty or holds a zero byte", s.ID)
		}
	}
	for _, f := range s.AcceptFiles {
		if c := path.Clean(f); c == "." || c == ".." || path.IsAbs(c) || strings.HasPrefix(c, "../") || strings.Contains(c, "\x00") {
			return fault(s.Line, "write the path from the repository's root", "step %q: accept-file %q is not a path inside the repository", s.ID, clip(f))
		}
	}
	for _, g := range s.Paths {
		if err := glob.Check(g); err != nil {
			return fault(s.Line, "", "step %q: paths: %v", s.ID, err)
		}
	}
	return nil
}

func indexOf(steps []Step) map[string]int {
	index := make(map[string]int, len(steps))
	for i, s := range steps {
		index[s.ID] = i
	}
	return index
}

// sorted returns the steps' positions with each after its dependencies, and
// otherwise as given. If there is no such order, it returns a cycle.
func sorted(steps []Step) (order, cycle []int) {
	index := indexOf(steps)
	entered, left := make([]bool, len(steps)), make([]bool, len(steps))
	var stack []int
	var visit func(i int) bool
	visit = func(i int) bool {
		if entered[i] {
			if !left[i] {
				cycle = stack[slices.Index(stack, i):]
			}
			return left[i]
		}
		entered[i], stack = true, append(stack, i)
		for _, id := range steps[i].After {
			if j, ok := index[id]; ok && !visit(j) {
				return false
			}
		}
		left[i], stack, order = true, stack[:len(stack)-1], append(order, i)
		return true
	}
	for i := range steps {
		if !visit(i) {
			return nil, cycle
		}
	}
	return order, nil
}
