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
	// starts holds the offset of each line.
	starts []int
	root   ast.Node
}

// line returns the number of the line that holds an offset.
func (s *source) line(offset int) int {
	n, _ := slices.BinarySearch(s.starts, offset+1)
	return max(n, 1)
}

// begin returns the offset of the line on which a block starts.
func (s *source) begin(n ast.Node) int {
	pos := n.Pos()
	if _, fenced := n.(*ast.FencedCodeBlock); !fenced && n.Lines().Len() > 0 {
		pos = n.Lines().At(0).Start
	}
	return s.starts[s.line(pos)-1]
}

// end returns where a block ends, given where its parent does.
func (s *source) end(n ast.Node, parentEnd int) int {
	if next := n.NextSibling(); next != nil {
		return s.begin(next)
	}
	return parentEnd
}

// guarded is a block parser that opens a block only where allow agrees.
type guarded struct {
	parser.BlockParser
	allow func(parent ast.Node, reader text.Reader) bool
}

func (g guarded) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if !g.allow(parent, reader) {
		return nil, parser.NoChildren
	}
	return g.BlockParser.Open(parent, reader, pc)
}

// parseBlocks leaves out goldmark's inline parsers, which take quadratic time
// on some input, and bounds nesting for the same reason.
func parseBlocks(src string) (*source, error) {
	s := &source{src: src, starts: []int{0}}
	for i := range len(src) {
		if src[i] == '\n' {
			s.starts = append(s.starts, i+1)
		}
	}
	tooDeep := 0
	shallow := func(parent ast.Node, reader text.Reader) bool {
		depth := 0
		for n := parent; n != nil; n = n.Parent() {
			if n.Kind() == ast.KindListItem || n.Kind() == ast.KindBlockquote {
				depth++
			}
		}
		if line, at := reader.PeekLine(); depth >= maxDepth && tooDeep == 0 && container.Match(line) {
			tooDeep = s.line(at.Start)
		}
		return depth < maxDepth && tooDeep == 0
	}
	// Other HTML, such as <details>, would hide the list that follows it.
	hides := func(_ ast.Node, reader text.Reader) bool {
		line, _ := reader.PeekLine()
		line = bytes.TrimSpace(line)
		return bytes.HasPrefix(line, []byte("<!--")) || bytes.HasPrefix(line, []byte("<pre"))
	}
	s.root = parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(guarded{parser.NewListParser(), shallow}, 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(guarded{parser.NewBlockquoteParser(), shallow}, 800),
		util.Prioritized(guarded{parser.NewHTMLBlockParser(), hides}, 900),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	)).Parse(text.NewReader([]byte(src)))
	if tooDeep > 0 {
		return nil, fault(tooDeep, "flatten them", "lists and quotes are nested more than %d deep", maxDepth)
	}
	return s, nil
}

var (
	container = regexp.MustCompile(`^[ \t]*(>|([-*+]|\d{1,9}[.)])\s)`)
	itemLine  = regexp.MustCompile(`^[ \t]*([-*+]|\d{1,9}[.)])[ \t]+\S`)
)

// leaves visits the blocks below n that hold lines.
func leaves(n ast.Node, visit func(ast.Node)) {
	switch n.Kind() {
	case ast.KindDocument, ast.KindList, ast.KindListItem, ast.KindBlockquote:
		for c := n.FirstChild(); c != nil; c = c.NextSibling() {
			leaves(c, visit)
		}
	default:
		visit(n)
	}
}

// indentOf returns the width of a line's indent.
func indentOf(line string) int {
	width, _ := util.IndentWidth([]byte(line[:len(line)-len(strings.TrimLeft(line, " \t"))]), 0)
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
