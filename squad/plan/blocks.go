package plan

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// source is Markdown with its block structure.
type source struct {
	src string
	// lineStarts holds the offset of each line.
	lineStarts []int
	root       ast.Node
}

func (s *source) raw(at span) string { return s.src[at.from:at.to] }

func (s *source) restOfLine(from int) string {
	line, _, _ := strings.Cut(s.src[from:], "\n")
	return line
}

// lineStart returns the offset of the line that holds an offset.
func (s *source) lineStart(offset int) int { return s.lineStarts[s.line(offset)-1] }

// line returns the number of the line that holds an offset, counted from 1.
func (s *source) line(offset int) int {
	n, _ := slices.BinarySearch(s.lineStarts, offset+1)
	return max(n, 1)
}

// begin returns the offset of the line on which a block starts.
func (s *source) begin(n ast.Node) int {
	pos := n.Pos()
	if _, fenced := n.(*ast.FencedCodeBlock); !fenced && n.Lines().Len() > 0 {
		pos = n.Lines().At(0).Start
	}
	return s.lineStart(pos)
}

// end returns the offset at which a block ends, given that of its parent.
func (s *source) end(n ast.Node, parentEnd int) int {
	if next := n.NextSibling(); next != nil {
		return s.begin(next)
	}
	return parentEnd
}

// guardedParser opens a block only where allow returns true.
type guardedParser struct {
	parser.BlockParser
	allow func(parent ast.Node, reader text.Reader) bool
}

func (g guardedParser) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if !g.allow(parent, reader) {
		return nil, parser.NoChildren
	}
	return g.BlockParser.Open(parent, reader, pc)
}

// parseBlocks parses the block structure alone. goldmark takes quadratic time on some inline
// markup and on deep nesting, so inline parsers are left out and nesting is limited.
func parseBlocks(src string) (*source, error) {
	s := &source{src: src, lineStarts: []int{0}}
	for i := range len(src) {
		if src[i] == '\n' {
			s.lineStarts = append(s.lineStarts, i+1)
		}
	}
	tooDeepLine := 0
	withinDepth := func(parent ast.Node, reader text.Reader) bool {
		depth := nestingDepth(parent)
		line, at := reader.PeekLine()
		if depth >= maxDepth && tooDeepLine == 0 && opensContainer.Match(line) {
			tooDeepLine = s.line(at.Start)
		}
		return depth < maxDepth && tooDeepLine == 0
	}
	// Only comments and <pre> are HTML blocks. Others, such as <details>, would hide the list that follows.
	isCommentOrPre := func(_ ast.Node, reader text.Reader) bool {
		line, _ := reader.PeekLine()
		line = bytes.TrimSpace(line)
		return bytes.HasPrefix(line, []byte("<!--")) || bytes.HasPrefix(line, []byte("<pre"))
	}
	s.root = parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(guardedParser{parser.NewListParser(), withinDepth}, 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(guardedParser{parser.NewBlockquoteParser(), withinDepth}, 800),
		util.Prioritized(guardedParser{parser.NewHTMLBlockParser(), isCommentOrPre}, 900),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	)).Parse(text.NewReader([]byte(src)))
	if tooDeepLine > 0 {
		return nil, errorAt(tooDeepLine, "flatten them", "lists and quotes are nested more than %d deep", maxDepth)
	}
	return s, nil
}

func nestingDepth(n ast.Node) int {
	depth := 0
	for ; n != nil; n = n.Parent() {
		if n.Kind() == ast.KindListItem || n.Kind() == ast.KindBlockquote {
			depth++
		}
	}
	return depth
}

var (
	// opensContainer matches a line that starts a quote or a list item.
	opensContainer = regexp.MustCompile(`^[ \t]*(>|([-*+]|\d{1,9}[.)])\s)`)
	itemLine       = regexp.MustCompile(`^[ \t]*([-*+]|\d{1,9}[.)])[ \t]+\S`)
)

// eachLeaf visits the blocks in n that hold lines of text and no other blocks.
func eachLeaf(n ast.Node, visit func(ast.Node)) {
	switch n.Kind() {
	case ast.KindDocument, ast.KindList, ast.KindListItem, ast.KindBlockquote:
		for c := n.FirstChild(); c != nil; c = c.NextSibling() {
			eachLeaf(c, visit)
		}
	default:
		visit(n)
	}
}

// indentOf returns the width of a line's indent.
func indentOf(line string) int {
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	width, _ := util.IndentWidth([]byte(indent), 0)
	return width
}

// dedent removes up to width columns of indent.
func dedent(line string, width int) string {
	for col := 0; col < width && line != ""; line = line[1:] {
		switch line[0] {
		case ' ':
			col++
		case '\t':
			col += 4 - col%4
		default:
			return line
		}
	}
	return line
}
