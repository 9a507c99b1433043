package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// span is a range of byte offsets in the source. It does not include to.
type span struct{ from, to int }

// outline is the structure of a Markdown plan, the same for every format.
type outline struct {
	*source
	// sections[0] is the text above the first heading.
	sections []*section
	// marks and fences are in the order of the text.
	marks  []*mark
	fences []fence
	// unclosedLine is the line of a fence or comment that never ends and so
	// hides list items. It is 0 if there is none.
	unclosedLine int
	// cutFenceLine is the line of a fence that ends only because its list item does, or 0.
	cutFenceLine int
	// declaresFormat is set if the plan holds formatComment.
	declaresFormat bool
	// indentedLines holds the lines of indented code that look like steps or checks.
	indentedLines []int
}

// section is a heading and the blocks up to the next heading.
type section struct {
	span
	// index is the section's place in outline.sections.
	index   int
	level   int
	parent  *section
	heading span
	// prose holds the blocks that are not lists.
	prose []span
	// items holds the list items that are not nested in another.
	items []*item
}

// item is a list item, with everything that is indented under it.
type item struct {
	span
	section  *section
	parent   *item
	children []*item
	// label is the line above the item's list, without its markup: a heading, a line such
	// as "Done when:", or the first line of the item's parent.
	label string
	// textStart is the offset after the list marker and the checkbox.
	textStart int
	numbered  bool
	checkbox  bool
	done      bool
	// optional is set by a star after the checkbox, as Kiro writes it.
	optional bool
}

// fence is a fenced code block.
type fence struct {
	span
	info string
	body string
}

// formatComment opens the output of Plan.Markdown, and turns detection off.
const formatComment = "<!-- format: ralph -->"

var (
	// checkbox captures the character in the box (group 1 or 3) and Kiro's star (group 2).
	checkbox = regexp.MustCompile(`^(?:` +
		`\[[ \x{a0}]?([xX✓✔~/ \x{a0}-])[ \x{a0}]?\](\\?\*)?(?:[ \t\x{a0}]+|$)` +
		`|\[\](?:[ \t]+|$)` + // a box with nothing in it
		`|\[([ xX])\]\b)`) // a box with no space after it
	listMarker  = regexp.MustCompile(`^[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]*`)
	hasListItem = regexp.MustCompile(`(?m)^[ \t]*([-*+]|\d{1,9}[.)])[ \t]+\S`)
)

func readOutline(src string) (*outline, error) {
	s, err := readSource(src)
	if err != nil {
		return nil, err
	}
	current := &section{}
	o := &outline{source: s, sections: []*section{current}}
	for n := s.root.FirstChild(); n != nil; n = n.NextSibling() {
		block := span{s.begin(n), s.end(n, len(s.src))}
		switch n := n.(type) {
		case *ast.Heading:
			parent := current
			for parent.level >= n.Level {
				parent = parent.parent
			}
			current = &section{span: block, level: n.Level, parent: parent, heading: contentSpan(n)}
			current.index = len(o.sections)
			o.sections = append(o.sections, current)
		case *ast.List:
			current.items = append(current.items, o.readItems(n, block.to, current, nil)...)
		case *ast.ThematicBreak:
		default:
			current.prose = append(current.prose, block)
		}
		current.to = block.to
		eachLeaf(n, o.scanBlock)
	}
	return o, nil
}

// contentSpan returns a block's text, without the markup that opens the block.
func contentSpan(n ast.Node) span {
	lines := n.Lines()
	if lines.Len() == 0 {
		return span{}
	}
	return span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}
}

// readItems returns the items of a list that ends at the offset end.
func (o *outline) readItems(list *ast.List, end int, sec *section, parent *item) []*item {
	var items []*item
	label := o.labelAbove(o.begin(list))
	if parent != nil {
		label = clip(o.restOfLine(parent.textStart))
	}
	for n := list.FirstChild(); n != nil; n = n.NextSibling() {
		it := &item{
			span:     span{o.begin(n), o.end(n, end)},
			section:  sec,
			parent:   parent,
			label:    label,
			numbered: list.IsOrdered(),
		}
		it.textStart = it.from + len(listMarker.FindString(o.restOfLine(it.from)))
		if first := n.FirstChild(); first != nil && isText(first) && first.Lines().Len() > 0 {
			it.textStart = first.Lines().At(0).Start
			o.readCheckbox(it)
		}
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			if nested, ok := child.(*ast.List); ok {
				it.children = append(it.children, o.readItems(nested, o.end(child, it.to), sec, it)...)
			}
		}
		items = append(items, it)
	}
	return items
}

