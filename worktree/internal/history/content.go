package history

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/objects"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// delta is the difference between two commits in some paths, or with none in all.
type delta struct {
	from, to string
	paths    []string
}

// hunk replaces the lines from start up to end, counted from 0, with added.
type hunk struct {
	start, end int
	added      []string
}

// comparer finds out whether commits contain changes. It remembers the diffs that it has read.
type comparer struct {
	repo  *repo.Repo
	hunks map[[3]string][]hunk
}

// filesHeld returns how many of a delta's files a commit has with that change
// made, and how many files the delta changes.
func (c *comparer) filesHeld(d delta, commit string) (held, all int, err error) {
	wanted, err := c.repo.Changes(d.from, d.to)
	if err != nil {
		return 0, 0, err
	}
	made, err := c.repo.Changes(d.from, commit)
	if err != nil {
		return 0, 0, err
	}
	byPath := map[string]objects.Change{}
	for _, file := range made {
		byPath[file.Path] = file
	}
	for _, want := range wanted {
		if d.paths != nil && !slices.Contains(d.paths, want.Path) {
			continue
		}
		all++
		have, changed := byPath[want.Path]
		if !changed || have.Mode != want.Mode {
			continue
		}
		same := have.Blob == want.Blob || want.Mode == filemode.Empty
		if !same && d.from != "" {
			same, err = c.linesHeld(d, commit, want.Path)
			if err != nil {
				return 0, 0, err
			}
		}
		if same {
			held++
		}
	}
	return held, all, nil
}

// linesHeld reports whether a commit makes each of a delta's edits to a file:
// the same lines in the same place. It may make others, also next to them.
func (c *comparer) linesHeld(d delta, commit, path string) (bool, error) {
	wanted, err := c.diff(d.from, d.to, path)
	if err != nil || len(wanted) == 0 {
		return false, err
	}
	made, err := c.diff(d.from, commit, path)
	if err != nil {
		return false, err
	}
	made = slices.Clone(made)
	for _, want := range wanted {
		i := slices.IndexFunc(made, func(h hunk) bool { return h.start <= want.start && want.end <= h.end })
		// A line that was rewritten has not been deleted.
		if i < 0 || len(want.added) == 0 && len(made[i].added) > 0 {
			return false, nil
		}
		rest, found := cutAfter(made[i].added, want.added)
		if !found {
			return false, nil
		}
		made[i].added = rest
	}
	return true, nil
}

// cutAfter returns the lines that follow the first occurrence of part.
func cutAfter(lines, part []string) (rest []string, found bool) {
	for end := len(part); end <= len(lines); end++ {
		if slices.Equal(lines[end-len(part):end], part) {
			return lines[end:], true
		}
	}
	return nil, false
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? `)

// diff returns the edits to one file between two commits. A binary file has none.
func (c *comparer) diff(from, to, path string) ([]hunk, error) {
	key := [3]string{from, to, path}
	hunks, known := c.hunks[key]
	if known {
		return hunks, nil
	}
	out, err := c.repo.Git("diff-tree", "-r", "-U0", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv",
		from, to, "--", ":(literal)"+path)
	if err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(out, "\n") {
		header := hunkHeader.FindStringSubmatch(line)
		switch {
		case header != nil:
			hunks = append(hunks, parseHunk(header[1], header[2]))
		case len(hunks) > 0 && strings.HasPrefix(line, "+"):
			last := &hunks[len(hunks)-1]
			last.added = append(last.added, line[1:])
		}
	}
	c.hunks[key] = hunks
	return hunks, nil
}

// parseHunk reads the two numbers of a hunk's old lines. Git leaves out a count
// of 1, and with a count of 0 it names the line before.
func parseHunk(first, count string) hunk {
	line, _ := strconv.Atoi(first) // hunkHeader matches only digits
	if count == "" {
		return hunk{start: line - 1, end: line}
	}
	removed, _ := strconv.Atoi(count)
	if removed == 0 {
		return hunk{start: line, end: line}
	}
	return hunk{start: line - 1, end: line - 1 + removed}
}

// introduces reports whether a commit is the one that brings in all of a delta,
// and whether it brings in any of its files.
func (c *comparer) introduces(commit *logEntry, d delta) (whole, part bool, err error) {
	held, all, err := c.filesHeld(d, commit.id)
	if err != nil || held == 0 {
		return false, false, err
	}
	heldBefore := 0
	if commit.parent != "" {
		heldBefore, _, err = c.filesHeld(d, commit.parent)
	}
	part = held > heldBefore
	return part && held == all, part, err
}
