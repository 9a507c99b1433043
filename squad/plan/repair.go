package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// This file repairs Markdown that was typed in haste or pasted from elsewhere, so that it
// parses as its author meant. No repair adds or removes a line.

var (
	frontMatter = regexp.MustCompile(`^---[ \t]*\n[\w-]+:.*\n(?:(?:[\w-]+:|[ \t#]|- ).*\n|\n)*?---[ \t]*\n`)
	// oddMarker matches what word processors and quick typing make of a list marker.
	oddMarker = regexp.MustCompile(`^([ \t]*)(?:` +
		`[•◦▪▫‣●○■∙·⁃\x{f0b7}][ \t]*|[–—−][ \t]+` + // a typographic bullet or dash
		`|([-*+]|\d{1,9}[.)])(\[[ xX]\] )` + // a marker with no space before its checkbox
		`|(\[[ xX]\] )` + // a checkbox with no marker
		`|([☐☑☒]))`)
	checkboxSymbols     = map[string]string{"☐": "[ ] ", "☑": "[x] ", "☒": "[x] "}
	headingWithoutSpace = regexp.MustCompile(`^(#{2,6})(\pL)`)
	codeOrNoBreakSpace  = regexp.MustCompile("`[^`]*`|\u00a0")
	terminalColour      = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	fenceLine           = regexp.MustCompile("^[ \t]*(```+|~~~+)([^`]*)$")
	itemNumber          = regexp.MustCompile(`^\d{1,9}([.)][ \t])`)
)

