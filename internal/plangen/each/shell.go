package each

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/ralph-squad/ralph/internal/base/shell"
	"github.com/ralph-squad/ralph/internal/base/text"
)

var (
	// plainName matches the names that need no quotes.
	plainName = regexp.MustCompile(`^[\pL\pM\pN_./-]+$`)
	// endsInVariable matches a text that ends in $name, which the next letters would extend.
	endsInVariable = regexp.MustCompile(`\$\w*$`)
)

// command is a shell command with placeholders for an item.
type command struct {
	source       string
	template     template
	placeholders shell.Placeholders
}

func newCommand(source string) command {
	t := parseTemplate(source)
	return command{source: source, template: t, placeholders: shell.FindPlaceholders(t.fillEach(shell.Marker))}
}

// forItem returns the command with the item in its placeholders. A plain name is
// written as it is, and any other is passed in shell.ItemVariable.
func (c command) forItem(it item) (string, error) {
	usesVariable := false
	for i := range len(c.template) - 1 {
		if !c.needsVariable(i, it.word) {
			continue
		}
		if _, safe := c.placeholders[i]; !safe {
			return "", c.unsafeError(it)
		}
		usesVariable = true
	}
	filled := c.template.fillEach(func(i int) string {
		word := it.word
		if c.needsVariable(i, word) {
			word = c.placeholders[i].Expansion
		}
		if c.placeholders[i].StartsWord && it.tracked && it.word[0] == '-' {
			word = "./" + word // Otherwise it would be an option.
		}
		return word
	})
	if usesVariable {
		return "export " + shell.ItemVariable + "=" + quote(it.word) + "; " + filled, nil
	}
	return filled, nil
}

// needsVariable reports whether the shell would misread a name that is written at placeholder i.
func (c command) needsVariable(i int, name string) bool {
	before := c.template[i]
	after := c.template[i+1]
	// Digits before < or > are a file descriptor, as in 2>file.
	isDescriptor := strings.Trim(name, "0123456789") == "" && strings.IndexAny(after, "<>") == 0
	return !plainName.MatchString(name) || endsInVariable.MatchString(before) || isDescriptor
}

func (c command) unsafeError(it item) error {
	return fmt.Errorf("the shell would not take the name %q as text in `%s`: check the command's quotes, "+
		"and keep {} out of arithmetic, $'…', quoted here-documents "+
		"and scripts that are put together for eval or sh -c",
		it.word, text.Line(c.source, 200))
}

// quote returns s as one shell word. A stored plan holds only valid UTF-8, so
// a name that is not valid is written as octal escapes for printf.
func quote(s string) string {
	if utf8.ValidString(s) {
		return text.Quote(s)
	}
	var octal strings.Builder
	body := strings.TrimRight(s, "\n") // $(…) would drop final line breaks.
	for _, b := range []byte(body) {
		fmt.Fprintf(&octal, `\%03o`, b)
	}
	return `"$(printf '` + octal.String() + `')` + s[len(body):] + `"`
}

// inSequence joins commands so that each runs in its own subshell, and the first failure ends them all.
func inSequence(commands []string) string {
	if len(commands) == 1 {
		return commands[0]
	}
	end := " )"
	// A comment or a here-document would swallow a bracket on the same line.
	if strings.ContainsAny(strings.Join(commands, ""), "#\n") {
		end = "\n)"
	}
	return "( " + strings.Join(commands, end+" && ( ") + end
}
