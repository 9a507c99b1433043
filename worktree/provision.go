package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// Provisioning is what a worktree holds besides its commit.
type Provisioning struct {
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

// fingerprint changes when a slot provisioned earlier must be provisioned again.
func (f *Provisioning) fingerprint(top string) string {
	var all strings.Builder
	fmt.Fprintf(&all, "%q %q %q", f.Setup, f.SetupInputs, f.Cache)
	for _, path := range f.Copies {
		if info, err := os.Stat(filepath.Join(top, path)); err == nil {
			fmt.Fprintf(&all, " %q %d %d", filepath.Join(top, path), info.Size(), info.ModTime().UnixNano())
		}
	}
	return all.String()
}

// Fingerprint changes with the set-up commands, the caches and the copied files.
func (p *Pool) Fingerprint() string { return p.fingerprint }

// deprovisionFor removes the copies and what set-up made, if any of it is
// damaged or the changes may have outdated it.
func (s *Slot) deprovisionFor(changes []objects.Change) error {
	f := &s.pool.provisioning
	for _, c := range changes {
		n := s.files.Find(c.Path)
		inTheWay := n != nil && n.Provisioned()
		isInput := len(f.SetupInputs) == 0 || glob.Match(f.SetupInputs, c.Path)
		if inTheWay || len(f.Setup) > 0 && isInput {
			s.provisioned = false
		}
	}
	if s.provisioned {
		return nil
	}
	var paths []string
	s.files.Root.Walk("", func(path string, n *manifest.Node) bool {
		if n.Provisioned() {
			paths = append(paths, path)
		}
		return true
	})
	for _, path := range slices.Backward(paths) {
		n := s.files.Find(path)
		if n == nil {
			continue
		}
		// A folder that is still not empty holds a cache.
		err := os.Remove(filepath.Join(s.dir, path))
		if err != nil && !n.Folder && disk.Exists(filepath.Join(s.dir, path)) {
			return err
		}
		s.files.Forget(path)
	}
	return nil
}

// provision puts the copies in place and runs set-up, unless that is done.
func (s *Slot) provision(ctx context.Context) error {
	if s.provisioned {
		return nil
	}
	f := &s.pool.provisioning
	s.editedBySetup = nil
	for _, path := range f.Copies {
		if s.files.Find(path) != nil {
			continue // this commit tracks it
		}
		err := s.repo.copyInto(s.dir, path)
		if err != nil && s.tracksFileAbove(path) {
			continue // this commit has no place for it
		}
		if err != nil {
			return fmt.Errorf("copy %s into the worktree: %w", path, err)
		}
		s.files.Record(path, manifest.FromCopy)
	}
	if len(f.Setup) > 0 {
		if err := f.RunSetup(ctx, s, s.commit); err != nil {
			s.cachesUnknown = true
			return err
		}
		s.endCommand()
		s.restoreAccess()
		found, err := s.scan()
		if err != nil {
			return err
		}
		s.adopt(found, manifest.FromSetup)
		if s.pool.isCleanRoom() {
			s.editedBySetup = s.editedFiles(ctx, found)
		}
		// In a fresh clone, checks see what set-up did to tracked files. The
		// next Reset puts those files back, and so must run set-up again.
		if len(s.editedBySetup) > 0 {
			return nil
		}
		s.provisioned = true // first, so that restoreTracked keeps what set-up made
		if err := s.restoreTracked(ctx, found); err != nil {
			return err
		}
	}
	s.provisioned = true
	s.dirty = false
	return nil
}

// tracksFileAbove reports whether the slot's commit has a file or a link in the
// place of one of a path's folders.
func (s *Slot) tracksFileAbove(path string) bool {
	for folder := filepath.Dir(path); folder != "."; folder = filepath.Dir(folder) {
		if n := s.files.Find(folder); n != nil && n.Origin == manifest.FromTree && !n.Folder {
			return true
		}
	}
	return false
}

// adopt records the untracked entries that a scan found as belonging there.
func (s *Slot) adopt(found manifest.Drift, from manifest.Origin) {
	for _, e := range found.Missing {
		if e.Origin != manifest.FromTree {
			s.files.Forget(e.Path)
		}
	}
	for _, e := range found.Changed {
		if e.Origin != manifest.FromTree {
			s.files.Record(e.Path, e.Origin)
		}
	}
	for _, e := range found.Extra {
		if e.Origin == manifest.FromSubmodule {
			s.files.Record(e.Path, manifest.FromSubmodule)
		} else if s.files.Find(e.Path) == nil {
			s.files.Record(e.Path, from)
		}
	}
}
