package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// returnSubmodules puts the submodules that the worker has moved with `git mv` back, where a
// scan can tell if they were edited. It returns the changes that make those moves.
func (s *Work) returnSubmodules(staged map[string]stagedChange) (moves []objects.Change) {
	var gone, added []string
	for _, path := range slices.Sorted(maps.Keys(staged)) {
		switch c := staged[path]; {
		case c.was == filemode.Submodule && c.now == filemode.Empty:
			gone = append(gone, path)
		case c.now == filemode.Submodule && c.moved && filepath.IsLocal(path) && s.Files.HasNoLinkAbove(path):
			added = append(added, path)
		}
	}
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return nil // the scan fails too
	}
	defer root.Close()
	for _, to := range added {
		commit := staged[to].blob
		at := slices.IndexFunc(gone, func(from string) bool { return staged[from].blob == commit })
		if at < 0 {
			continue
		}
		from := gone[at]
		// After a crash it may be back already.
		isBack := !disk.Exists(filepath.Join(s.Dir, to)) && disk.IsFolder(filepath.Join(s.Dir, from))
		if isBack || errors.Join(root.MkdirAll(filepath.Dir(from), 0o777), root.Rename(to, from)) == nil {
			gone = slices.Delete(gone, at, at+1)
			moves = append(moves, objects.Change{Path: from, Blob: commit},
				objects.Change{Path: to, Mode: filemode.Submodule, Blob: commit})
		}
	}
	return moves
}

// editedSubmodules returns the submodules in which a worker has changed or
// added files that the submodule does not ignore.
func (s *Work) editedSubmodules(found manifest.Drift) (edited []string) {
	looked := map[string]bool{}
	for _, e := range found.Missing {
		if e.Origin == manifest.FromSubmodule {
			if root := s.SubmoduleOf(e.Path); !looked[root] {
				looked[root] = true
				edited = append(edited, root)
			}
		}
	}
	for _, e := range slices.Concat(found.Changed, found.Extra) {
		if e.Origin != manifest.FromSubmodule || looked[s.SubmoduleOf(e.Path)] {
			continue
		}
		root := s.SubmoduleOf(e.Path)
		looked[root] = true
		disk.RepairGitFolder(filepath.Join(s.Dir, root, ".git"))
		status, err := s.Repo.GitIn(filepath.Join(s.Dir, root), "--git-dir=.git", "status", "--porcelain")
		if err != nil || status != "" {
			edited = append(edited, root)
		}
	}
	return edited
}

// saveSubmodules keeps a worker's edits inside submodules, which no commit of
// the repository can hold, on a branch of their own. It returns the fault.
func (s *Work) saveSubmodules(ctx context.Context, edited []string, found manifest.Drift) (string, error) {
	var paths []string
	for _, e := range slices.Concat(found.Changed, found.Extra) {
		if e.Origin == manifest.FromSubmodule && manifest.Storable(e) && !disk.InGitFolder(e.Path) {
			paths = append(paths, e.Path)
		}
	}
	fault := fmt.Sprintf("the worker changed the submodule %s, and a step can change only the repository itself",
		edited[0])
	if len(paths) == 0 {
		return fault, nil
	}
	branch := s.assigned.Branch + "-submodule"
	tree, err := s.TreeOf(ctx, paths)
	if err != nil {
		return "", err
	}
	commit, err := s.Repo.Draft(tree, s.assigned.Message)
	if err == nil {
		err = s.Repo.SetBranch(branch, commit)
	}
	return fault + " (the files are on " + branch + ")", err
}
