package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

// Furnishing is what a worktree holds besides its commit.
type Furnishing struct {
	// Copies are files of the user's checkout, as Repo.Copies returns them.
	Copies []string
	// Setup holds the commands that prepare a worktree, and RunSetup runs them.
	Setup    []string
	RunSetup func(ctx context.Context, slot *Slot, commit string) error
	// SetupInputs holds the globs that set-up depends on. Empty means all files.
	SetupInputs []string
	// Cache holds the globs of untracked paths that are never cleaned away.
	Cache []string
	// Scripts holds the paths and shell globs that set-up and the gate name. A change to
	// such a file, or to one that such a shell script names, drops the clean room's caches.
	Scripts []string
}

// fingerprint changes when a slot furnished earlier must be furnished again.
func (f *Furnishing) fingerprint(top string) string {
	var all strings.Builder
	fmt.Fprintf(&all, "%q %q %q", f.Setup, f.SetupInputs, f.Cache)
	for _, path := range f.Copies {
		if info, err := os.Stat(filepath.Join(top, path)); err == nil {
			fmt.Fprintf(&all, " %q %d %d", filepath.Join(top, path), info.Size(), info.ModTime().UnixNano())
		}
	}
	return all.String()
}

// Copies returns the untracked files of the user's checkout that the globs or
// the file .worktreeinclude name, and the globs that name nothing.
func (r *Repo) Copies(globs []string) (files, unmatched []string, err error) {
	if r.Top == "" {
		return nil, globs, nil
	}
	checkout := os.DirFS(r.Top)
	for _, pattern := range globs {
		matches, err := doublestar.Glob(checkout, strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/"), doublestar.WithNoFollow())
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
	if include := filepath.Join(r.Top, ".worktreeinclude"); exists(include) {
		out, err := r.gitIn(r.Top, "ls-files", "-z", "--others", "--ignored", "--exclude-from", include)
		if err != nil {
			return nil, nil, err
		}
		files = append(files, splitNUL(out)...)
	}
	if len(files) == 0 {
		return nil, unmatched, nil
	}
	out, err := r.gitIn(r.Top, "ls-files", "-z")
	tracked := splitNUL(out)
	files = slices.DeleteFunc(files, func(path string) bool {
		_, isTracked := slices.BinarySearch(tracked, path)
		info, err := os.Stat(filepath.Join(r.Top, path))
		return isTracked || inGitFolder(path) || err != nil || !info.Mode().IsRegular()
	})
	slices.Sort(files)
	return slices.Compact(files), unmatched, err
}

func inGitFolder(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool { return strings.EqualFold(name, ".git") })
}

// unfurnishFor removes the copies and what set-up made, if any of it is
// damaged or the changes may have outdated it.
func (s *Slot) unfurnishFor(changes []change) error {
	f := &s.pool.furnishing
	for _, c := range changes {
		n := s.files.find(c.path)
		inTheWay := n != nil && (n.Origin == fromCopy || n.Origin == fromSetup)
		if inTheWay || len(f.Setup) > 0 && (len(f.SetupInputs) == 0 || glob.Match(f.SetupInputs, c.path)) {
			s.furnished = false
		}
	}
	if s.furnished {
		return nil
	}
	var paths []string
	s.files.root.walk("", func(path string, n *node) bool {
		if n.Origin == fromCopy || n.Origin == fromSetup {
			paths = append(paths, path)
		}
		return true
	})
	for _, path := range slices.Backward(paths) {
		n := s.files.find(path)
		if n == nil {
			continue
		}
		// A folder that is still not empty holds a cache.
		if err := os.Remove(filepath.Join(s.dir, path)); err != nil && !n.Folder && exists(filepath.Join(s.dir, path)) {
			return err
		}
		s.files.forget(path)
	}
	return nil
}

// furnish puts the copies in place and runs set-up, unless that is done.
func (s *Slot) furnish(ctx context.Context) error {
	if s.furnished {
		return nil
	}
	f := &s.pool.furnishing
	s.editedBySetup = nil
	for _, path := range f.Copies {
		if s.files.find(path) != nil {
			continue // this commit tracks it
		}
		err := s.copyIn(path)
		if err != nil && s.tracksFileAbove(path) {
			continue // this commit has no place for it
		}
		if err != nil {
			return fmt.Errorf("copy %s into the worktree: %w", path, err)
		}
		s.files.record(path, fromCopy)
	}
	if len(f.Setup) > 0 {
		if err := f.RunSetup(ctx, s, s.commit); err != nil {
			s.cachesUnknown = true
			return err
		}
		s.resume()
		found, err := s.scan()
		if err != nil {
			return err
		}
		s.adopt(found, fromSetup)
		if s.pool.isCleanRoom() {
			s.editedBySetup = s.editedFiles(ctx, found)
		}
		// In a fresh clone, checks see what set-up did to tracked files. The
		// next Reset puts those files back, and so must run set-up again.
		if len(s.editedBySetup) > 0 {
			return nil
		}
		s.furnished = true // or the restore would clear away what set-up made
		if err := s.restoreTracked(ctx, found); err != nil {
			return err
		}
	}
	s.furnished, s.used = true, false
	return nil
}

// tracksFileAbove reports whether the slot's commit has a file or a link in the
// place of one of a path's folders.
func (s *Slot) tracksFileAbove(path string) bool {
	for folder := filepath.Dir(path); folder != "."; folder = filepath.Dir(folder) {
		if n := s.files.find(folder); n != nil && n.Origin == fromTree && !n.Folder {
			return true
		}
	}
	return false
}

// adopt records the untracked entries that a scan found as belonging there.
func (s *Slot) adopt(found drift, from origin) {
	for _, e := range found.missing {
		if e.origin != fromTree {
			s.files.forget(e.path)
		}
	}
	for _, e := range found.changed {
		if e.origin != fromTree {
			s.files.record(e.path, e.origin)
		}
	}
	for _, e := range found.extra {
		if e.origin == fromSubmodule {
			s.files.record(e.path, fromSubmodule)
		} else if s.files.find(e.path) == nil {
			s.files.record(e.path, from)
		}
	}
}

// copyIn copies a file's content, also where it is a symlink, since a link
// would lead back into the user's checkout.
func (s *Slot) copyIn(path string) error {
	source, err := os.Open(filepath.Join(s.repo.Top, path))
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	// A Root refuses a symlink in the commit that leads out of the worktree.
	root, err := os.OpenRoot(s.dir)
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
