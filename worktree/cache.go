package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

// A cache is an untracked path that stays in a slot and is never committed. In
// a cache folder that also holds tracked files, only what git ignores is cache.

const ignoreFile = ".gitignore"

// isMixed reports whether a folder is a cache as a whole and holds tracked files.
func (m *manifest) isMixed(prefix string, n *node) bool {
	const anyName = "\x01" // only a pattern for all names matches it
	return n.Origin == fromTree && len(n.Children) > 0 && glob.Match(m.cache, prefix+anyName)
}

// mayBeCache refuses a link that leads out of the caches, since set-up would
// write through it.
func (m *manifest) mayBeCache(file string, now stamp) bool {
	if now.kind() != unix.S_IFLNK {
		return true
	}
	target, inside := linkTarget(m.dir, file)
	return inside && glob.Match(m.cache, target)
}

// scan compares the slot with its manifest.
func (s *Slot) scan() (drift, error) {
	found, err := s.files.scan()
	for err == nil && len(found.mixed) > 0 {
		err = s.sortMixed(&found)
	}
	return found, err
}

// sortMixed asks git which entries of mixed folders are cache. The others are
// extra, and what they hold is left for the next call.
func (s *Slot) sortMixed(found *drift) error {
	entries := found.mixed
	found.mixed = nil
	ignored, err := s.ignored(context.Background(), entries)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if ignored[e.path] && s.files.mayBeCache(e.path, e.now) {
			s.files.cached[e.path] = true
			continue
		}
		found.extra = append(found.extra, e)
		if e.now.kind() != unix.S_IFDIR {
			continue
		}
		folder := filepath.Join(s.dir, e.path)
		openFolder(folder)
		children, err := os.ReadDir(folder)
		if err != nil {
			return err
		}
		for _, child := range children {
			file := e.path + "/" + child.Name()
			now := lstamp(filepath.Join(s.dir, file))
			if !glob.Match(s.files.skip, file) && !s.files.removeBlocker(file, now) {
				found.mixed = append(found.mixed, entry{path: file, now: now})
			}
		}
	}
	return nil
}

// sweepFormerCache removes what was cache before the changes and is no longer:
// its folder has come to hold tracked files, or an ignore rule has gone. It
// would otherwise pass for the next worker's work.
func (s *Slot) sweepFormerCache(changes []change) error {
	matters := func(c change) bool {
		return path.Base(c.path) == ignoreFile || glob.Match(s.files.cache, c.path)
	}
	if len(s.files.cache) == 0 || !slices.ContainsFunc(changes, matters) {
		return nil
	}
	found, err := s.scan()
	if err != nil {
		return err
	}
	former := slices.DeleteFunc(found.extra, func(e entry) bool { return !glob.Match(s.files.cache, e.path) })
	_, err = s.sweep(drift{extra: former})
	return err
}

// lostCache reports, once, that a cache has been deleted. A cache folder that
// can no longer be entered is of no use, and is deleted here.
func (m *manifest) lostCache() bool {
	before := len(m.cached)
	for file := range m.cached {
		cache := filepath.Join(m.dir, file)
		now := lstamp(cache)
		if now.kind() == unix.S_IFDIR && now.Mode&0o500 != 0o500 && m.underFolders(file) {
			_ = removeAll(cache) // what stays is still a cache
		}
		if !exists(cache) {
			delete(m.cached, file)
		}
	}
	return len(m.cached) < before
}
