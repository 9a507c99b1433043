package manifest

import (
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// isMixed reports whether a folder is a cache as a whole and holds tracked files.
func (m *Manifest) isMixed(prefix string, n *Node) bool {
	const anyName = "\x01" // only a pattern for all names matches it
	return n.Origin == FromTree && len(n.Children) > 0 && glob.Match(m.Cache, prefix+anyName)
}

// MayBeCache reports whether an entry may stay as a cache. A link that leads out
// of the caches may not, since set-up would write through it.
func (m *Manifest) MayBeCache(file string, now disk.Stamp) bool {
	if now.Kind() != unix.S_IFLNK {
		return true
	}
	target, inside := disk.LinkTarget(m.Dir, file)
	return inside && glob.Match(m.Cache, target)
}

// LostCache reports, once, that a cache has been deleted. A cache folder that
// can no longer be entered is of no use, and is deleted here.
func (m *Manifest) LostCache() bool {
	before := len(m.Cached)
	for file := range m.Cached {
		cache := filepath.Join(m.Dir, file)
		now := disk.Lstat(cache)
		if now.Kind() == unix.S_IFDIR && now.Mode&0o500 != 0o500 && m.HasNoLinkAbove(file) {
			_ = disk.RemoveAll(cache) // what stays is still a cache
		}
		if !disk.Exists(cache) {
			delete(m.Cached, file)
		}
	}
	return len(m.Cached) < before
}
