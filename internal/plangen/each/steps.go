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
	"github.com/ralph-squad/ralph/internal/engine/forecast"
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
	// itemPatterns holds the patterns that match each step's items, by the step's id.
	itemPatterns map[string][]string
}

func newBuilder(s Spec, t *tree) *builder {
	b := &builder{Spec: s, tree: t, run: newCommand(s.Run), itemPatterns: map[string][]string{}}
	for _, source := range s.Accept {
		b.accept = append(b.accept, newCommand(source))
	}
	return b
}

// outdated reports whether a step's items are among the changed files.
func (b *builder) outdated(step plan.Step, changed []string) bool {
	return slices.ContainsFunc(changed, func(file string) bool { return glob.Match(b.itemPatterns[step.ID], file) })
}

func (b *builder) plan(items []item) (*plan.Plan, error) {
	subject := cmp.Or(strings.Join(b.Patterns, " "), "each item")
	p := &plan.Plan{Format: plan.FormatRalph, Title: text.Line(b.title(subject), 100)}
	var canaries []string
	for batch := range slices.Chunk(items, min(b.Batch, len(items))) {
		step, err := b.step(batch)
		if err != nil {
			return nil, err
		}
		index := len(p.Steps)
		switch {
		case index < b.Canary:
			step.Group = forecast.CanaryGroup
			canaries = append(canaries, step.ID)
		case b.Canary > 0:
			step.Group = forecast.RestGroup
			step.After = canaries
		}
		if b.Order == plan.OrderSerial && index > 0 {
			step.After = []string{p.Steps[index-1].ID}
		}
		p.Steps = append(p.Steps, step)
	}
	if err := p.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", text.Count(len(items), "item"), err)
	}
	return p, nil
}

// title returns one line that says what is done to the subject, which names the items.
func (b *builder) title(subject string) string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(b.Title, b.Prompt, b.Run)), "\n")
	line := parseTemplate(strings.TrimSpace(firstLine))
	filled := line.fill(subject)
	// The end of a long command is cut off in a view, so there the subject goes first.
	isCommand := b.Title == "" && b.Run != ""
	isShort := len(filled) <= 72 && !strings.Contains(subject, " ")
	if line.hasPlaceholder() && (!isCommand || isShort) {
		return filled
	}
	return subject + ": " + line.fill("{}")
}

// step returns the step for one batch of items.
func (b *builder) step(batch []item) (plan.Step, error) {
	var step plan.Step
	var names, patterns, commands []string
	for _, it := range batch {
		names = append(names, displayName(it.name))
		name, inside := b.path(it)
		switch {
		case it.mends != nil && name == "./":
			// A pattern of the top folder would cover the whole repository.
			patterns = append(patterns, literalPatterns(it.mends)...)
		case inside:
			patterns = append(patterns, literalPattern(name))
		case len(b.Paths) == 0:
			return step, fmt.Errorf(
				"the item %q is no path in the repository: say with --paths what its step may change", it.name)
		}
		step.Items = append(step.Items, it.files()...)
		if err := b.addChecks(&step, it); err != nil {
			return step, err
		}
		if err := b.addPaths(&step, it); err != nil {
			return step, err
		}
		command, err := b.run.forItem(it)
		if err != nil {
			return step, err
		}
		commands = appendMissing(commands, command)
	}
	step.ID = b.newID(batch)
	step.Paths = appendMissing(slices.Clone(patterns), step.Paths...)
	b.itemPatterns[step.ID] = patterns

	subject := names[0]
	if len(names) > 1 {
		subject += fmt.Sprintf(" and %d more", len(names)-1)
	}
	step.Title = b.title(subject)
	step.Body = b.body(step.Title, subject, names)
	if b.Run != "" {
		step.Run = b.inFolder(inSequence(commands))
	}
	if len(step.Run) > maxCommand {
		return step, fmt.Errorf("the command for %s is too long for a shell: lower --batch", subject)
	}
	return step, nil
}

// body returns what a step's title leaves unsaid: the rest of the prompt, and the items of a batch.
func (b *builder) body(title, subject string, names []string) string {
	list := strings.Join(names, ", ")
	prompt := parseTemplate(strings.TrimSpace(b.Prompt))
	filled := prompt.fill(list)
	body := ""
	switch {
	case b.Run != "":
	// There is no prompt.
	case strings.HasPrefix(filled+"\n", title+"\n"):
		body = strings.TrimSpace(filled[len(title):])
	case title != subject+": "+filled:
		body = filled
	}
	if len(names) > 1 && (b.Run != "" || !prompt.hasPlaceholder()) {
		body = strings.TrimSpace(body + "\n\nThe items: " + list)
	}
	return body
}

// literalPattern returns the pattern that matches a name. A byte that is not
// UTF-8 becomes U+FFFD, which is how the matcher reads it too.
func literalPattern(name string) string { return glob.Escape(string([]rune(name))) }

func literalPatterns(names []string) []string {
	patterns := make([]string, len(names))
	for i, name := range names {
		patterns[i] = literalPattern(name)
	}
	return patterns
}

// path returns where an item is, or would be, from the repository's root.
func (b *builder) path(it item) (name string, inside bool) {
	if it.tracked {
		return it.name, true
	}
	return b.tree.fromRoot(it.word)
}

// addChecks adds --accept and --accept-file for an item.
func (b *builder) addChecks(step *plan.Step, it item) error {
	for _, accept := range b.accept {
		filled, err := accept.forItem(it)
		if err != nil {
			return err
		}
		step.Accept = appendMissing(step.Accept, b.inFolder(filled))
	}
	for _, file := range b.AcceptFiles {
		given := parseTemplate(file).fill(it.word)
		name, inside := b.tree.fromRoot(given)
		if !inside {
			return fmt.Errorf("--accept-file: %q is no path in the repository", given)
		}
		step.AcceptFiles = appendMissing(step.AcceptFiles, name)
	}
	return nil
}

// addPaths adds --paths for an item.
func (b *builder) addPaths(step *plan.Step, it item) error {
	for _, list := range b.Paths {
		for _, given := range splitPatterns(list) {
			pattern, err := b.tree.pattern(parseTemplate(given).fill(literalPattern(it.word)))
			if err != nil {
				return fmt.Errorf("--paths: %w", err)
			}
			step.Paths = appendMissing(step.Paths, pattern)
		}
	}
	return nil
}

// splitPatterns splits at the commas that are not in braces or after a backslash.
func splitPatterns(list string) (patterns []string) {
	var depth, start int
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
				patterns = append(patterns, strings.TrimSpace(list[start:i]))
				start = i + 1
			}
		}
	}
	return append(patterns, strings.TrimSpace(list[start:]))
}

// inFolder makes a command start in the user's folder.
func (b *builder) inFolder(command string) string {
	if b.tree.userDir == "." {
		return command
	}
	return "cd " + quote("./"+b.tree.userDir) + " || exit; " + command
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
		base = "./" + base // Otherwise it would be read as a flag, or as `after: none`.
	}
	if len(batch) > 1 {
		base += "+" + strconv.Itoa(len(batch)-1)
	}
	id := base
	for n := 2; ; n++ {
		if _, taken := b.itemPatterns[id]; !taken {
			return id
		}
		id = base + "-" + strconv.Itoa(n)
	}
}

// displayName returns a name for a title or a prompt, in quotes if it could mislead.
func displayName(name string) string {
	unprintable := strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
	if unprintable || !utf8.ValidString(name) || strings.TrimSpace(name) != name {
		return strconv.Quote(name)
	}
	return name
}

// appendMissing appends the values that the list lacks.
func appendMissing(list []string, values ...string) []string {
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}
