package repo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// Copies returns the untracked files of the user's checkout that the globs or
// the file .worktreeinclude name, and the globs that name nothing.
func (r *Repo) Copies(globs []string) (files, unmatched []string, err error) {
	if r.Top == "" {
		return nil, globs, nil
	}
	checkout := os.DirFS(r.Top)
	for _, pattern := range globs {
		trimmed := strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/")
		matches, err := doublestar.Glob(checkout, trimmed, doublestar.WithNoFollow())
		if err != nil {
			return nil, nil, fmt.Errorf("copy %q: %w", pattern, err)
		}
		if len(matches) == 0 {
			unmatched = append(unmatched, pattern)
		}
		for _, match := range matches {
			if err := fs.WalkDir(checkout, match, func(path string, d fs.DirEntry, err error) error {
				if err == nil && !d.IsDir() {
					files = append(files, path)
				}
				return err
			}); err != nil {
				return nil, nil, fmt.Errorf("copy %q: %w", pattern, err)
			}
		}
	}
	if include := filepath.Join(r.Top, ".worktreeinclude"); disk.Exists(include) {
		out, err := r.GitIn(r.Top, "ls-files", "-z", "--others", "--ignored", "--exclude-from", include)
		if err != nil {
			return nil, nil, err
		}
		files = append(files, gitcmd.SplitNUL(out)...)
	}
	if len(files) == 0 {
		return nil, unmatched, nil
	}
	out, err := r.GitIn(r.Top, "ls-files", "-z")
	tracked := gitcmd.SplitNUL(out)
	files = slices.DeleteFunc(files, func(path string) bool {
		_, isTracked := slices.BinarySearch(tracked, path)
		info, err := os.Stat(filepath.Join(r.Top, path))
		return isTracked || disk.InGitFolder(path) || err != nil || !info.Mode().IsRegular()
	})
	slices.Sort(files)
	return slices.Compact(files), unmatched, err
}

// CopyInto copies a file's content, also where it is a symlink, since a link
// would lead back into the user's checkout.
func (r *Repo) CopyInto(dir, path string) error {
	source, err := os.Open(filepath.Join(r.Top, path))
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	// A Root refuses a symlink in the commit that leads out of the worktree.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := errors.Join(root.MkdirAll(filepath.Dir(path), 0o777), root.RemoveAll(path)); err != nil {
		return err
	}
	target, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
