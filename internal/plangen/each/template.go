package each

import (
	"regexp"
	"strings"
)

// braces matches a {} together with what may keep it from standing for the item.
var braces = regexp.MustCompile(`\{\{\}\}|\\\\|\\\{\}|(?:\b|\\[nt])(?:interface|struct)\{\}|\{\}`)

// template is a text cut at each {} that stands for the item.
type template []string

// cut leaves alone Go's interface{} and struct{} and the shell's \{}, and reads
// {{}} as the two characters.
func cut(s string) template {
	t, done := template{""}, 0
	for _, at := range braces.FindAllStringIndex(s, -1) {
		switch s[at[0]:at[1]] {
		case "{}":
			t[len(t)-1] += s[done:at[0]]
			t, done = append(t, ""), at[1]
		case "{{}}":
			t[len(t)-1] += s[done:at[0]] + "{}"
			done = at[1]
		}
	}
	t[len(t)-1] += s[done:]
	return t
}

func (t template) namesItem() bool { return len(t) > 1 }

func (t template) fill(item string) string { return strings.Join(t, item) }

// fillWith fills each place, counted from 0, with a text of its own.
func (t template) fillWith(text func(place int) string) string {
	var filled strings.Builder
	for i, piece := range t {
		if i > 0 {
			filled.WriteString(text(i - 1))
		}
		filled.WriteString(piece)
	}
	return filled.String()
}
