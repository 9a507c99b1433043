package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// A cache is an untracked path that stays in a slot and is never committed. In
// a cache folder that also holds tracked files, only what git ignores is cache.

// scan compares the slot with its manifest.
func (s *Slot) scan() (manifest.Drift, error) {
	found, err := s.files.Scan()
	for err == nil && len(found.Mixed) > 0 {
		err = s.classifyMixed(&found)
	}
	return found, err
}

// classifyMixed asks git which entries of mixed folders are ignored, and so are cache.
// The others are extra. The entries inside those go back into found.mixed.
func (s *Slot) classifyMixed(found *manifest.Drift) error {
	entries := found.Mixed
	found.Mixed = nil
	ignored, err := s.ignored(context.Background(), entries)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if ignored[e.Path] && s.files.MayBeCache(e.Path, e.Now) {
			s.files.Cached[e.Path] = true
			continue
		}
		found.Extra = append(found.Extra, e)
		if e.Now.Kind() != unix.S_IFDIR {
			continue
		}
		folder := filepath.Join(s.dir, e.Path)
		disk.GrantAccess(folder)
		children, err := os.ReadDir(folder)
		if err != nil {
			return err
		}
		for _, child := range children {
			file := e.Path + "/" + child.Name()
			now := disk.Lstat(filepath.Join(s.dir, file))
			if glob.Match(s.files.Skip, file) {
				continue
			}
			removed := s.files.RemoveSpecial(file, now)
			if !removed {
				found.Mixed = append(found.Mixed, manifest.Entry{Path: file, Now: now})
			}
		}
	}
	return nil
}

// removeFormerCache removes what was cache before the changes and is no longer:
// its folder has come to hold tracked files, or an ignore rule has gone. It
// would otherwise pass for the next worker's work.
func (s *Slot) removeFormerCache(changes []objects.Change) error {
	matters := func(c objects.Change) bool {
		return path.Base(c.Path) == manifest.IgnoreFile || glob.Match(s.files.Cache, c.Path)
	}
	if len(s.files.Cache) == 0 || !slices.ContainsFunc(changes, matters) {
		return nil
	}
	found, err := s.scan()
	if err != nil {
		return err
	}
	former := slices.DeleteFunc(found.Extra, func(e manifest.Entry) bool { return !glob.Match(s.files.Cache, e.Path) })
	_, err = s.removeDrift(manifest.Drift{Extra: former})
	return err
}
