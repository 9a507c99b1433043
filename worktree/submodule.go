package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// populate fills submodules from the user's own clones of them, without the
// network. One that the user has not initialised stays empty, as it is there.
func (s *Slot) populate(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	files, err := s.repo.listTree(s.repo.Common, s.commit)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.mode != filemode.Submodule || !slices.Contains(paths, file.path) {
			continue
		}
		if err := s.cloneSubmodule(ctx, file.path, file.blob); err != nil {
			return err
		}
		s.files.expect(file.path, fromTree)
		s.files.record(file.path, fromSubmodule)
	}
	found, err := s.scan()
	for _, e := range found.extra {
		if e.origin == fromSubmodule && !inGitFolder(e.path) {
			s.files.record(e.path, fromSubmodule)
		}
	}
	return err
}

func (s *Slot) cloneSubmodule(ctx context.Context, path, commit string) error {
	source, target := filepath.Join(s.repo.Top, path), filepath.Join(s.dir, path)
	if err := os.MkdirAll(target, 0o777); err != nil {
		return err
	}
	if s.repo.Top == "" || !exists(filepath.Join(source, ".git")) {
		return nil
	}
	if _, err := s.repo.run(ctx, call{dir: s.dir, options: []string{"-c", "protocol.file.allow=always"},
		args: []string{"clone", "--quiet", "--shared", "--no-checkout", "--", source, target}}); err != nil {
		return fmt.Errorf("submodule %s: %w", path, err)
	}
	if _, err := s.repo.run(ctx, call{dir: target, args: []string{"checkout", "--quiet", "--detach", commit}}); err != nil {
		return fmt.Errorf("submodule %s lacks commit %s (%w): run `git submodule update --init --recursive` in %s",
			path, Short(commit), err, s.repo.Top)
	}
	files, err := s.repo.listTree(target, commit)
	for _, file := range files {
		if err == nil && file.mode == filemode.Submodule {
			err = s.cloneSubmodule(ctx, path+"/"+file.path, file.blob)
		}
	}
	return err
}

// submoduleOf returns the outermost submodule that holds path.
func (s *Slot) submoduleOf(path string) string {
	names := strings.Split(path, "/")
	for i := range names {
		root := strings.Join(names[:i+1], "/")
		if n := s.files.find(root); n != nil && n.Origin == fromSubmodule {
			return root
		}
	}
	return path
}

// editedSubmodules returns the submodules in which a worker has changed or
// added files that the submodule does not ignore.
func (s *Slot) editedSubmodules(found drift) (edited []string) {
	looked := map[string]bool{}
	for _, e := range found.missing {
		if e.origin == fromSubmodule {
			if root := s.submoduleOf(e.path); !looked[root] {
				looked[root], edited = true, append(edited, root)
			}
		}
	}
	for _, e := range slices.Concat(found.changed, found.extra) {
		if e.origin != fromSubmodule || looked[s.submoduleOf(e.path)] {
			continue
		}
		root := s.submoduleOf(e.path)
		looked[root] = true
		unblockGitFolder(filepath.Join(s.dir, root, ".git"))
		status, err := s.repo.gitIn(filepath.Join(s.dir, root), "--git-dir=.git", "status", "--porcelain")
		if err != nil || status != "" {
			edited = append(edited, root)
		}
	}
	return edited
}

// saveSubmodules keeps a worker's edits inside submodules, which no commit of
// the repository can hold, on a branch of their own. It returns the fault.
func (s *Slot) saveSubmodules(ctx context.Context, edited []string, found drift) (string, error) {
	var paths []string
	for _, e := range slices.Concat(found.changed, found.extra) {
		if e.origin == fromSubmodule && storable(e) && !inGitFolder(e.path) {
			paths = append(paths, e.path)
		}
	}
	fault := fmt.Sprintf("the worker changed the submodule %s, and a step can change only the repository itself", edited[0])
	if len(paths) == 0 {
		return fault, nil
	}
	index, branch := s.file("scratch"), s.assigned.Branch+"-submodule"
	defer os.Remove(index)
	c := call{dir: s.dir, env: []string{"GIT_INDEX_FILE=" + index}, stdin: joinNUL(paths),
		options: slices.Concat(inSlot, []string{"--git-dir", s.admin, "--work-tree", s.dir}),
		args:    []string{"update-index", "--add", "-z", "--stdin"}}
	if _, err := s.repo.run(ctx, c); err != nil {
		return "", err
	}
	c.args = []string{"write-tree"}
	tree, err := s.repo.run(ctx, c)
	if err != nil {
		return "", err
	}
	commit, err := s.repo.Draft(strings.TrimSpace(tree), s.assigned.Message)
	if err == nil {
		err = s.repo.SetBranch(branch, commit)
	}
	return fault + " (the files are on " + branch + ")", err
}
