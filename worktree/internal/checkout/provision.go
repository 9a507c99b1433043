package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// DeprovisionFor removes the copies and what set-up made, if any of it is
// damaged or the changes may have outdated it.
func (f *Folder) DeprovisionFor(changes []objects.Change) error {
	for _, c := range changes {
		n := f.Files.Find(c.Path)
		inTheWay := n != nil && n.Provisioned()
		if inTheWay || f.IsSetupInput != nil && f.IsSetupInput(c.Path) {
			f.Provisioned = false
		}
	}
	if f.Provisioned {
		return nil
	}
	var paths []string
	f.Files.Root.Walk("", func(path string, n *manifest.Node) bool {
		if n.Provisioned() {
			paths = append(paths, path)
		}
		return true
	})
	for _, path := range slices.Backward(paths) {
		n := f.Files.Find(path)
		if n == nil {
			continue
		}
		// A folder that is still not empty holds a cache.
		err := os.Remove(filepath.Join(f.Dir, path))
		if err != nil && !n.Folder && disk.Exists(filepath.Join(f.Dir, path)) {
			return err
		}
		f.Files.Forget(path)
	}
	return nil
}

// CopyIn copies files of the user's checkout, and returns those for which the commit has room.
func (f *Folder) CopyIn(paths []string) (copied []string, err error) {
	for _, path := range paths {
		if f.Files.Find(path) != nil {
			continue // this commit tracks it
		}
		err := f.Repo.CopyInto(f.Dir, path)
		if err != nil && f.tracksFileAbove(path) {
			continue
		}
		if err != nil {
			return copied, fmt.Errorf("copy %s into the worktree: %w", path, err)
		}
		copied = append(copied, path)
	}
	return copied, nil
}

// tracksFileAbove reports whether the folder's commit has a file or a link in the
// place of one of a path's folders.
func (f *Folder) tracksFileAbove(path string) bool {
	for folder := filepath.Dir(path); folder != "."; folder = filepath.Dir(folder) {
		if n := f.Files.Find(folder); n != nil && n.Origin == manifest.FromTree && !n.Folder {
			return true
		}
	}
	return false
}

// Adopt records the untracked entries that a scan found as belonging there.
func (f *Folder) Adopt(found manifest.Drift, from manifest.Origin) {
	for _, e := range found.Missing {
		if e.Origin != manifest.FromTree {
			f.Files.Forget(e.Path)
		}
	}
	for _, e := range found.Changed {
		if e.Origin != manifest.FromTree {
			f.Files.Record(e.Path, e.Origin)
		}
	}
	for _, e := range found.Extra {
		if e.Origin == manifest.FromSubmodule {
			f.Files.Record(e.Path, manifest.FromSubmodule)
		} else if f.Files.Find(e.Path) == nil {
			f.Files.Record(e.Path, from)
		}
	}
}