// readSource parses Markdown, and parses it again after each repair that changes it.
func readSource(src string) (*source, error) {
	s, err := parseBlocks(indentFencedLines(blankFrontMatter(src)) + "\n")
	if err != nil {
		return nil, err
	}
	repairs := []func(s *source, lines []string){
		(*source).repairLines,
		(*source).blankComments,
		(*source).indentDetails,
	}
	for _, repair := range repairs {
		lines := strings.Split(s.src, "\n")
		repair(s, lines)
		repaired := strings.Join(lines, "\n")
		if repaired == s.src {
			continue
		}
		s, err = parseBlocks(repaired)
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// blankFrontMatter empties the lines of YAML front matter, unless they could hold a key.
func blankFrontMatter(src string) string {
	head := frontMatter.FindString(src)
	if strings.Contains(head, "`") {
		return src
	}
	return strings.Repeat("\n", strings.Count(head, "\n")) + src[len(head):]
}

// indentFencedLines keeps a list item's code fence whole although some of its lines are not indented,
// as those of a here-document. Markdown would end the item there, and take the later items for code.
func indentFencedLines(src string) string {
	lines := strings.Split(src, "\n")
	inItem := false
	for i := 0; i < len(lines); i++ {
		if indentOf(lines[i]) == 0 && !isBlank(lines[i]) {
			inItem = itemLine.MatchString(lines[i])
		}
		opening := fenceLine.FindStringSubmatch(lines[i])
		if opening == nil {
			continue
		}
		length := 1 + slices.IndexFunc(lines[i+1:], func(line string) bool {
			line = strings.TrimSpace(line)
			return strings.HasPrefix(line, opening[1]) && strings.Trim(line, "`~") == ""
		})
		if length == 0 {
			break
		}
		if inItem {
			indentStrayLines(lines[i+1:i+1+length], min(indentOf(lines[i]), 4*maxDepth))
		}
		i += length
	}
	return strings.Join(lines, "\n")
}

// indentStrayLines moves in the part of a fence that starts and ends with a line left of the fence.
func indentStrayLines(fenced []string, indent int) {
	isStray := func(line string) bool { return !isBlank(line) && indentOf(line) < min(indent, 2) }
	first := slices.IndexFunc(fenced, isStray)
	if first < 0 {
		return
	}
	// Outside a here-document, an item or a heading shows rather that the fence was left open.
	inHereDocument := strings.Contains(strings.Join(fenced[:first], "\n"), "<<")
	if !inHereDocument && (itemLine.MatchString(fenced[first]) || strings.HasPrefix(fenced[first], "##")) {
		return
	}
	last := len(fenced) - 1
	for !isStray(fenced[last]) && (first > 0 || last == len(fenced)-1) {
		last--
	}
	for i := first; i <= last; i++ {
		fenced[i] = strings.Repeat(" ", indent) + fenced[i]
	}
}

// eachLine visits every line of text, with its block and its index from 0.
func (s *source) eachLine(visit func(block ast.Node, index int)) {
	eachLeaf(s.root, func(block ast.Node) {
		for i := range block.Lines().Len() {
			visit(block, s.line(block.Lines().At(i).Start)-1)
		}
	})
}

func (s *source) repairLines(lines []string) {
	s.eachLine(func(block ast.Node, i int) {
		switch block.Kind() {
		case ast.KindCodeBlock:
			if s.isIndentedList(block) {
				lines[i] = dedent(lines[i], 4)
			}
		case ast.KindHeading:
			lines[i] = cleanPastedLine(lines[i])
		case ast.KindParagraph, ast.KindTextBlock:
			lines[i] = s.repairParagraphLine(block, cleanPastedLine(lines[i]))
		}
	})
}

// isIndentedList reports whether a code block is really a list that is indented under its heading.
func (s *source) isIndentedList(block ast.Node) bool {
	previous := block.PreviousSibling()
	if block.Parent() != s.root || previous != nil && previous.Kind() != ast.KindHeading {
		return false
	}
	// This is asked for each line of the block, so look only at the start of the first.
	first := block.Lines().At(0)
	return itemLine.MatchString(s.src[first.Start:min(first.Stop, first.Start+40)])
}

// repairParagraphLine turns a line into the list item or heading that it was meant to be.
func (s *source) repairParagraphLine(block ast.Node, line string) string {
	if block.Parent() == s.root {
		if itemLine.MatchString(line) && indentOf(line) >= 4 {
			// This is an indented list right below the line that introduces it.
			line = dedent(line, 4)
		}
		if list, ok := block.PreviousSibling().(*ast.List); ok && list.IsOrdered() {
			// In Markdown, only "1." may start a list right below a line of text.
			line = itemNumber.ReplaceAllString(line, "1$1")
		}
	}
	if match := oddMarker.FindStringSubmatch(line); match != nil {
		indent := match[1]
		marker := cmp.Or(match[2], "-")
		box := match[3] + match[4] + checkboxSymbols[match[5]]
		line = indent + marker + " " + box + line[len(match[0]):]
	}
	return headingWithoutSpace.ReplaceAllString(line, "$1 $2")
}

// cleanPastedLine removes a terminal's colours and a web page's no-break spaces.
func cleanPastedLine(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "\x1b") {
		line = terminalColour.ReplaceAllString(line, "")
	}
	if !strings.Contains(line, "\u00a0") {
		return line
	}
	return codeOrNoBreakSpace.ReplaceAllStringFunc(line, func(s string) string {
		// In code that also has plain spaces and quotes, a no-break space is on purpose.
		if strings.Contains(s, " ") && strings.ContainsAny(s, `'"`) {
			return s
		}
		return strings.ReplaceAll(s, "\u00a0", " ")
	})
}

// blankComments empties a comment that opens after text and closes at the end of a line in a
// later block. Markdown does not take that for a comment, and would show the list items in it.
func (s *source) blankComments(lines []string) {
	hasDelimiter := func(line string) bool { return strings.Contains(line, "-->") || strings.Contains(line, "<!--") }
	s.eachLine(func(block ast.Node, first int) {
		opening := unclosedComment(lines[first])
		if !isText(block) || opening < 0 {
			return
		}
		last := first + 1 + slices.IndexFunc(lines[first+1:], hasDelimiter)
		inLaterBlock := last >= s.line(contentSpan(block).to-1)
		closes := !strings.Contains(lines[last], "<!--") && strings.HasSuffix(strings.TrimSpace(lines[last]), "-->")
		if inLaterBlock && closes {
			lines[first] = lines[first][:opening]
			clear(lines[first+1 : last+1])
		}
	})
}

// unclosedComment returns the offset of a comment that a line opens and does not close, or -1.
func unclosedComment(line string) int {
	opening := strings.LastIndex(line, "<!--")
	if opening < 0 || strings.Contains(line[opening:], "-->") {
		return -1
	}
	inInlineCode := strings.Count(line[:opening], "`")%2 == 1 && strings.Contains(line[opening:], "`")
	if inInlineCode {
		return -1
	}
	return opening
}

// indentDetails indents further what stands two spaces deep under a numbered item.
// Markdown asks for three, and would make steps of the item's details.
func (s *source) indentDetails(lines []string) {
	const maxAddedIndent = 12
	var owner *ast.ListItem // the item that the next block may belong to
	ownerIndent := 0
	visit := func(n ast.Node, end int) {
		first := s.line(s.begin(n)) - 1
		block := lines[first:max(first, s.line(end)-1)]
		indent := indentOf(lines[first])
		if owner == nil || indent < ownerIndent+2 || !canIndent(n, block, indent) {
			owner, _ = n.(*ast.ListItem)
			ownerIndent = indent
			return
		}
		added := strings.Repeat(" ", max(0, min(owner.Offset-indent, maxAddedIndent)))
		for i, line := range block {
			block[i] = added + line
		}
	}
	for n := s.root.FirstChild(); n != nil; n = n.NextSibling() {
		end := s.end(n, len(s.src))
		if n.Kind() != ast.KindList {
			visit(n, end)
			continue
		}
		for it := n.FirstChild(); it != nil; it = it.NextSibling() {
			visit(it, s.end(it, end))
		}
	}
}

// canIndent reports whether a block may be moved into a list item. A heading may not, nor a
// fence with a line that is indented less than the fence is.
func canIndent(n ast.Node, lines []string, indent int) bool {
	if n.Kind() == ast.KindFencedCodeBlock {
		return !slices.ContainsFunc(lines, func(line string) bool { return !isBlank(line) && indentOf(line) < indent })
	}
	return n.Kind() != ast.KindHeading
}