// labelAbove returns the line above a list, or "" if that line is a sentence or belongs to another list.
func (o *outline) labelAbove(list int) string {
	above := strings.TrimRight(o.src[:list], " \t\n")
	line := above[strings.LastIndexByte(above, '\n')+1:]
	isSentence := strings.HasSuffix(line, ".") && !strings.HasPrefix(line, "#")
	if isSentence || indentOf(line) > 0 || hasListItem.MatchString(line) {
		return ""
	}
	return clip(strings.Trim(line, "#*_: \t"))
}

func (o *outline) readCheckbox(it *item) {
	match := checkbox.FindStringSubmatch(o.restOfLine(it.textStart))
	if match == nil {
		return
	}
	it.textStart += len(match[0])
	it.checkbox = true
	it.done = strings.ContainsAny(match[1]+match[3], "xX✓✔")
	it.optional = match[2] != ""
}

func isText(n ast.Node) bool {
	return n.Kind() == ast.KindParagraph || n.Kind() == ast.KindTextBlock || n.Kind() == ast.KindHeading
}

// scanBlock records the marks or the fence in a block that holds no other blocks.
func (o *outline) scanBlock(n ast.Node) {
	content := contentSpan(n)
	switch n := n.(type) {
	case *ast.FencedCodeBlock:
		o.scanFence(n)
	case *ast.HTMLBlock:
		// Type 2 is CommonMark's number for a comment.
		if n.HTMLBlockType == ast.HTMLBlockType2 {
			o.scanComment(n)
		}
	case *ast.CodeBlock:
		if n.Parent() != o.root {
			// Inside a list item, deeply indented text is still the item's text.
			o.scanText(content)
		} else if itemLine.MatchString(o.raw(content)) || strings.Contains(o.raw(content), "`accept") {
			o.indentedLines = append(o.indentedLines, o.line(content.from))
		}
	default:
		o.scanText(content)
	}
}

func (o *outline) scanComment(n *ast.HTMLBlock) {
	content := contentSpan(n)
	if n.HasClosure() {
		content.to = max(content.to, n.ClosureLine.Stop)
	}
	raw := o.raw(content)
	switch {
	case strings.Contains(raw, "-->"):
		if strings.TrimSpace(raw) == formatComment {
			o.declaresFormat = true
		}
		o.scanText(content)
	case hasListItem.MatchString(raw):
		o.unclosedLine = o.line(content.from)
	}
}

func (o *outline) scanFence(n *ast.FencedCodeBlock) {
	f := fence{span: span{from: o.begin(n)}}
	if n.Info != nil {
		f.info = strings.ToLower(strings.TrimSpace(o.src[n.Info.Segment.Start:n.Info.Segment.Stop]))
	}
	var body strings.Builder
	for i := range n.Lines().Len() {
		line := n.Lines().At(i)
		body.WriteString(o.src[line.Start:line.Stop])
	}
	f.body = body.String()

	// The line after the body closes the fence, unless the fence is never closed.
	f.to = o.lineStarts[min(o.line(f.from)+n.Lines().Len(), len(o.lineStarts)-1)]
	closingLine := o.restOfLine(f.to)
	trimmed := strings.TrimSpace(closingLine)
	if strings.HasSuffix(trimmed, "```") || strings.HasSuffix(trimmed, "~~~") {
		f.to += len(closingLine)
	} else if n.Parent() == o.root && hasListItem.MatchString(f.body) {
		o.unclosedLine = o.line(f.from)
	} else if n.Parent().Kind() == ast.KindListItem && trimmed != "" {
		o.cutFenceLine = o.line(f.from)
	}
	o.fences = append(o.fences, f)
	if m := fenceMark(f); m != nil {
		o.marks = append(o.marks, m)
	}
}

// marksIn returns the marks that start in a span.
func (o *outline) marksIn(at span) []*mark {
	firstFrom := func(offset int) int {
		i, _ := slices.BinarySearchFunc(o.marks, offset, func(m *mark, offset int) int {
			return cmp.Compare(m.from, offset)
		})
		return i
	}
	return o.marks[firstFrom(at.from):firstFrom(max(at.from, at.to))]
}

// outerItems returns the plan's list items that are not nested in another.
func (o *outline) outerItems() []*item { return itemsOf(o.sections) }

func itemsOf(sections []*section) []*item {
	var items []*item
	for _, s := range sections {
		items = append(items, s.items...)
	}
	return items
}

// outerCheckboxes returns the checkboxes that are not nested in another checkbox.
func outerCheckboxes(items []*item) []*item {
	var boxes []*item
	for _, it := range items {
		if it.checkbox {
			boxes = append(boxes, it)
		} else {
			boxes = append(boxes, outerCheckboxes(it.children)...)
		}
	}
	return boxes
}

// flatten returns the items and all that are nested in them, in the order of the text.
func flatten(items []*item) []*item {
	var all []*item
	for _, it := range items {
		all = append(all, it)
		all = append(all, flatten(it.children)...)
	}
	return all
}
