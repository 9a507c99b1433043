package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// populateSubmodules fills submodules from the user's own clones of them, without the
// network. One that the user has not initialised stays empty, as it is there.
func (f *Folder) populateSubmodules(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	files, err := f.Repo.ListTree(f.Repo.Common, f.Commit)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.Mode != filemode.Submodule || !slices.Contains(paths, file.Path) {
			continue
		}
		if err := f.cloneSubmodule(ctx, f.usersSubmodule(file.Path), file.Path, file.Blob); err != nil {
			return err
		}
		f.Files.Expect(file.Path, manifest.FromTree)
		f.Files.Record(file.Path, manifest.FromSubmodule)
	}
	found, err := f.Scan()
	for _, e := range found.Extra {
		if e.Origin == manifest.FromSubmodule && !disk.InGitFolder(e.Path) {
			f.Files.Record(e.Path, manifest.FromSubmodule)
		}
	}
	return err
}

// usersSubmodule returns where the user has checked out the submodule that the folder's commit
// has at path. If `git mv` has moved it, only its name is the same.
func (f *Folder) usersSubmodule(path string) string {
	here := filepath.Join(f.Repo.Top, path)
	if f.Repo.Top == "" || disk.Exists(filepath.Join(here, ".git")) {
		return here
	}
	// Without an answer, the submodule stays empty.
	paths, _ := f.Repo.Git("config", "-z", "--blob", f.Commit+":.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, setting := range gitcmd.SplitNUL(paths) {
		key, value, _ := strings.Cut(setting, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if value != path || !filepath.IsLocal(name) {
			continue
		}
		gitDir := filepath.Join(f.Repo.GitDir, "modules", name)
		if dir, err := f.Repo.Git("config", "--file", filepath.Join(gitDir, "config"), "core.worktree"); err == nil {
			if filepath.IsAbs(dir) {
				return dir
			}
			return filepath.Join(gitDir, dir)
		}
		return filepath.Join(f.Repo.Top, name) // a submodule is named after its first path
	}
	return here
}

func (f *Folder) cloneSubmodule(ctx context.Context, source, path, commit string) error {
	target := filepath.Join(f.Dir, path)
	if err := os.MkdirAll(target, 0o777); err != nil {
		return err
	}
	if f.Repo.Top == "" || !disk.Exists(filepath.Join(source, ".git")) {
		return nil
	}
	_, err := f.Repo.Runner.Run(ctx, gitcmd.Call{
		Dir:     f.Dir,
		Options: []string{"-c", "protocol.file.allow=always"},
		Args:    []string{"clone", "--quiet", "--shared", "--no-checkout", "--", source, target},
	})
	if err != nil {
		return fmt.Errorf("submodule %s: %w", path, err)
	}
	_, err = f.Repo.Runner.Run(ctx, gitcmd.Call{Dir: target, Args: []string{"checkout", "--quiet", "--detach", commit}})
	if err != nil {
		return f.asRefusal(fmt.Errorf(
			"submodule %s lacks commit %s (%w): run `git submodule update --init --recursive` in %s",
			path, text.ShortCommit(commit), err, f.Repo.Top))
	}
	files, err := f.Repo.ListTree(target, commit)
	for _, file := range files {
		if err == nil && file.Mode == filemode.Submodule {
			err = f.cloneSubmodule(ctx, filepath.Join(source, file.Path), path+"/"+file.Path, file.Blob)
		}
	}
	return err
}

// Submodules returns the paths of the outermost submodules.
func (f *Folder) Submodules() (paths []string) {
	f.Files.Root.Walk("", func(path string, n *manifest.Node) bool {
		if n.Origin == manifest.FromSubmodule {
			paths = append(paths, path)
		}
		return n.Origin == manifest.FromTree
	})
	return paths
}

// SubmoduleOf returns the outermost submodule that holds path.
func (f *Folder) SubmoduleOf(path string) string {
	names := strings.Split(path, "/")
	for i := range names {
		root := strings.Join(names[:i+1], "/")
		if n := f.Files.Find(root); n != nil && n.Origin == manifest.FromSubmodule {
			return root
		}
	}
	return path
}
