package merge

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// Twins are two names that differ only in case. Git merges them in silence, though a disk
// that ignores case has room for only one.

// separateTwins makes a conflict of each pair of twins that a merge has brought together.
// It moves theirs aside, as git does when a file and a folder meet.
func (x Merger) separateTwins(m Merged, ours, theirs string) (Merged, error) {
	x.repo.Objects.RememberTree(m.Tree, m.Tree)
	undone, err := x.repo.Changes(m.Tree, ours)
	added := slices.DeleteFunc(undone, func(c objects.Change) bool { return c.Mode != filemode.Empty })
	if err != nil || len(added) == 0 {
		return m, err
	}
	files, err := x.repo.Changes("", m.Tree)
	if err != nil {
		return m, err
	}
	var entries strings.Builder
	for _, pair := range findTwins(objects.Paths(files), objects.Paths(added)) {
		isTheirDoing, err := x.repo.HasPath(theirs, pair.old)
		if err != nil {
			return m, err
		}
		if isTheirDoing {
			continue
		}
		aside := pair.added + "~" + theirs
		for _, file := range files {
			if disk.Within(pair.added, file.Path) {
				moved := aside + strings.TrimPrefix(file.Path, pair.added)
				fmt.Fprintf(&entries, "0 %s\t%s\x00", file.Blob, file.Path)
				fmt.Fprintf(&entries, "%o %s\t%s\x00", uint32(file.Mode), file.Blob, moved)
			}
		}
		why := fmt.Sprintf("CONFLICT (case): %s and %s are one name on this disk; moving the second to %s instead.",
			pair.old, pair.added, aside)
		m.messages = append(m.messages, "2", pair.old, aside, "CONFLICT (case)", why)
		m.Conflicts = append(m.Conflicts, pair.old, pair.added)
	}
	if entries.Len() == 0 {
		return m, nil
	}
	if m.ours == "" {
		m.ours, m.theirs = ours, theirs
	}
	m.Tree, err = x.repo.WithEntries(m.Tree, entries.String())
	return m, err
}

type twins struct{ old, added string }

// findTwins returns the added files, and the folders of their own, that are twins of others.
func findTwins(files, added []string) (pairs []twins) {
	isAdded := map[string]bool{}
	for _, file := range added {
		isAdded[file] = true
	}
	isOld := map[string]bool{".": true}
	oldByLowerCase := map[string]string{}
	for _, file := range files {
		for name := file; !isAdded[file] && !isOld[name]; name = path.Dir(name) {
			isOld[name] = true
			oldByLowerCase[strings.ToLower(name)] = name
		}
	}
	seen := map[string]bool{}
	for _, name := range added {
		for !isOld[path.Dir(name)] {
			name = path.Dir(name)
		}
		if old, found := oldByLowerCase[strings.ToLower(name)]; found && !seen[name] {
			seen[name] = true
			pairs = append(pairs, twins{old: old, added: name})
		}
	}
	return pairs
}
