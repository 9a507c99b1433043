package each

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"regexp"
	"slices"

	"github.com/ralph-squad/ralph/worktree"
)

// grep keeps the files that hold a match, the folders with such a file below
// them, and the other items whose name matches.
func (t *tree) grep(ctx context.Context, items []item, re *regexp.Regexp) ([]item, error) {
	// unmatched holds the tracked items in which no match has been found yet.
	unmatched := map[string]bool{}
	for _, it := range items {
		unmatched[it.name] = it.tracked
	}
	needsSearch := func(f worktree.File) bool {
		return slices.ContainsFunc(withFolders(f.Path), func(name string) bool { return unmatched[name] })
	}
	files := slices.DeleteFunc(slices.Clone(t.files), func(f worktree.File) bool { return !needsSearch(f) })
	var buffer bytes.Buffer
	err := t.repo.ReadFiles(ctx, files, func(f worktree.File, content *io.LimitedReader) {
		// An earlier file may have matched for the same folder.
		if needsSearch(f) && contentMatches(re, content, &buffer) {
			for _, name := range withFolders(f.Path) {
				delete(unmatched, name)
			}
		}
	})
	items = slices.DeleteFunc(items, func(it item) bool {
		return unmatched[it.name] || !it.tracked && !re.MatchString(it.name)
	})
	return items, err
}

// contentMatches searches a file in memory, which is faster, unless it is very large.
func contentMatches(re *regexp.Regexp, content *io.LimitedReader, buffer *bytes.Buffer) bool {
	const maxInMemory = 32 << 20
	if content.N > maxInMemory {
		return re.MatchReader(bufio.NewReader(content))
	}
	buffer.Reset()
	_, _ = buffer.ReadFrom(content) // ReadFiles returns the same error.
	return re.Match(buffer.Bytes())
}
