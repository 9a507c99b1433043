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
	if err := checkStepCount(len(p.Steps)); err != nil {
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
			return duplicateID(p.Steps[first], s)
		}
		index[s.ID] = i
		ids[i] = s.ID
		edges += len(s.After)
		if edges > maxEdges {
			return tooManyEdges(s.Line)
		}
	}
	for _, s := range p.Steps {
		for _, id := range s.After {
			if _, ok := index[id]; !ok {
				fix := suggest(id, ids, "name the id of a step")
				return errorAt(s.Line, fix, "step %q comes after the unknown id %q", s.ID, clip(id))
			}
		}
	}
	if _, cycle := topologicalOrder(p.Steps); cycle != nil {
		return p.cycleError(cycle)
	}
	return p.validateTogether(index)
}

// validateTogether refuses steps that land as one, if a step that waits for them must land before they do.
func (p *Plan) validateTogether(index map[string]int) error {
	// The first step of each set stands for the whole set.
	first := map[string]int{}
	standIn := func(i int) int {
		name := p.Steps[i].Together
		if name == "" {
			return i
		}
		if _, seen := first[name]; !seen {
			first[name] = i
		}
		return first[name]
	}
	joined := make([]Step, len(p.Steps))
	for i, s := range p.Steps {
		if s.Together != "" && s.Branch != "" {
			return errorAt(s.Line, "let it land by itself", "step %q is a branch, which keeps its own commits", s.ID)
		}
		joined[i].ID = s.ID
		from := standIn(i)
		for _, id := range s.After {
			if to := standIn(index[id]); to != from {
				joined[from].After = append(joined[from].After, p.Steps[to].ID)
			}
		}
	}
	_, cycle := topologicalOrder(joined)
	at := slices.IndexFunc(cycle, func(i int) bool { return p.Steps[i].Together != "" })
	if at < 0 {
		return nil
	}
	between := p.Steps[cycle[(at+1)%len(cycle)]]
	return errorAt(between.Line, "move it into their section, or change an `after`",
		"step %q comes both before and after steps of %q, which land together", between.ID, p.Steps[cycle[at]].Together)
}

func duplicateID(first, second Step) error {
	const fix = "give each step an id of its own"
	if first.Line > 0 {
		return errorAt(second.Line, fix, "duplicate id %q, first used on line %d", second.ID, first.Line)
	}
	return errorAt(second.Line, fix, "duplicate id %q", second.ID)
}

// cycleError describes a cycle, which is given as indexes of steps.
func (p *Plan) cycleError(cycle []int) error {
	const maxShown = 10
	var ids []string
	for _, i := range cycle {
		ids = append(ids, p.Steps[i].ID)
	}
	if len(ids) > maxShown {
		ids = append(ids[:maxShown], "...")
	}
	ids = append(ids, ids[0])
	const fix = "change one `after`; a step that has none waits for the steps above it"
	return errorAt(p.Steps[cycle[0]].Line, fix, "dependency cycle: %s", strings.Join(ids, " waits for "))
}

func checkStepCount(steps int) error {
	switch {
	case steps == 0:
		const fix = `write each as a list item, such as "- Fix the tests", ` +
			"or " + headingAdvice
		return errorAt(0, fix, "the plan has no steps")
	case steps > maxSteps:
		return errorAt(0, "split it into several plans", "the plan has more than %d steps", maxSteps)
	}
	return nil
}

func tooManyEdges(line int) error {
	const fix = "put a single step between large parallel groups"
	return errorAt(line, fix, "the plan has more than %d dependencies", maxEdges)
}

func isInsideRepository(file string) bool {
	file = path.Clean(file)
	if file == "." || file == ".." || strings.HasPrefix(file, "../") {
		return false
	}
	return !path.IsAbs(file) && !strings.Contains(file, "\x00")
}

func (s Step) validate() error {
	switch {
	case s.ID == "":
		return errorAt(s.Line, "give it one", "the step %q has no id", clip(s.Title))
	case len(s.ID) > maxIDLength:
		return errorAt(s.Line, "shorten it", "the id %q is longer than %d bytes", clip(s.ID), maxIDLength)
	case strings.ContainsFunc(s.ID, unicode.IsControl) || strings.TrimSpace(s.ID) != s.ID:
		return errorAt(s.Line, "remove it", "the id %q holds a control character, or a space at one end", s.ID)
	case s.Run != "" && s.Provider != "":
		const fix = "keep one: `run` does the work without an agent"
		return errorAt(s.Line, fix, "step %q has both `run` and `provider`", s.ID)
	case s.Branch != "" && s.Run != "":
		return errorAt(s.Line, "keep one", "step %q has both a branch and `run`", s.ID)
	case s.Findings != "" && s.Run != "":
		const fix = "keep one: `findings` has agents do the work, and `run` a command"
		return errorAt(s.Line, fix, "step %q has both `findings` and `run`", s.ID)
	case s.Findings != "" && s.Branch != "":
		return errorAt(s.Line, "keep one", "step %q has both a branch and `findings`", s.ID)
	}
	commands := s.Accept
	if work := s.Run + s.Findings; work != "" {
		commands = append([]string{work}, commands...)
	}
	for _, c := range commands {
		if strings.TrimSpace(c) == "" || strings.Contains(c, "\x00") {
			const fix = "write a shell command"
			return errorAt(s.Line, fix, "step %q has a command that is empty or holds a zero byte", s.ID)
		}
	}
	for _, f := range s.AcceptFiles {
		if !isInsideRepository(f) {
			const fix = "write the path from the repository's root"
			return errorAt(s.Line, fix, "step %q: accept-file %q is not a path inside the repository", s.ID, clip(f))
		}
	}
	for _, g := range s.Paths {
		if err := glob.Check(g); err != nil {
			return errorAt(s.Line, "", "step %q: paths: %v", s.ID, err)
		}
	}
	return nil
}
