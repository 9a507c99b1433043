package report

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// colourTime is the most time that one page spends on syntax colours.
const colourTime = 2 * time.Second

// Colour gives the lines of files their syntax colours. Whatever it has not
// reached in colourTime stays plain.
func Colour(files []*FileDiff) {
	deadline := time.Now().Add(colourTime)
	for _, file := range files {
		if time.Now().After(deadline) {
			return
		}
		lexer := lexers.Match(path.Base(file.Name))
		if lexer == nil {
			continue
		}
		start := 0
		for end := range len(file.Lines) + 1 {
			if end < len(file.Lines) && file.Lines[end].Kind != DiffHunk {
				continue
			}
			hunk := file.Lines[start:end]
			colourVersion(lexer, hunk, DiffRemoved, deadline)
			colourVersion(lexer, hunk, DiffAdded, deadline)
			start = end + 1
		}
	}
}

// colourVersion colours a hunk as one version of the file has it: the lines of
// one kind, with their context.
func colourVersion(lexer chroma.Lexer, hunk []NumberedLine, kind DiffKind, deadline time.Time) {
	if !slices.ContainsFunc(hunk, func(line NumberedLine) bool { return line.Kind == kind }) {
		return
	}
	var lines []*NumberedLine
	var source strings.Builder
	for i, line := range hunk {
		if line.Kind == kind || line.Kind == DiffContext {
			lines = append(lines, &hunk[i])
			source.WriteString(joinSpans(line.Spans) + "\n")
		}
	}
	tokens, err := lexer.Tokenise(nil, source.String())
	if err != nil {
		return // the lines stay plain
	}
	var spans []Span
	for token := range tokens {
		if time.Now().After(deadline) {
			return
		}
		for piece := range strings.Lines(token.Value) {
			piece, endsLine := strings.CutSuffix(piece, "\n")
			spans = appendSpan(spans, Span{Class: classOf(token.Type), Text: piece})
			if !endsLine {
				continue
			}
			if len(lines) == 0 {
				return
			}
			// A fault in a lexer may cost a line its colours, but never its text.
			if joinSpans(spans) == joinSpans(lines[0].Spans) {
				lines[0].Spans = spans
			}
			lines = lines[1:]
			spans = nil
		}
	}
}

// appendSpan adds a span, to the last one if that has the same colour.
func appendSpan(spans []Span, span Span) []Span {
	if span.Text == "" {
		return spans
	}
	last := len(spans) - 1
	if last < 0 || spans[last].Class != span.Class {
		return append(spans, span)
	}
	spans[last].Text += span.Text
	return spans
}

func joinSpans(spans []Span) string {
	var line strings.Builder
	for _, span := range spans {
		line.WriteString(span.Text)
	}
	return line.String()
}

func classOf(token chroma.TokenType) string {
	switch {
	case token == chroma.KeywordType, token == chroma.NameClass, token.InSubCategory(chroma.NameBuiltin):
		return "type"
	case token.InCategory(chroma.Keyword), token == chroma.NameTag, token == chroma.GenericHeading,
		token == chroma.GenericSubheading:
		return "keyword"
	case token.InCategory(chroma.Comment):
		return "comment"
	case token.InSubCategory(chroma.LiteralString):
		return "string"
	case token.InCategory(chroma.Literal):
		return "number"
	case token == chroma.NameFunction, token == chroma.NameAttribute, token == chroma.NameDecorator:
		return "function"
	}
	return ""
}
