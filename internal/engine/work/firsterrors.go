package work

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// This file picks from a command's output what a reader needs first. It only
// chooses what is shown, and never whether anything has passed.

func anyOf(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }

var (
	// reportLine matches where a test runner or a compiler reports a failure in full.
	reportLine = anyOf(
		`^\s*--- FAIL|^panic: `,        // Go
		`^E {2,}\S`,                    // pytest
		`^(FAIL|ERROR): \S+ \(`,        // unittest
		`^\s*● `,                       // Jest
		`^\s*FAIL {2}\S`,               // Vitest
		`^thread .* panicked at `,      // cargo test
		`^\s*not ok `,                  // TAP
		`\berror(\[\w+\]| [A-Z]+\d+):`, // rustc, tsc
		`^\S+:\d+:\d+: `,               // Go, gcc and many linters
	)
	// errorLine matches any other word of trouble. A test that passes may print one too.
	errorLine = anyOf(`\w*(Error|Exception)\b`, `(?i:\b(error|fatal)\b)`, `\bFAIL(ED)?\b`, `: (command )?not found$`)
	// harmlessLine matches what is no error, whatever words it has.
	harmlessLine = anyOf(
		`^\s*(--- (PASS|SKIP)|=== [A-Z]+ |ok\s|PASS\b|[✓✔√]|● Console$)`,
		`\s(PASSED|SKIPPED|XFAIL)\b|\.\.\. (ok|ignored)$`,
		`^(\S+ )?(warning|note)\b`,
		`^`+gap+`$`,
	)
)

const (
	// gap stands for lines that are left out.
	gap          = "…"
	maxErrorLine = 300
	// linesBefore and linesAfter are the most lines of context around an error.
	linesBefore = 2
	linesAfter  = 7
)

// outputLines returns the lines of an output, safe to show and of a bounded length.
func outputLines(output string) []string {
	lines := strings.Split(text.Safe(output), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(text.Head(line, maxErrorLine), " \t")
	}
	return lines
}

// findErrors returns the indexes of the first distinct errors: of those that are
// reported in full or, if there is none, of any.
func findErrors(lines []string, limit int) []int {
	var found []int
	for _, pattern := range []*regexp.Regexp{reportLine, errorLine} {
		for i := 0; i < len(lines) && len(found) < limit; i++ {
			isRepeat := func(earlier int) bool { return lines[earlier] == lines[i] }
			if pattern.MatchString(lines[i]) && !harmlessLine.MatchString(lines[i]) &&
				!slices.ContainsFunc(found, isRepeat) {
				found = append(found, i)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

// around returns the range of lines that belong to the error at an index. It ends
// where the output goes on to something that passed.
func around(lines []string, at int) (start, end int) {
	start = at
	for start > max(0, at-linesBefore) && lines[start-1] != "" && !harmlessLine.MatchString(lines[start-1]) {
		start--
	}
	end = at + 1
	for left := linesAfter; left > 0 && end < len(lines) && !harmlessLine.MatchString(lines[end]); end++ {
		if lines[end] != "" {
			left--
		}
	}
	return start, end
}

func withoutBlanks(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line == "" })
}

// firstError returns the first error with its context, or "" if none is recognised.
// It is given the parts of an output that have been kept.
func firstError(parts ...string) string {
	lines := outputLines(strings.Join(parts, "\n"+gap+"\n"))
	found := findErrors(lines, 1)
	if len(found) == 0 {
		return ""
	}
	start, end := around(lines, found[0])
	return strings.Join(withoutBlanks(lines[start:end]), "\n")
}

// FirstErrors returns the first distinct errors in a command's output, each with the
// lines around it. If none is recognised, it returns the first lines.
func FirstErrors(output string) string {
	const maxErrors, maxSize = 40, 4 << 10
	lines := outputLines(output)
	var excerpt []string
	// next is the first line that is not in the excerpt yet.
	next := 0
	for _, at := range findErrors(lines, maxErrors) {
		start, end := around(lines, at)
		if start > next && next > 0 {
			excerpt = append(excerpt, gap)
		}
		excerpt = append(excerpt, withoutBlanks(lines[min(max(start, next), end):end])...)
		next = max(next, end)
	}
	if len(excerpt) == 0 {
		return text.Head(output, maxSize/2)
	}
	return text.Head(strings.Join(excerpt, "\n"), maxSize)
}
