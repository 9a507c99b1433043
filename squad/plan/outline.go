package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// extent is a range of offsets in the source.
type extent struct{ from, to int }

// outline is a Markdown plan before a format gives it a meaning.
type outline struct {
	*source
	// sections starts with the text above the first heading.
	sections []*section
	// marks and fences are in the order of the text.
	marks  []*mark
	fences []fence
	// unclosed is the line of a fence or comment that hides list items because
	// it never ends.
	unclosed int
	// declared is set by the comment that Plan.Markdown writes.
	declared bool
	// indented holds the lines of indented code that look like steps or checks.
	indented []int
}

// section is a heading and the blocks up to the next heading.
type section struct {
	extent
	level   int
	parent  *section
	heading extent
	// prose holds the blocks that are not lists, and items the outer items.
	prose []extent
	items []*item
}

type item struct {
	extent
	section  *section
	parent   *item
	children []*item
	// text is the offset after the marker and the checkbox.
	text                           int
	ordered, boxed, done, optional bool
}

type fence struct {
	extent
	info, body string
}

const declaration = "<!-- format: ralph -->"

var (
	checkbox   = regexp.MustCompile(`^(?:\[[ \x{a0}]?([xX✓✔~/ \x{a0}-])[ \x{a0}]?\](\\?\*)?(?:[ \t\x{a0}]+|$)|\[\](?:[ \t]+|$)|\[([ xX])\]\b)`)
	listMarker = regexp.MustCompile(`^[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]*`)
	itemLines  = regexp.MustCompile(`(?m)^[ \t]*([-*+]|\d{1,9}[.)])[ \t]+\S`)
	bareMarker = regexp.MustCompile(`^[ \t>]*(?:[-*+]|\d{1,9}[.)])?[ \t.,;]*$`)
)

func readOutline(src string) (*outline, error) {
	s, err := readSource(src)
	if err != nil {
		return nil, err
	}
	sec := &section{}
	o := &outline{source: s, sections: []*section{sec}}
	for n := s.root.FirstChild(); n != nil; n = n.NextSibling() {
		at := extent{s.begin(n), s.end(n, len(s.src))}
		switch n := n.(type) {
		case *ast.Heading:
			parent := sec
			for parent.level >= n.Level {
				parent = parent.parent
			}
			sec = &section{extent: at, level: n.Level, parent: parent, heading: linesOf(n)}
			o.sections = append(o.sections, sec)
		case *ast.List:
			sec.items = append(sec.items, o.items(n, at.to, sec, nil)...)
		case *ast.ThematicBreak:
		default:
			sec.prose = append(sec.prose, at)
		}
		sec.to = at.to
		leaves(n, o.scan)
	}
	return o, nil
}

func linesOf(n ast.Node) extent {
	lines := n.Lines()
	if lines.Len() == 0 {
		return extent{}
	}
	return extent{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}
}

func (o *outline) items(list *ast.List, end int, sec *section, parent *item) []*item {
	var items []*item
	for n := list.FirstChild(); n != nil; n = n.NextSibling() {
		it := &item{extent: extent{o.begin(n), o.end(n, end)}, section: sec, parent: parent, ordered: list.IsOrdered()}
		it.text = it.from + len(listMarker.FindString(o.restOfLine(it.from)))
		if first := n.FirstChild(); first != nil && isText(first) && first.Lines().Len() > 0 {
			it.text = first.Lines().At(0).Start
			if m := checkbox.FindStringSubmatch(o.restOfLine(it.text)); m != nil {
				it.text += len(m[0])
				it.boxed, it.done, it.optional = true, strings.ContainsAny(m[1]+m[3], "xX✓✔"), m[2] != ""
			}
		}
		for c := n.FirstChild(); c != nil; c = c.NextSibling() {
			if inner, ok := c.(*ast.List); ok {
				it.children = append(it.children, o.items(inner, o.end(c, it.to), sec, it)...)
			}
		}
		items = append(items, it)
	}
	return items
}

func isText(n ast.Node) bool {
	return n.Kind() == ast.KindParagraph || n.Kind() == ast.KindTextBlock || n.Kind() == ast.KindHeading
}

func (o *outline) restOfLine(from int) string {
	line, _, _ := strings.Cut(o.src[from:], "\n")
	return line
}

// scan notes the marks or the fence in a block.
func (o *outline) scan(n ast.Node) {
	at := linesOf(n)
	raw := o.src[at.from:at.to]
	switch n := n.(type) {
	case *ast.FencedCodeBlock:
		o.scanFence(n)
	case *ast.HTMLBlock:
		if n.HasClosure() {
			at.to = max(at.to, n.ClosureLine.Stop)
		}
		switch raw = o.src[at.from:at.to]; {
		case n.HTMLBlockType != ast.HTMLBlockType2:
		case strings.Contains(raw, "-->"):
			o.declared = o.declared || strings.TrimSpace(raw) == declaration
			o.scanText(at)
		case itemLines.MatchString(raw):
			o.unclosed = o.line(at.from)
		}
	case *ast.CodeBlock:
		if n.Parent() != o.root {
			o.scanText(at)
		} else if itemLine.MatchString(raw) || strings.Contains(raw, "`accept") {
			o.indented = append(o.indented, o.line(at.from))
		}
	default:
		o.scanText(at)
	}
}

