package work

import (
	"regexp"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// errorLine matches how compilers and test runners say what went wrong. It leaves
// out lines that only say that a test failed, which come by the hundred.
var errorLine = regexp.MustCompile(
	`\w*(Error|Exception)\b|\berror\b|^(panic:|fatal|FATAL|E {2,}|not ok )|^\s*--- FAIL|^\S+:\d+:\d+: `)

// FirstErrors returns the first distinct errors in a command's output, each with the
// lines around it. If none is recognised, it returns the first lines.
func FirstErrors(output string) string {
	const (
		maxSize  = 4 << 10
		maxLine  = 300
		around   = 3
		gapLabel = "…\n"
	)
	var excerpt strings.Builder
	lines := strings.Split(output, "\n")
	seen := map[string]bool{}
	// next is the first line that is not in the excerpt yet.
	next := 0
	for i, line := range lines {
		line = text.Safe(text.Head(line, maxLine))
		if seen[line] || !errorLine.MatchString(line) {
			continue
		}
		seen[line] = true
		if i-around > next {
			excerpt.WriteString(gapLabel)
			next = i - around
		}
		for ; next <= i+around && next < len(lines); next++ {
			excerpt.WriteString(text.Head(lines[next], maxLine) + "\n")
		}
		if excerpt.Len() > maxSize {
			break
		}
	}
	if excerpt.Len() == 0 {
		return text.Head(output, maxSize/2)
	}
	return text.Head(excerpt.String(), maxSize)
}
