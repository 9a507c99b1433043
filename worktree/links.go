package worktree

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"
)

// linkTarget returns where a link of the worktree dir points, from the
// worktree's top. It is not inside if the link is absolute, or if it leads out
// by ".." or through other links.
func linkTarget(dir, link string) (target string, inside bool) {
	text, err := os.Readlink(filepath.Join(dir, link))
	if err != nil || path.IsAbs(text) {
		return "", false
	}
	target = path.Join(path.Dir(link), text)
	if !filepath.IsLocal(target) {
		return "", false
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", false
	}
	defer root.Close()
	// An escape is the one failure that is not the system's: a link may dangle.
	_, err = root.Stat(link)
	_, fromSystem := errors.AsType[syscall.Errno](err)
	return target, err == nil || fromSystem
}

// dropOutwardLinks takes the new links that leave the repository out of the
// work, and returns their paths. What such a link replaced is written again.
func (s *Slot) dropOutwardLinks(w *work) ([]string, error) {
	var outward []entry
	for _, e := range w.written {
		if e.now.kind() != unix.S_IFLNK {
			continue
		}
		if _, inside := linkTarget(s.dir, e.path); !inside {
			outward = append(outward, e)
		}
	}
	if len(outward) == 0 {
		return nil, nil
	}
	tracked, err := s.repo.changes("", s.commit)
	if err != nil {
		return nil, err
	}
	oldLinks := slices.DeleteFunc(tracked, func(c change) bool { return c.mode != filemode.Symlink })
	var dropped []string
	for _, e := range outward {
		if slices.ContainsFunc(oldLinks, func(old change) bool { return s.isSameLink(old, e.path, w.deleted) }) {
			continue
		}
		dropped = append(dropped, e.path)
		if e.tracked {
			w.rest.changed = append(w.rest.changed, e)
		} else {
			w.rest.extra = append(w.rest.extra, e)
		}
	}
	slices.Sort(dropped)
	w.written = slices.DeleteFunc(w.written, func(e entry) bool {
		_, found := slices.BinarySearch(dropped, e.path)
		return found
	})
	return dropped, nil
}

// isSameLink reports whether a link is a tracked one, in its place or moved to
// where it points at the same thing.
func (s *Slot) isSameLink(old change, link string, deleted []string) bool {
	file := filepath.Join(s.dir, link)
	if old.path != link && !slices.Contains(deleted, old.path) {
		return false
	}
	text, _ := os.Readlink(file) // sameBlob fails if this does
	sameDepth := strings.Count(old.path, "/") == strings.Count(link, "/")
	return (path.IsAbs(text) || sameDepth) && sameBlob(file, old)
}
