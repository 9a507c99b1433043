package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// Touched returns the tracked files that have been written or removed. Unlike a scan it
// changes nothing, and looks at nothing else.
func (f *Folder) Touched() (touched []manifest.Entry) {
	f.Files.Root.Walk("", func(path string, n *manifest.Node) bool {
		if n.Origin == manifest.FromTree && !n.Folder {
			if now := disk.Lstat(f.Dir + "/" + path); now != n.Stamp {
				touched = append(touched, manifest.Entry{Path: path, Was: n.Stamp, Now: now})
			}
		}
		return n.Origin == manifest.FromTree
	})
	return touched
}

// EditedFiles returns the tracked files whose content has changed, given those that were
// touched. A generator that writes the same bytes again has edited nothing.
func (f *Folder) EditedFiles(ctx context.Context, touched []manifest.Entry) []string {
	if len(touched) == 0 {
		return nil
	}
	all := slices.Sorted(slices.Values(manifest.Paths(touched)))
	for _, e := range touched {
		if e.Now.Kind() != 0 && (!manifest.Storable(e) || !f.Files.HasNoLinkAbove(e.Path) || f.ForceReread(e) != nil) {
			return all
		}
	}
	f.Files.RemoveSpecialAbove(all)
	out, err := f.Git(ctx, "", "diff", "--name-only", "-z", "--no-ext-diff", "--no-renames", "--ignore-submodules")
	if err != nil {
		return all
	}
	return gitcmd.SplitNUL(out)
}

// Restore writes tracked files again that have been removed.
func (f *Folder) Restore(ctx context.Context, paths []string) error {
	if err := f.writeFiles(ctx, f.Commit, nil, paths); err != nil {
		return err
	}
	for _, path := range paths {
		f.Files.Record(path, manifest.FromTree)
	}
	return nil
}

// ForceReread makes sure that git reads a changed file. Git compares only size and
// whole seconds, so it would skip one that was rewritten within the second.
func (f *Folder) ForceReread(e manifest.Entry) error {
	path := filepath.Join(f.Dir, e.Path)
	if !f.Readable(e) {
		return &os.PathError{Op: "read", Path: path, Err: os.ErrPermission}
	}
	const second = int64(time.Second)
	if e.Now.Size != e.Was.Size || e.Now.Mtime/second != e.Was.Mtime/second {
		return nil
	}
	next := unix.NsecToTimespec((e.Was.Mtime/second + 1) * second)
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{next, next}, unix.AT_SYMLINK_NOFOLLOW)
}

// Readable reports whether git can read a file, after giving its owner the right.
func (f *Folder) Readable(e manifest.Entry) bool {
	path := filepath.Join(f.Dir, e.Path)
	if e.Now.Kind() != unix.S_IFREG {
		return disk.Exists(path)
	}
	if e.Now.Mode&0o400 == 0 {
		_ = os.Chmod(path, os.FileMode(e.Now.Mode&0o777|0o400)) // if this fails, so does the access
	}
	return unix.Access(path, unix.R_OK) == nil
}