func (o *outline) scanFence(n *ast.FencedCodeBlock) {
	f := fence{extent: extent{from: o.begin(n)}}
	if n.Info != nil {
		f.info = strings.ToLower(strings.TrimSpace(o.src[n.Info.Segment.Start:n.Info.Segment.Stop]))
	}
	var body strings.Builder
	for i := range n.Lines().Len() {
		body.WriteString(o.src[n.Lines().At(i).Start:n.Lines().At(i).Stop])
	}
	f.body = body.String()
	last := min(o.line(f.from)+n.Lines().Len(), len(o.starts)-1)
	f.to = o.starts[last]
	if closer := o.restOfLine(f.to); strings.HasSuffix(strings.TrimSpace(closer), "```") || strings.HasSuffix(strings.TrimSpace(closer), "~~~") {
		f.to += len(closer)
	} else if n.Parent() == o.root && itemLines.MatchString(f.body) {
		o.unclosed = o.line(f.from)
	}
	o.fences = append(o.fences, f)
	if m := fenceMark(f); m != nil {
		o.marks = append(o.marks, m)
	}
}

// marksIn returns the marks that start in a range.
func (o *outline) marksIn(at extent) []*mark {
	find := func(offset int) int {
		i, _ := slices.BinarySearchFunc(o.marks, offset, func(m *mark, offset int) int { return cmp.Compare(m.from, offset) })
		return i
	}
	return o.marks[find(at.from):find(max(at.from, at.to))]
}

// lines returns a range of the source without the marks that have been taken
// out. A line that held nothing else is left out.
func (o *outline) lines(at extent) []string {
	// Decoded text holds no zero byte, so one can stand for a cut.
	var b strings.Builder
	for _, m := range o.marksIn(at) {
		if m.cut && m.from >= at.from {
			b.WriteString(strings.TrimRight(o.src[at.from:m.from], " \t"))
			if m.to < at.to && strings.TrimSpace(o.src[o.starts[o.line(m.from)-1]:m.from]) == "" {
				// The line keeps its indent.
				b.WriteString(o.src[max(at.from, o.starts[o.line(m.from)-1]):m.from])
				m.to += len(o.src[m.to:at.to]) - len(strings.TrimLeft(o.src[m.to:at.to], " \t"))
			}
			b.WriteByte(0)
			at.from = m.to
		}
	}
	b.WriteString(o.src[min(at.from, at.to):at.to])
	var out []string
	dropped := false
	for line := range strings.SplitSeq(b.String(), "\n") {
		if strings.Contains(line, "\x00") {
			line = strings.TrimRight(strings.ReplaceAll(line, "\x00", ""), " \t")
			if bareMarker.MatchString(line) {
				dropped = true
				continue
			}
		}
		if strings.TrimSpace(line) == "" {
			if line = ""; len(out) == 0 || dropped && out[len(out)-1] == "" {
				continue
			}
		}
		out, dropped = append(out, line), false
	}
	return out
}

// text returns a range of the source as a step is given it.
func (o *outline) text(at extent) string { return unindent(o.lines(at), false) }

// unindent joins lines without their common indent. In a list item, lines
// that run on at the margin do not count.
func unindent(lines []string, inItem bool) string {
	width := -1
	for _, line := range lines {
		if w := indentOf(line); line != "" && (w > 0 || !inItem) && (width < 0 || w < width) {
			width = w
		}
	}
	for i, line := range lines {
		lines[i] = dedent(line, width)
	}
	return strings.TrimRight(strings.TrimLeft(strings.Join(lines, "\n"), "\n"), " \t\n")
}

var wrapped = regexp.MustCompile(`^[ \t]*\p{Ll}`)

// split returns the title and the body of an item whose text starts at from.
func (o *outline) split(it *item, from int) (title, body string) {
	lines := o.lines(extent{from, it.to})
	if len(lines) == 0 {
		return "", ""
	}
	// A long line that stops in mid-sentence was wrapped by an editor.
	n := 1
	for n < min(len(lines), 4) && len(lines[n-1]) >= 60 && wrapped.MatchString(lines[n]) &&
		!strings.ContainsAny(lines[n-1][len(lines[n-1])-1:], ".:!?") {
		n++
	}
	for i := range n {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.Join(lines[:n], " "), unindent(lines[n:], true)
}

func (o *outline) headingOf(s *section) string { return oneLine(o.text(s.heading)) }

// outerBoxes returns the checkboxes that stand in no other checkbox.
func outerBoxes(items []*item) []*item {
	var out []*item
	for _, it := range items {
		if it.boxed {
			out = append(out, it)
		} else {
			out = append(out, outerBoxes(it.children)...)
		}
	}
	return out
}

// flatten returns items and all that they hold, in the order of the text.
func flatten(items []*item) []*item {
	var out []*item
	for _, it := range items {
		out = append(append(out, it), flatten(it.children)...)
	}
	return out
}

func (o *outline) outerItems() []*item {
	var out []*item
	for _, s := range o.sections {
		out = append(out, s.items...)
	}
	return out
}
