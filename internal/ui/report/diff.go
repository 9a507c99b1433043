package report

import "strings"

// DiffKind says what a line of a patch is. The HTML page uses it as a CSS class.
type DiffKind string

// The kinds of line in a patch.
const (
	DiffContext DiffKind = ""
	// DiffFile is any line of a file's header.
	DiffFile    DiffKind = "file"
	DiffHunk    DiffKind = "hunk"
	DiffAdded   DiffKind = "added"
	DiffRemoved DiffKind = "removed"
)

// DiffLine is a line of a patch, without its newline.
type DiffLine struct {
	Kind DiffKind
	Text string
}

// DiffLines splits a patch into lines, so that each can be given its colour.
func DiffLines(patch string) []DiffLine {
	var lines []DiffLine
	inHunk := false
	for line := range strings.Lines(patch) {
		kind := DiffContext
		switch {
		case strings.HasPrefix(line, "@@ "):
			kind = DiffHunk
			inHunk = true
		case strings.HasPrefix(line, "diff --git ") || !inHunk:
			kind = DiffFile
			inHunk = false
		case line[0] == '+':
			kind = DiffAdded
		case line[0] == '-':
			kind = DiffRemoved
		}
		lines = append(lines, DiffLine{Kind: kind, Text: strings.TrimSuffix(line, "\n")})
	}
	return lines
}
