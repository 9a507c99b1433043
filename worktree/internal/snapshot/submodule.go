package snapshot

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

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
