package checkout

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// A cache is an untracked path that stays in a folder and is never committed. In
// a cache folder that also holds tracked files, only what git ignores is cache.

// Scan compares the folder with its manifest.
func (f *Folder) Scan() (manifest.Drift, error) {
	found, err := f.Files.Scan()
	for err == nil && len(found.Mixed) > 0 {
		err = f.classifyMixed(&found)
	}
	return found, err
}

// classifyMixed asks git which entries of mixed folders are ignored, and so are cache.
// The others are extra. The entries inside those go back into found.mixed.
func (f *Folder) classifyMixed(found *manifest.Drift) error {
	entries := found.Mixed
	found.Mixed = nil
	ignored, err := f.Ignored(context.Background(), entries)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if ignored[e.Path] && f.Files.MayBeCache(e.Path, e.Now) {
			f.Files.Cached[e.Path] = true
			continue
		}
		found.Extra = append(found.Extra, e)
		if e.Now.Kind() != unix.S_IFDIR {
			continue
		}
		folder := filepath.Join(f.Dir, e.Path)
		disk.GrantAccess(folder)
		children, err := os.ReadDir(folder)
		if err != nil {
			return err
		}
		for _, child := range children {
			file := e.Path + "/" + child.Name()
			now := disk.Lstat(filepath.Join(f.Dir, file))
			if glob.Match(f.Files.Skip, file) {
				continue
			}
			removed := f.Files.RemoveSpecial(file, now)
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
func (f *Folder) removeFormerCache(changes []objects.Change) error {
	matters := func(c objects.Change) bool {
		return path.Base(c.Path) == manifest.IgnoreFile || glob.Match(f.Files.Cache, c.Path)
	}
	if len(f.Files.Cache) == 0 || !slices.ContainsFunc(changes, matters) {
		return nil
	}
	found, err := f.Scan()
	if err != nil {
		return err
	}
	former := slices.DeleteFunc(found.Extra, func(e manifest.Entry) bool { return !glob.Match(f.Files.Cache, e.Path) })
	_, err = f.RemoveDrift(manifest.Drift{Extra: former})
	return err
}

// Ignored returns the paths of those entries that git ignores.
func (f *Folder) Ignored(ctx context.Context, entries []manifest.Entry) (map[string]bool, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = "./" + e.Path // or a leading colon would be pathspec magic
	}
	f.Files.RemoveSpecialAbove(manifest.Paths(entries))
	out, err := f.Git(ctx, gitcmd.JoinNUL(paths), "check-ignore", "--no-index", "-z", "--stdin")
	if gitcmd.ExitedWith(err, 1) {
		return nil, nil
	}
	ignored := map[string]bool{}
	for _, path := range gitcmd.SplitNUL(out) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, err
}
