package plan

import (
	"fmt"
	"strings"
	"unicode"
)

// Mermaid returns the plan's graph as a Mermaid flowchart. Done steps have a
// dashed border, and steps that wait for approval are hexagons.
func (p *Plan) Mermaid() string {
	var b strings.Builder
	b.WriteString("flowchart TD\n")
	for i, s := range p.Steps {
		shape := `    s%d["%s"]` + "\n"
		if s.Approval {
			shape = `    s%d{{"%s"}}` + "\n"
		}
		fmt.Fprintf(&b, shape, i+1, mermaidLabel(s.ID+": "+clip(s.Title)))
		if s.Done {
			fmt.Fprintf(&b, "    style s%d stroke-dasharray: 4 4\n", i+1)
		}
	}
	index := indexByID(p.Steps)
	for i, s := range p.Steps {
		for _, id := range s.After {
			if j, ok := index[id]; ok {
				fmt.Fprintf(&b, "    s%d --> s%d\n", j+1, i+1)
			}
		}
	}
	return b.String()
}

// mermaidLabel escapes every character that Mermaid, Markdown or HTML could act on.
func mermaidLabel(s string) string {
	var b strings.Builder
	s = oneLine(s)
	for i, r := range s {
		endsWord := r == ':' && strings.HasPrefix(s[i:], ": ")
		switch {
		case isLetterOrDigit(r), strings.ContainsRune(" .,-/'", r), endsWord:
			b.WriteRune(r)
		case unicode.IsGraphic(r):
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
