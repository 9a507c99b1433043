package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// GitHub refuses a body of more than 65,536 characters. Each part of the report
// stops before the whole has this many bytes, so that no part crowds out the next.
const (
	endOfOpening  = 10_000
	endOfProblems = 28_000
	endOfTable    = 52_000
	endOfDetails  = 60_000
)

// Markdown returns the report as the body of a pull request.
func (r *Report) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "## %s\n\nRun %s %s: %s.", prose(r.Title(), 200), code(r.run.Run), Headline(r.run.State), Tally(r.run.Steps))
	if r.run.Commit != r.run.Base {
		fmt.Fprintf(&out, " Its commit %s builds on %s of %s.", code(text.ShortCommit(r.run.Commit)), code(text.ShortCommit(r.run.Base)), code(r.run.Target))
	}
	if expense := r.expense(); len(expense) > 0 {
		fmt.Fprintf(&out, " In all: %s.", prose(strings.Join(expense, "; "), 200))
	}
	out.WriteString("\n")
	if r.run.Reason != "" {
		fmt.Fprintf(&out, "\n**Held back:** %s\n", prose(r.run.Reason, 400))
	}
	fill(&out, endOfOpening, "warning", "", r.run.Warnings, func(warning string) string { return "\n**Warning:** " + prose(warning, 400) + "\n" })
	if r.run.Commit != r.run.Base {
		passed := r.passedLast()
		fill(&out, min(out.Len()+2000, endOfOpening), "check", "\nPassed on that commit:\n\n", passed, func(command string) string { return "- " + code(command) + "\n" })
	}
	open := slices.DeleteFunc(slices.Clone(r.steps), func(s step) bool { return s.Complete() || s.Reason == "" })
	done := slices.DeleteFunc(slices.Clone(r.steps), func(s step) bool {
		return !s.Complete() || s.Attempts == 0 || len(s.Checks)+len(s.Fix.Files)+len(s.FilesChanged)+len(strings.TrimSpace(s.Account)) == 0
	})
	fill(&out, endOfProblems, "step", "\n### Not complete\n", open, problem)
	fill(&out, endOfTable, "step", "\n### Steps\n\n| Step | Title | Outcome | Attempts | Files | Time | Cost |\n|---|---|---|--:|--:|--:|--:|\n", r.steps, row)
	fill(&out, endOfDetails, "step", "\n### Evidence\n", done, details)
	return out.String()
}

// fill writes a heading and as many items as fit, and counts the rest.
func fill[T any](out *strings.Builder, end int, noun, heading string, items []T, format func(T) string) {
	if len(items) > 0 {
		out.WriteString(heading)
	}
	for i, item := range items {
		piece := format(item)
		if out.Len()+len(piece) > end {
			fmt.Fprintf(out, "\n*No room for %s. `ralph squad report --html` has them.*\n", text.Count(len(items)-i, "more "+noun))
			return
		}
		out.WriteString(piece)
	}
}

func problem(s step) string {
	return fmt.Sprintf("\n%s %s: **%s**\n\n%s", code(s.ID), prose(s.Title, 100), s.Label(), fence(text.Head(s.Reason, 1500)))
}

func row(s step) string {
	outcome := s.Label()
	if s.Basis() != "" {
		outcome += ", " + s.Basis()
	}
	// In a table, a bar ends the cell even inside a code span.
	id := strings.ReplaceAll(code(s.ID), "|", `\|`)
	return fmt.Sprintf("| %s | %s | %s | %d | %d | %s | %s |\n", id, prose(s.Title, 100), outcome, s.Attempts, len(s.FilesChanged), s.Time(), prose(s.Cost(), 40))
}

func details(s step) string {
	const few = 10
	var out strings.Builder
	// Markdown's escapes mean nothing in a summary, but entities do.
	fmt.Fprintf(&out, "\n<details><summary>%s</summary>\n\n", escape(text.Line(s.ID+" "+s.Title, 120), func(r rune) string { return fmt.Sprintf("&#%d;", r) }))
	// A check runs again for each later merge.
	seen := map[string]bool{}
	checks := slices.DeleteFunc(s.lastChecks(), func(c squad.Check) bool {
		line := c.Command + Verdict(c)
		defer func() { seen[line] = true }()
		return seen[line]
	})
	for _, c := range checks[:min(len(checks), few)] {
		fmt.Fprintf(&out, "- %s %s\n", code(c.Command), Verdict(c))
	}
	if len(checks) > few {
		fmt.Fprintf(&out, "- and %s\n", text.Count(len(checks)-few, "more check"))
	}
	if len(s.FilesChanged) > 0 {
		fmt.Fprintf(&out, "- changed %s\n", code(text.List(s.FilesChanged, few)))
	}
	if s.Fix.Commit != "" {
		fmt.Fprintf(&out, "- the agent's fix %s changed %s\n",
			code(text.ShortCommit(s.Fix.Commit)), code(text.List(s.Fix.Files, few)))
	}
	if account := strings.TrimSpace(s.Account); account != "" {
		fmt.Fprintf(&out, "\nThe worker said:\n\n%s", fence(text.Tail(account, 800)))
	}
	return out.String() + "\n</details>\n"
}

// prose returns s on one line, as Markdown that reads as s does.
func prose(s string, limit int) string {
	return escape(text.Line(s, limit), func(r rune) string { return `\` + string(r) })
}

// triggers matches the start of what GitHub acts on even where it is escaped:
// a mention, a reference that may close an issue, a link or an emoji.
var triggers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)[@#:]\b|:/|\bgh-|www\.`) })

// escape quotes each character that means something, and breaks each trigger
// with a word joiner, which has no width.
func escape(s string, quote func(rune) string) string {
	const joiner = "\u2060"
	var out strings.Builder
	for _, r := range triggers().ReplaceAllStringFunc(s, func(trigger string) string { return trigger[:1] + joiner + trigger[1:] }) {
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
	return ticks(s, 1) + s + ticks(s, 1)
}

// fence returns s as a block that nothing in s can close.
func fence(s string) string {
	return ticks(s, 3) + "text\n" + strings.TrimRight(s, "\n") + "\n" + ticks(s, 3) + "\n"
}

// ticks returns a run of backticks that s does not hold.
func ticks(s string, least int) string {
	run := strings.Repeat("`", least)
	for strings.Contains(s, run) {
		run += "`"
	}
	return run
}
