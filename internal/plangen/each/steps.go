package each

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad/plan"
)

// maxCommand is below the longest argument that Linux passes to a shell.
const maxCommand = 120 << 10

// builder turns items into steps.
type builder struct {
	Spec
	tree   *tree
	run    command
	accept []command
	// own holds, for each step's id, the patterns of its items.
	own map[string][]string
}

func newBuilder(s Spec, t *tree) *builder {
	b := &builder{Spec: s, tree: t, run: newCommand(s.Run), own: map[string][]string{}}
	for _, source := range s.Accept {
		b.accept = append(b.accept, newCommand(source))
	}
	return b
}

// outdated reports whether a step's items are among the changed files.
func (b *builder) outdated(step plan.Step, changed []string) bool {
	return slices.ContainsFunc(changed, func(file string) bool { return glob.Match(b.own[step.ID], file) })
}

func (b *builder) plan(items []item) (*plan.Plan, error) {
	p := &plan.Plan{Format: plan.FormatRalph, Title: text.Line(b.heading(cmp.Or(strings.Join(b.Patterns, " "), "each item")), 100)}
	var canaries []string
	for batch := range slices.Chunk(items, min(b.Batch, len(items))) {
		step, err := b.step(batch)
		if err != nil {
			return nil, err
		}
		if n := len(p.Steps); b.Order == plan.OrderSerial && n > 0 {
			step.After = []string{p.Steps[n-1].ID}
		} else if n < b.Canary {
			step.Group, canaries = "Canary", append(canaries, step.ID)
		} else if b.Canary > 0 {
			step.Group, step.After = "The rest", canaries
		}
		p.Steps = append(p.Steps, step)
	}
	if err := p.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", text.Count(len(items), "item"), err)
	}
	return p, nil
}

// heading returns one line that says what is done to whom.
func (b *builder) heading(whom string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(b.Title, b.Prompt, b.Run)), "\n")
	line := cut(strings.TrimSpace(first))
	// A command is often too long for its end to show.
	if filled := line.fill(whom); line.namesItem() && (b.Title != "" || b.Run == "" || len(filled) <= 72 && !strings.Contains(whom, " ")) {
		return filled
	}
	return whom + ": " + line.fill("{}")
}

func (b *builder) step(batch []item) (step plan.Step, err error) {
	var names, own, runs []string
	for _, it := range batch {
		names = append(names, shown(it.name))
		if name, inside := b.path(it); inside {
			own = append(own, glob.Escape(string([]rune(name)))) // a stray byte matches as U+FFFD
		} else if len(b.Paths) == 0 {
			return step, fmt.Errorf("the item %q is no path in the repository: say with --paths what its step may change", it.name)
		}
		if err := b.addChecks(&step, it); err != nil {
			return step, err
		}
		run, err := b.run.forItem(it)
		if err != nil {
			return step, err
		}
		runs = add(runs, run)
	}
	step.ID = b.newID(batch)
	step.Paths, b.own[step.ID] = add(slices.Clone(own), step.Paths...), own
	whom := names[0]
	if len(names) > 1 {
		whom += fmt.Sprintf(" and %d more", len(names)-1)
	}
	step.Title = b.heading(whom)
	if prompt := cut(strings.TrimSpace(b.Prompt)); b.Run != "" {
		step.Run = b.inFolder(inTurn(runs))
	} else if filled := prompt.fill(strings.Join(names, ", ")); strings.HasPrefix(filled+"\n", step.Title+"\n") {
		step.Body = strings.TrimSpace(filled[len(step.Title):])
	} else if step.Title != whom+": "+filled {
		step.Body = filled
	}
	if len(names) > 1 && (b.Run != "" || !cut(b.Prompt).namesItem()) {
		step.Body = strings.TrimSpace(step.Body + "\n\nThe items: " + strings.Join(names, ", "))
	}
	if len(step.Run) > maxCommand {
		return step, fmt.Errorf("the command for %s is too long for a shell: lower --batch", whom)
	}
	return step, nil
}

// path returns where an item is, or would be, from the repository's root.
func (b *builder) path(it item) (name string, inside bool) {
	if it.tracked {
		return it.name, true
	}
	return b.tree.fromRoot(it.word)
}

// addChecks adds an item's checks, and the further paths that it may change.
func (b *builder) addChecks(step *plan.Step, it item) error {
	for _, accept := range b.accept {
		filled, err := accept.forItem(it)
		if err != nil {
			return err
		}
		step.Accept = add(step.Accept, b.inFolder(filled))
	}
	for _, file := range b.AcceptFiles {
		name, inside := b.tree.fromRoot(cut(file).fill(it.word))
		if !inside {
			return fmt.Errorf("--accept-file: %q is no path in the repository", cut(file).fill(it.word))
		}
		step.AcceptFiles = add(step.AcceptFiles, name)
	}
	for _, list := range b.Paths {
		for _, given := range splitPatterns(list) {
			pattern, err := b.tree.pattern(cut(given).fill(glob.Escape(string([]rune(it.word)))))
			if err != nil {
				return fmt.Errorf("--paths: %w", err)
			}
			step.Paths = add(step.Paths, pattern)
		}
	}
	return nil
}

// splitPatterns cuts at the commas that are not in braces or after a backslash.
func splitPatterns(list string) (patterns []string) {
	depth, start := 0, 0
	for i := 0; i < len(list); i++ {
		switch list[i] {
		case '\\':
			i++
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',':
			if depth == 0 {
				patterns, start = append(patterns, strings.TrimSpace(list[start:i])), i+1
			}
		}
	}
	return append(patterns, strings.TrimSpace(list[start:]))
}

// inFolder makes a command start where the user is.
func (b *builder) inFolder(command string) string {
	if b.tree.here == "." {
		return command
	}
	return "cd " + quote("./"+b.tree.here) + " || exit; " + command
}

// inTurn joins commands so that none affects the next, and a failure ends all.
func inTurn(commands []string) string {
	if len(commands) == 1 {
		return commands[0]
	}
	end := " )"
	if strings.ContainsAny(strings.Join(commands, ""), "#\n") {
		end = "\n)"
	}
	return "( " + strings.Join(commands, end+" && ( ") + end
}

// newID names a step after its first item, in a form that is easy to type.
func (b *builder) newID(batch []item) string {
	base := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._/-", r) {
			return r
		}
		return '_'
	}, path.Clean(batch[0].name))
	if len(base) > 200 {
		base = strings.ToValidUTF8(base[len(base)-200:], "")
	}
	if base[0] == '-' || strings.EqualFold(base, "none") {
		base = "./" + base // or it would be a flag, or no id in `after:`
	}
	if len(batch) > 1 {
		base += "+" + strconv.Itoa(len(batch)-1)
	}
	id := base
	for n := 2; ; n++ {
		if _, taken := b.own[id]; !taken {
			return id
		}
		id = base + "-" + strconv.Itoa(n)
	}
}

// shown returns a name for a title or a prompt, in quotes if it could mislead.
func shown(name string) string {
	if !utf8.ValidString(name) || strings.TrimSpace(name) != name || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

// add appends the values that the list lacks.
func add(list []string, values ...string) []string {
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}
