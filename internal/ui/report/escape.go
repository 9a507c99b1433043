package report

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// The functions in this file put text from plans and agents into Markdown, so
// that it is shown as written and GitHub does not act on it.

// prose returns s as one line of ordinary text.
func prose(s string, limit int) string {
	return escape(text.Line(s, limit), func(r rune) string { return `\` + string(r) })
}

// htmlProse is prose for inside an HTML tag, where a backslash escapes nothing.
func htmlProse(s string, limit int) string {
	return escape(text.Line(s, limit), func(r rune) string { return fmt.Sprintf("&#%d;", r) })
}

// triggers matches the start of what GitHub acts on even where it is escaped:
// a mention, a reference that may close an issue, a link or an emoji.
var triggers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)[@#:]\b|:/|\bgh-|www\.`) })

// escape quotes each character that has a meaning in Markdown. It also breaks up
// each trigger with a word joiner, which is invisible.
func escape(s string, quote func(rune) string) string {
	const joiner = "\u2060"
	s = triggers().ReplaceAllStringFunc(s, func(trigger string) string { return trigger[:1] + joiner + trigger[1:] })
	var out strings.Builder
	for _, r := range s {
		switch {
		case string(r) == joiner:
			out.WriteString("&#8288;")
		case strings.ContainsRune("\\`*_[]<>&|~$#", r):
			out.WriteString(quote(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// code returns s on one line, as a code span.
func code(s string) string {
	s = text.Line(s, 300)
	if s == "" || strings.Contains(s, "`") {
		s = " " + s + " "
	}
	return backticks(s, 1) + s + backticks(s, 1)
}

// fence returns s as a block that nothing in s can close.
func fence(s string) string {
	return backticks(s, 3) + "text\n" + strings.TrimRight(s, "\n") + "\n" + backticks(s, 3) + "\n"
}

// backticks returns at least so many backticks, and more than s has in a row.
func backticks(s string, least int) string {
	run := strings.Repeat("`", least)
	for strings.Contains(s, run) {
		run += "`"
	}
	return run
}
