package snapshot

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// dropOutwardLinks takes the new links that leave the repository out of the
// work, and returns their paths. What such a link replaced is written again.
func (s *Work) dropOutwardLinks(w *workFiles) ([]string, error) {
	var outward []manifest.Entry
	for _, e := range w.written {
		if e.Now.Kind() != unix.S_IFLNK {
			continue
		}
		if _, inside := disk.LinkTarget(s.Dir, e.Path); !inside {
			outward = append(outward, e)
		}
	}
	if len(outward) == 0 {
		return nil, nil
	}
	tracked, err := s.Repo.Changes("", s.Commit)
	if err != nil {
		return nil, err
	}
	oldLinks := slices.DeleteFunc(tracked, func(c objects.Change) bool { return c.Mode != filemode.Symlink })
	var dropped []string
	for _, e := range outward {
		isSame := func(old objects.Change) bool { return s.isSameLink(old, e.Path, w.deleted) }
		if slices.ContainsFunc(oldLinks, isSame) {
			continue
		}
		dropped = append(dropped, e.Path)
		if e.Tracked {
			w.toClean.Changed = append(w.toClean.Changed, e)
		} else {
			w.toClean.Extra = append(w.toClean.Extra, e)
		}
	}
	slices.Sort(dropped)
	w.written = slices.DeleteFunc(w.written, func(e manifest.Entry) bool {
		_, found := slices.BinarySearch(dropped, e.Path)
		return found
	})
	return dropped, nil
}

// isSameLink reports whether a link is a tracked one, in its place or moved to
// where it points at the same thing.
func (s *Work) isSameLink(old objects.Change, link string, deleted []string) bool {
	file := filepath.Join(s.Dir, link)
	if old.Path != link && !slices.Contains(deleted, old.Path) {
		return false
	}
	text, _ := os.Readlink(file) // sameBlob fails if this does
	sameDepth := strings.Count(old.Path, "/") == strings.Count(link, "/")
	return (path.IsAbs(text) || sameDepth) && objects.SameBlob(file, old)
}
