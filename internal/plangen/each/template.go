package each

import (
	"regexp"
	"strings"
)

// braces matches a placeholder, and each form of {} that is not one.
var braces = regexp.MustCompile(`\{\{\}\}|\\\\|\\\{\}|(?:\b|\\[nt])(?:interface|struct)\{\}|\{\}`)

// template holds the pieces of a text between its placeholders. A placeholder
// is a {} that stands for the item.
type template []string

// parseTemplate splits a text at its placeholders. Go's interface{} and struct{}
// and the shell's \{} stay as they are, and {{}} becomes a literal {}.
func parseTemplate(s string) template {
	var pieces template
	piece := ""
	offset := 0
	for _, match := range braces.FindAllStringIndex(s, -1) {
		start, end := match[0], match[1]
		piece += s[offset:start]
		offset = end
		switch s[start:end] {
		case "{}":
			pieces = append(pieces, piece)
			piece = ""
		case "{{}}":
			piece += "{}"
		default:
			piece += s[start:end]
		}
	}
	return append(pieces, piece+s[offset:])
}

func (t template) hasPlaceholder() bool { return len(t) > 1 }

// fill puts the same value in every placeholder.
func (t template) fill(value string) string { return strings.Join(t, value) }

// fillEach puts a value of its own in each placeholder. They are numbered from 0.
func (t template) fillEach(value func(placeholder int) string) string {
	var filled strings.Builder
	for i, piece := range t {
		if i > 0 {
			filled.WriteString(value(i - 1))
		}
		filled.WriteString(piece)
	}
	return filled.String()
}
