package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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

// removeDrift removes what a scan found, and returns the tracked files that must be
// written again.
func (s *Slot) removeDrift(found manifest.Drift) (restore []string, err error) {
	for _, e := range slices.Backward(found.Extra) {
		path := filepath.Join(s.dir, e.Path)
		// A folder that is still not empty holds a cache.
		err := os.Remove(path)
		holdsCache := e.Now.Kind() == unix.S_IFDIR && !e.Unreadable && errors.Is(err, fs.ErrExist)
		if err != nil && !holdsCache {
			return nil, err
		}
	}
	for _, e := range found.Changed {
		if err := os.Remove(filepath.Join(s.dir, e.Path)); err != nil {
			return nil, err
		}
	}
	for _, e := range slices.Concat(found.Changed, found.Missing) {
		switch e.Origin {
		case manifest.FromTree:
			restore = append(restore, e.Path)
		case manifest.FromSubmodule:
			if root := s.submoduleOf(e.Path); !slices.Contains(restore, root) {
				restore = append(restore, root)
			}
		default:
			s.provisioned = false
		}
	}
	return restore, nil
}

// moveTo takes the files from s.commit to commit, and writes the files of restore again.
func (s *Slot) moveTo(ctx context.Context, commit string, restore []string) error {
	changes, err := s.repo.changes(s.commit, commit)
	if err != nil {
		return err
	}
	if err := s.deprovisionFor(changes); err != nil {
		return err
	}
	restore, err = s.reconvert(changes, restore)
	if err != nil {
		return err
	}
	var submodules []string
	for _, path := range slices.Concat(restore, pathsOf(changes)) {
		if n := s.files.Find(path); n != nil && n.Origin == manifest.FromSubmodule {
			submodules = append(submodules, path)
			if err := disk.RemoveAll(filepath.Join(s.dir, path)); err != nil {
				return err
			}
		}
	}
	if err := s.writeFiles(ctx, commit, changes, restore); err != nil {
		return err
	}
	s.commit = commit
	for _, path := range restore {
		s.files.Record(path, manifest.FromTree)
	}
	for _, c := range changes {
		submodules = slices.DeleteFunc(submodules, func(path string) bool { return path == c.Path })
		if c.Mode == filemode.Empty {
			s.files.Forget(c.Path)
		}
	}
	for _, c := range changes {
		if c.Mode == filemode.Submodule {
			submodules = append(submodules, c.Path)
		} else if c.Mode != filemode.Empty {
			s.files.Record(c.Path, manifest.FromTree)
		}
	}
	if err := s.populateSubmodules(ctx, submodules); err != nil {
		return err
	}
	return s.removeFormerCache(changes)
}

// writeFiles has git bring the files and our index to commit. Reading a whole tree
// looks at every file, so a few paths of a large one are handled by name.
func (s *Slot) writeFiles(ctx context.Context, commit string, changes []objects.Change, restore []string) error {
	const fewPaths = 1000
	const largeIndex = 64 << 10
	if s.commit != "" && len(changes)+len(restore) == 0 {
		return nil
	}
	if len(s.files.Cache) > 0 {
		s.files.RemoveSpecialAbove(slices.Concat(restore, pathsOf(changes)))
	}
	s.indexChanged = true
	var entries strings.Builder
	gone := map[string]bool{}
	whole := s.commit == "" || len(changes) > fewPaths
	wanted := slices.Clone(restore)
	for _, c := range changes {
		whole = whole || c.Mode == filemode.Submodule || changesAttributes(c)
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
	if whole || len(changes) > 0 && len(wanted) > 0 && disk.Lstat(s.sideFile("index")).Size < largeIndex {
		_, err := s.git(ctx, "", "read-tree", "--reset", "-u", commit)
		return err
	}
	for path := range gone {
		if err := disk.RemoveAll(filepath.Join(s.dir, path)); err != nil {
			return err
		}
	}
	var err error
	if len(changes) > 0 {
		_, err = s.git(ctx, entries.String(), "update-index", "-z", "--index-info")
	}
	if err == nil && len(wanted) > 0 {
		_, err = s.git(ctx, gitcmd.JoinNUL(wanted), "checkout-index", "--force", "--index", "-z", "--stdin")
	}
	return err
}

func pathsOf(changes []objects.Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

// restoreTracked writes again the tracked files that a scan found changed.
func (s *Slot) restoreTracked(ctx context.Context, found manifest.Drift) error {
	untracked := func(e manifest.Entry) bool { return e.Origin != manifest.FromTree }
	restore, err := s.removeDrift(manifest.Drift{
		Changed: slices.DeleteFunc(slices.Clone(found.Changed), untracked),
		Missing: slices.DeleteFunc(slices.Clone(found.Missing), untracked),
	})
	if err == nil {
		err = s.restoreGitDir(s.commit)
	}
	if err == nil {
		err = s.moveTo(ctx, s.commit, restore)
	}
	if err != nil {
		s.commit = ""
		return fmt.Errorf("restore the worktree %s: %w", s.dir, err)
	}
	return s.publishIndex()
}
