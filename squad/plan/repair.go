package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

var (
	frontMatter = regexp.MustCompile(`^---[ \t]*\n[\w-]+:.*\n(?:(?:[\w-]+:|[ \t#]|- ).*\n|\n)*?---[ \t]*\n`)
	// oddMarker matches what word processors and quick typing make of a list.
	oddMarker = regexp.MustCompile(`^([ \t]*)(?:[•◦▪▫‣●○■∙·⁃\x{f0b7}][ \t]*|[–—−][ \t]+|([-*+]|\d{1,9}[.)])(\[[ xX]\] )|(\[[ xX]\] )|([☐☑☒]))`)
	oddHeader = regexp.MustCompile(`^(#{2,6})(\pL)`)
	oddSpace  = regexp.MustCompile("`[^`]*`|\u00a0")
	// colour matches what a terminal leaves in text that is copied from it.
	colour   = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	numbered = regexp.MustCompile(`^\d{1,9}([.)][ \t])`)
)

// readSource parses Markdown as people type it. Lines keep their numbers.
func readSource(src string) (*source, error) {
	if head := frontMatter.FindString(src); head != "" && !strings.Contains(head, "`") {
		src = strings.Repeat("\n", strings.Count(head, "\n")) + src[len(head):]
	}
	s, err := parseBlocks(src + "\n")
	for _, mend := range []func(*source, []string){(*source).repairLines, (*source).hideComments, (*source).nest} {
		if err != nil {
			break
		}
		lines := strings.Split(s.src, "\n")
		mend(s, lines)
		if mended := strings.Join(lines, "\n"); mended != s.src {
			s, err = parseBlocks(mended)
		}
	}
	return s, err
}

// eachLine visits the index of every line of every block that holds lines.
func (s *source) eachLine(visit func(n ast.Node, at int)) {
	leaves(s.root, func(n ast.Node) {
		for i := range n.Lines().Len() {
			visit(n, s.line(n.Lines().At(i).Start)-1)
		}
	})
}

func (s *source) repairLines(lines []string) {
	s.eachLine(func(n ast.Node, at int) { lines[at] = s.repair(n, lines[at]) })
}

// hideComments blanks a comment that opens after text and closes at the end of
// a line in a later block. Markdown would show the list items inside it.
func (s *source) hideComments(lines []string) {
	s.eachLine(func(n ast.Node, at int) {
		open := strings.LastIndex(lines[at], "<!--")
		if !isText(n) || open < 0 || strings.Contains(lines[at][open:], "-->") || strings.Contains(lines[at][open:], "`") && strings.Count(lines[at][:open], "`")%2 == 1 {
			return
		}
		last := at + 1 + slices.IndexFunc(lines[at+1:], func(line string) bool {
			return strings.Contains(line, "-->") || strings.Contains(line, "<!--")
		})
		if last >= s.line(linesOf(n).to-1) && !strings.Contains(lines[last], "<!--") && strings.HasSuffix(strings.TrimSpace(lines[last]), "-->") {
			lines[at] = lines[at][:open]
			clear(lines[at+1 : last+1])
		}
	})
}

// nest moves into a numbered item what is indented by two spaces under it.
// Markdown asks for three, and would make steps of the item's details.
func (s *source) nest(lines []string) {
	var above *ast.ListItem
	margin := 0
	place := func(n ast.Node, end int) {
		from := s.line(s.begin(n)) - 1
		block, width := lines[from:max(from, s.line(end)-1)], indentOf(lines[from])
		outdents := func(line string) bool { return strings.TrimSpace(line) != "" && indentOf(line) < width }
		if above == nil || width < margin+2 || n.Kind() == ast.KindHeading || n.Kind() == ast.KindFencedCodeBlock && slices.ContainsFunc(block, outdents) {
			above, _ = n.(*ast.ListItem)
			margin = width
			return
		}
		for i, line := range block {
			block[i] = strings.Repeat(" ", max(0, min(above.Offset-width, 12))) + line
		}
	}
	for n := s.root.FirstChild(); n != nil; n = n.NextSibling() {
		end := s.end(n, len(s.src))
		if n.Kind() != ast.KindList {
			place(n, end)
			continue
		}
		for it := n.FirstChild(); it != nil; it = it.NextSibling() {
			place(it, s.end(it, end))
		}
	}
}

// repair returns a line of the block n as its author meant it.
func (s *source) repair(n ast.Node, line string) string {
	top, before := n.Parent() == s.root, n.PreviousSibling()
	switch n.Kind() {
	case ast.KindCodeBlock:
		// A list that is indented under its heading is not meant as code.
		if first := n.Lines().At(0); top && (before == nil || before.Kind() == ast.KindHeading) &&
			itemLine.MatchString(s.src[first.Start:min(first.Stop, first.Start+40)]) {
			return dedent(line, 4)
		}
	case ast.KindHeading:
		return plainText(line)
	case ast.KindParagraph, ast.KindTextBlock:
		if line = plainText(line); top && itemLine.MatchString(line) && indentOf(line) >= 4 {
			// An indented list follows the line that introduces it.
			line = dedent(line, 4)
		}
		if list, ok := before.(*ast.List); ok && top && list.IsOrdered() {
			// Only "1." may follow a line of text directly.
			line = numbered.ReplaceAllString(line, "1$1")
		}
		if m := oddMarker.FindStringSubmatch(line); m != nil {
			marker := m[2]
			if marker == "" {
				marker = "-"
			}
			tick := map[string]string{"☐": "[ ] ", "☑": "[x] ", "☒": "[x] "}[m[5]]
			line = m[1] + marker + " " + m[3] + m[4] + tick + line[len(m[0]):]
		}
		return oddHeader.ReplaceAllString(line, "$1 $2")
	}
	return line
}

// plainText undoes what copying from a terminal or a web page does to a line.
// Code that has quotes and plain spaces means any no-break space that it holds.
func plainText(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "\x1b") {
		line = colour.ReplaceAllString(line, "")
	}
	if !strings.Contains(line, "\u00a0") {
		return line
	}
	return oddSpace.ReplaceAllStringFunc(line, func(s string) string {
		if strings.Contains(s, " ") && strings.ContainsAny(s, `'"`) {
			return s
		}
		return strings.ReplaceAll(s, "\u00a0", " ")
	})
}
