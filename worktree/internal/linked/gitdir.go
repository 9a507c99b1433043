// Package linked keeps the git state of a worker's worktree: its folder under
// .git/worktrees, and its views of the shared git folder and the stash.
package linked

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// A worktree's folder under .git/worktrees is written here, as
// gitrepository-layout(5) describes it, and not by `git worktree add`. That
// command fills the folder in place: a git running beside it can fail on the
// half-written files, and a kill leaves them to break the user's own commands.
// It would also hand the worktree the user's sparse checkout.

// Worktree is a folder that git knows as one of the repository's worktrees.
type Worktree struct {
	*checkout.Folder
	// Head is the commit that we last pointed HEAD at.
	Head string
	// Contained is set if commands may not write the shared git folder.
	Contained bool
	// published is the stamp of the copy of our index that commands see.
	published disk.Stamp
}

// gitDirLinks returns the files of the git folder that tie it to the repository and the worktree.
func (w *Worktree) gitDirLinks() map[string]string {
	return map[string]string{"commondir": "../..", "gitdir": filepath.Join(w.Dir, ".git")}
}

// stagingDir is where the worktree's git folder is built and taken apart, out of git's sight.
func (w *Worktree) stagingDir() string {
	return filepath.Join(w.Repo.Common, filepath.Base(w.GitDir)+".tmp")
}

// Register makes the worktree a worktree of the repository, at commit.
func (w *Worktree) Register(commit string) error {
	if err := w.Unregister(); err != nil {
		return err
	}
	files := w.gitDirLinks()
	files["HEAD"] = commit
	folders := []string{filepath.Dir(w.GitDir), w.stagingDir(), w.Dir}
	if w.Repo.UsesReftable() {
		files["HEAD"] = "ref: refs/heads/.invalid"
		files["refs/heads"] = "this repository uses the reftable format"
		folders = append(folders, filepath.Join(w.stagingDir(), "refs"), filepath.Join(w.stagingDir(), "reftable"))
	}
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(w.stagingDir(), name), []byte(content+"\n"), 0o666); err != nil {
			return err
		}
	}
	if err := disk.EnsureFile(filepath.Join(w.Dir, ".git"), "gitdir: "+w.GitDir); err != nil {
		return err
	}
	if err := w.Repo.ShareFilterFolders(w.stagingDir()); err != nil {
		return err
	}
	failpoint.Reach("before a worktree is registered")
	if err := os.Rename(w.stagingDir(), w.GitDir); err != nil {
		return err
	}
	if w.Repo.UsesReftable() {
		return w.SetHead(commit)
	}
	return nil
}

// Unregister makes git forget the worktree.
func (w *Worktree) Unregister() error {
	if err := disk.RemoveAll(w.stagingDir()); err != nil {
		return err
	}
	if err := os.Rename(w.GitDir, w.stagingDir()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.RemoveAll(w.stagingDir())
}

// RestoreGitDir undoes whatever a command did to the worktree's own git state: a
// half-done rebase, a lock, a sparse checkout, a lost .git file.
func (w *Worktree) RestoreGitDir(commit string) error {
	// If either folder has been replaced by a link, we must not follow it.
	if !disk.IsFolder(w.Dir) {
		return fmt.Errorf("%s has been deleted", w.Dir)
	}
	w.RestoreAccess()
	entries, err := os.ReadDir(w.GitDir)
	if err != nil || !disk.IsFolder(w.GitDir) || w.Repo.UsesReftable() {
		return w.Register(commit)
	}
	for _, entry := range entries {
		switch name := entry.Name(); name {
		case "HEAD", "index", "commondir", "gitdir", "modules":
		default:
			if err := disk.RemoveAll(filepath.Join(w.GitDir, name)); err != nil {
				return err
			}
		}
	}
	for name, content := range w.gitDirLinks() {
		if err := disk.EnsureFile(filepath.Join(w.GitDir, name), content); err != nil {
			return err
		}
	}
	if err := disk.EnsureFile(filepath.Join(w.Dir, ".git"), "gitdir: "+w.GitDir); err != nil {
		return err
	}
	return errors.Join(w.Repo.ShareFilterFolders(w.GitDir), w.SetHead(commit))
}

// RestoreAccess undoes what would keep our git from starting in the worktree.
func (w *Worktree) RestoreAccess() {
	disk.GrantAccess(w.Dir)
	disk.RepairGitFolder(w.GitDir, w.viewDir())
	w.CloseView()
	if disk.IsFolder(w.GitDir) {
		_ = w.Repo.ShareFilterFolders(w.GitDir) // if this fails, so does RestoreGitDir
	}
}

// SetHead detaches the worktree's HEAD at a commit, and leaves its files and index.
func (w *Worktree) SetHead(commit string) error {
	w.Head = commit
	if w.Repo.UsesReftable() {
		_, err := w.Git(context.Background(), "", "update-ref", "--no-deref", "HEAD", commit)
		return err
	}
	return disk.EnsureFile(filepath.Join(w.GitDir, "HEAD"), commit)
}

// PublishIndex copies our index to where commands' git reads it. They never see the original.
func (w *Worktree) PublishIndex() error {
	theirs := filepath.Join(w.GitDir, "index")
	if !w.IndexChanged && disk.Lstat(theirs) == w.published {
		return nil
	}
	index, err := os.ReadFile(w.SideFile("index"))
	if err == nil {
		err = disk.ReplaceFile(theirs, index)
	}
	w.IndexChanged = false
	w.published = disk.Lstat(theirs)
	w.Files.Newest = max(w.Files.Newest, w.published.Ctime)
	return err
}

// IndexIsOurs reports whether no command has written the index since PublishIndex.
func (w *Worktree) IndexIsOurs() bool {
	return disk.Lstat(filepath.Join(w.GitDir, "index")) == w.published
}
