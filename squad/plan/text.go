package plan

import (
	"regexp"
	"strings"
)

// This file extracts the text that an agent is given: the source without its keys and comments.

// removedMark stands where a mark was removed. Decoded text never holds a zero byte.
const removedMark = "\x00"

var (
	// onlyMarkup matches a line that holds nothing but a list marker and punctuation.
	onlyMarkup      = regexp.MustCompile(`^[ \t>]*(?:[-*+]|\d{1,9}[.)])?[ \t.,;]*$`)
	startsLowerCase = regexp.MustCompile(`^[ \t]*\p{Ll}`)
)

// text returns a span without its removed marks and its indent.
func (o *outline) text(at span) string { return unindent(o.lines(at), false) }

func (o *outline) headingOf(s *section) string { return oneLine(o.text(s.heading)) }

// firstHeading returns the plan's title, or "" if it has no heading.
func (o *outline) firstHeading() string {
	if len(o.sections) < 2 {
		return ""
	}
	return o.headingOf(o.sections[1])
}

// lines returns the lines of a span without its removed marks. A line that
// held nothing else is left out.
func (o *outline) lines(at span) []string {
	var lines []string
	afterDroppedLine := false
	for line := range strings.SplitSeq(o.replaceRemovedMarks(at), "\n") {
		if strings.Contains(line, removedMark) {
			line = strings.TrimRight(strings.ReplaceAll(line, removedMark, ""), " \t")
			if onlyMarkup.MatchString(line) {
				afterDroppedLine = true
				continue
			}
		}
		if isBlank(line) {
			line = ""
			// Skip blank lines at the start, and one that a dropped line would double.
			if len(lines) == 0 || afterDroppedLine && lines[len(lines)-1] == "" {
				continue
			}
		}
		lines = append(lines, line)
		afterDroppedLine = false
	}
	return lines
}

// replaceRemovedMarks returns a span with removedMark in place of each removed mark.
func (o *outline) replaceRemovedMarks(at span) string {
	var b strings.Builder
	next := at.from
	for _, m := range o.marksIn(at) {
		if !m.removed || m.from < next {
			continue
		}
		b.WriteString(strings.TrimRight(o.src[next:m.from], " \t"))
		lineStart := o.lineStart(m.from)
		if m.to < at.to && isBlank(o.src[lineStart:m.from]) {
			// The mark opens its line. Keep the indent, and drop the spaces after the mark.
			b.WriteString(o.src[max(next, lineStart):m.from])
			rest := o.src[m.to:at.to]
			m.to += len(rest) - len(strings.TrimLeft(rest, " \t"))
		}
		b.WriteString(removedMark)
		next = m.to
	}
	b.WriteString(o.src[min(next, at.to):at.to])
	return b.String()
}

// unindent joins lines without their common indent. In a list item, a line may
// continue with no indent at all; such a line does not count.
func unindent(lines []string, inItem bool) string {
	common := -1
	for _, line := range lines {
		width := indentOf(line)
		if line == "" || inItem && width == 0 {
			continue
		}
		if common < 0 || width < common {
			common = width
		}
	}
	for i, line := range lines {
		lines[i] = dedent(line, common)
	}
	joined := strings.TrimLeft(strings.Join(lines, "\n"), "\n")
	return strings.TrimRight(joined, " \t\n")
}

// splitItem returns the title and the body of a list item's text.
func (o *outline) splitItem(at span) (title, body string) {
	const maxTitleLines = 4
	lines := o.lines(at)
	if len(lines) == 0 {
		return "", ""
	}
	n := 1
	for n < min(len(lines), maxTitleLines) && isWrapped(lines[n-1], lines[n]) {
		n++
	}
	for i := range n {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.Join(lines[:n], " "), unindent(lines[n:], true)
}

// isWrapped reports whether an editor seems to have broken one long line into these two.
func isWrapped(line, next string) bool {
	return len(line) >= 60 && !endsWithAny(line, ".:!?") && startsLowerCase.MatchString(next)
}

// endsWithAny reports whether the last byte of s is one of the ASCII characters.
func endsWithAny(s, characters string) bool {
	return s != "" && strings.ContainsAny(s[len(s)-1:], characters)
}
