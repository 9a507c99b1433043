package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// RemoveDrift removes what a scan found, and returns the tracked files that must be
// written again.
func (f *Folder) RemoveDrift(found manifest.Drift) (restore []string, err error) {
	for _, e := range slices.Backward(found.Extra) {
		path := filepath.Join(f.Dir, e.Path)
		// A folder that is still not empty holds a cache.
		err := os.Remove(path)
		holdsCache := e.Now.Kind() == unix.S_IFDIR && !e.Unreadable && errors.Is(err, fs.ErrExist)
		if err != nil && !holdsCache {
			return nil, err
		}
	}
	for _, e := range found.Changed {
		if err := os.Remove(filepath.Join(f.Dir, e.Path)); err != nil {
			return nil, err
		}
	}
	for _, e := range slices.Concat(found.Changed, found.Missing) {
		switch e.Origin {
		case manifest.FromTree:
			restore = append(restore, e.Path)
		case manifest.FromSubmodule:
			if root := f.SubmoduleOf(e.Path); !slices.Contains(restore, root) {
				restore = append(restore, root)
			}
		default:
			f.Provisioned = false
		}
	}
	return restore, nil
}

// MoveTo takes the files from f.Commit to commit, and writes the files of restore again.
func (f *Folder) MoveTo(ctx context.Context, commit string, restore []string) error {
	changes, err := f.Repo.Changes(f.Commit, commit)
	if err != nil {
		return err
	}
	if err := f.DeprovisionFor(changes); err != nil {
		return err
	}
	restore, err = f.Reconvert(changes, restore)
	if err != nil {
		return err
	}
	var submodules []string
	for _, path := range slices.Concat(restore, objects.Paths(changes)) {
		if n := f.Files.Find(path); n != nil && n.Origin == manifest.FromSubmodule {
			submodules = append(submodules, path)
			if err := disk.RemoveAll(filepath.Join(f.Dir, path)); err != nil {
				return err
			}
		}
	}
	if err := f.writeFiles(ctx, commit, changes, restore); err != nil {
		return f.asRefusal(err)
	}
	f.Commit = commit
	for _, path := range restore {
		f.Files.Record(path, manifest.FromTree)
	}
	for _, c := range changes {
		submodules = slices.DeleteFunc(submodules, func(path string) bool { return path == c.Path })
		if c.Mode == filemode.Empty {
			f.Files.Forget(c.Path)
		}
	}
	for _, c := range changes {
		if c.Mode == filemode.Submodule {
			submodules = append(submodules, c.Path)
		} else if c.Mode != filemode.Empty {
			f.Files.Record(c.Path, manifest.FromTree)
		}
	}
	if err := f.respellFolders(changes); err != nil {
		return err
	}
	if err := f.populateSubmodules(ctx, submodules); err != nil {
		return err
	}
	return f.removeFormerCache(changes)
}

// respellFolders renames the folders whose names the changes have put in another case. On a
// disk that ignores case, git writes the new files into the old folder if that is still there.
func (f *Folder) respellFolders(changes []objects.Change) error {
	former := map[string]string{}
	for _, c := range changes {
		for dir := path.Dir(c.Path); c.Mode == filemode.Empty && dir != "."; dir = path.Dir(dir) {
			if f.Files.Find(dir) == nil {
				former[strings.ToLower(dir)] = dir
			}
		}
	}
	for _, c := range changes {
		for dir := path.Dir(c.Path); c.Mode != filemode.Empty && dir != "."; dir = path.Dir(dir) {
			old, found := former[strings.ToLower(dir)]
			if !found || path.Base(old) == path.Base(dir) {
				continue
			}
			delete(former, strings.ToLower(dir))
			from, to := filepath.Join(f.Dir, old), filepath.Join(f.Dir, dir)
			if disk.IsFolder(from) && disk.Lstat(from).Inode == disk.Lstat(to).Inode {
				if err := unix.Rename(from, to); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// writeFiles has git bring the files and our index to commit. Reading a whole tree
// looks at every file, so a few paths of a large one are handled by name.
func (f *Folder) writeFiles(ctx context.Context, commit string, changes []objects.Change, restore []string) error {
	const fewPaths = 1000
	const largeIndex = 64 << 10
	if f.Commit != "" && len(changes)+len(restore) == 0 {
		return nil
	}
	if len(f.Files.Cache) > 0 {
		f.Files.RemoveSpecialAbove(slices.Concat(restore, objects.Paths(changes)))
	}
	f.IndexChanged = true
	var entries strings.Builder
	gone := map[string]bool{}
	whole := f.Commit == "" || len(changes) > fewPaths
	wanted := slices.Clone(restore)
	for _, c := range changes {
		whole = whole || c.Mode == filemode.Submodule || ChangesAttributes(c)
		if whole {
			break
		}
		if c.Mode == filemode.Empty {
			gone[c.Path] = true
		} else {
			wanted = append(wanted, c.Path)
		}
		fmt.Fprintf(&entries, "%o %s\t%s\x00", uint32(c.Mode), c.Blob, c.Path)
	}
	wanted = slices.DeleteFunc(wanted, func(path string) bool { return gone[path] })
	if whole || len(changes) > 0 && len(wanted) > 0 && disk.Lstat(f.SideFile("index")).Size < largeIndex {
		_, err := f.Git(ctx, "", "read-tree", "--reset", "-u", commit)
		return err
	}
	for path := range gone {
		if err := disk.RemoveAll(filepath.Join(f.Dir, path)); err != nil {
			return err
		}
	}
	var err error
	if len(changes) > 0 {
		_, err = f.Git(ctx, entries.String(), "update-index", "-z", "--index-info")
	}
	if err == nil && len(wanted) > 0 {
		_, err = f.Git(ctx, gitcmd.JoinNUL(wanted), "checkout-index", "--force", "--index", "-z", "--stdin")
	}
	return err
}
