package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// populateSubmodules fills submodules from the user's own clones of them, without the
// network. One that the user has not initialised stays empty, as it is there.
func (s *Slot) populateSubmodules(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	files, err := s.repo.listTree(s.repo.Common, s.commit)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.Mode != filemode.Submodule || !slices.Contains(paths, file.Path) {
			continue
		}
		if err := s.cloneSubmodule(ctx, file.Path, file.Blob); err != nil {
			return err
		}
		s.files.Expect(file.Path, manifest.FromTree)
		s.files.Record(file.Path, manifest.FromSubmodule)
	}
	found, err := s.scan()
	for _, e := range found.Extra {
		if e.Origin == manifest.FromSubmodule && !disk.InGitFolder(e.Path) {
			s.files.Record(e.Path, manifest.FromSubmodule)
		}
	}
	return err
}

func (s *Slot) cloneSubmodule(ctx context.Context, path, commit string) error {
	source := filepath.Join(s.repo.Top, path)
	target := filepath.Join(s.dir, path)
	if err := os.MkdirAll(target, 0o777); err != nil {
		return err
	}
	if s.repo.Top == "" || !disk.Exists(filepath.Join(source, ".git")) {
		return nil
	}
	_, err := s.repo.runner.Run(ctx, gitcmd.Call{
		Dir:     s.dir,
		Options: []string{"-c", "protocol.file.allow=always"},
		Args:    []string{"clone", "--quiet", "--shared", "--no-checkout", "--", source, target},
	})
	if err != nil {
		return fmt.Errorf("submodule %s: %w", path, err)
	}
	_, err = s.repo.runner.Run(ctx, gitcmd.Call{Dir: target, Args: []string{"checkout", "--quiet", "--detach", commit}})
	if err != nil {
		return fmt.Errorf("submodule %s lacks commit %s (%w): run `git submodule update --init --recursive` in %s",
			path, text.ShortCommit(commit), err, s.repo.Top)
	}
	files, err := s.repo.listTree(target, commit)
	for _, file := range files {
		if err == nil && file.Mode == filemode.Submodule {
			err = s.cloneSubmodule(ctx, path+"/"+file.Path, file.Blob)
		}
	}
	return err
}

// submoduleOf returns the outermost submodule that holds path.
func (s *Slot) submoduleOf(path string) string {
	names := strings.Split(path, "/")
	for i := range names {
		root := strings.Join(names[:i+1], "/")
		if n := s.files.Find(root); n != nil && n.Origin == manifest.FromSubmodule {
			return root
		}
	}
	return path
}

// editedSubmodules returns the submodules in which a worker has changed or
// added files that the submodule does not ignore.
func (s *Slot) editedSubmodules(found manifest.Drift) (edited []string) {
	looked := map[string]bool{}
	for _, e := range found.Missing {
		if e.Origin == manifest.FromSubmodule {
			if root := s.submoduleOf(e.Path); !looked[root] {
				looked[root] = true
				edited = append(edited, root)
			}
		}
	}
	for _, e := range slices.Concat(found.Changed, found.Extra) {
		if e.Origin != manifest.FromSubmodule || looked[s.submoduleOf(e.Path)] {
			continue
		}
		root := s.submoduleOf(e.Path)
		looked[root] = true
		disk.RepairGitFolder(filepath.Join(s.dir, root, ".git"))
		status, err := s.repo.gitIn(filepath.Join(s.dir, root), "--git-dir=.git", "status", "--porcelain")
		if err != nil || status != "" {
			edited = append(edited, root)
		}
	}
	return edited
}

// saveSubmodules keeps a worker's edits inside submodules, which no commit of
// the repository can hold, on a branch of their own. It returns the fault.
func (s *Slot) saveSubmodules(ctx context.Context, edited []string, found manifest.Drift) (string, error) {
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
	index := s.sideFile("scratch")
	branch := s.assigned.Branch + "-submodule"
	defer os.Remove(index)
	c := gitcmd.Call{
		Dir:     s.dir,
		Env:     []string{"GIT_INDEX_FILE=" + index},
		Stdin:   gitcmd.JoinNUL(paths),
		Options: slices.Concat(slotOptions, []string{"--git-dir", s.gitDir, "--work-tree", s.dir}),
		Args:    []string{"update-index", "--add", "-z", "--stdin"},
	}
	if _, err := s.repo.runner.Run(ctx, c); err != nil {
		return "", err
	}
	c.Args = []string{"write-tree"}
	tree, err := s.repo.runner.Run(ctx, c)
	if err != nil {
		return "", err
	}
	commit, err := s.repo.Draft(strings.TrimSpace(tree), s.assigned.Message)
	if err == nil {
		err = s.repo.SetBranch(branch, commit)
	}
	return fault + " (the files are on " + branch + ")", err
}
