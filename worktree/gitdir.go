package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// A slot's folder under .git/worktrees is written here, as
// gitrepository-layout(5) describes it, and not by `git worktree add`. That
// command fills the folder in place: a git running beside it can fail on the
// half-written files, and a kill leaves them to break the user's own commands.
// It would also hand the slot the user's sparse checkout.

// gitDirLinks returns the files of the git folder that tie it to the repository and the worktree.
func (s *Slot) gitDirLinks() map[string]string {
	return map[string]string{"commondir": "../..", "gitdir": filepath.Join(s.dir, ".git")}
}

// stagingDir is where the slot's git folder is built and taken apart, out of git's sight.
func (s *Slot) stagingDir() string {
	return filepath.Join(s.repo.Common, filepath.Base(s.gitDir)+".tmp")
}

// register makes the slot a worktree of the repository, at commit.
func (s *Slot) register(commit string) error {
	if err := s.unregister(); err != nil {
		return err
	}
	files := s.gitDirLinks()
	files["HEAD"] = commit
	folders := []string{filepath.Dir(s.gitDir), s.stagingDir(), s.dir}
	if s.repo.usesReftable() {
		files["HEAD"] = "ref: refs/heads/.invalid"
		files["refs/heads"] = "this repository uses the reftable format"
		folders = append(folders, filepath.Join(s.stagingDir(), "refs"), filepath.Join(s.stagingDir(), "reftable"))
	}
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(s.stagingDir(), name), []byte(content+"\n"), 0o666); err != nil {
			return err
		}
	}
	if err := disk.EnsureFile(filepath.Join(s.dir, ".git"), "gitdir: "+s.gitDir); err != nil {
		return err
	}
	failpoint.Reach("before a worktree is registered")
	if err := os.Rename(s.stagingDir(), s.gitDir); err != nil {
		return err
	}
	if s.repo.usesReftable() {
		return s.SetHead(commit)
	}
	return nil
}

func (s *Slot) unregister() error {
	if err := disk.RemoveAll(s.stagingDir()); err != nil {
		return err
	}
	if err := os.Rename(s.gitDir, s.stagingDir()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.RemoveAll(s.stagingDir())
}

// restoreGitDir undoes whatever a command did to the slot's own git state: a
// half-done rebase, a lock, a sparse checkout, a lost .git file.
func (s *Slot) restoreGitDir(commit string) error {
	// If either folder has been replaced by a link, we must not follow it.
	if !disk.IsFolder(s.dir) {
		return fmt.Errorf("%s has been deleted", s.dir)
	}
	s.restoreAccess()
	entries, err := os.ReadDir(s.gitDir)
	if err != nil || !disk.IsFolder(s.gitDir) || s.repo.usesReftable() {
		return s.register(commit)
	}
	for _, entry := range entries {
		switch name := entry.Name(); name {
		case "HEAD", "index", "commondir", "gitdir", "modules":
		default:
			if err := disk.RemoveAll(filepath.Join(s.gitDir, name)); err != nil {
				return err
			}
		}
	}
	for name, content := range s.gitDirLinks() {
		if err := disk.EnsureFile(filepath.Join(s.gitDir, name), content); err != nil {
			return err
		}
	}
	if err := disk.EnsureFile(filepath.Join(s.dir, ".git"), "gitdir: "+s.gitDir); err != nil {
		return err
	}
	return s.SetHead(commit)
}

// restoreAccess undoes what would keep git from starting in the slot.
func (s *Slot) restoreAccess() {
	disk.GrantAccess(s.dir)
	disk.RepairGitFolder(s.gitDir)
}

// SetHead detaches the slot's HEAD at a commit, and leaves its files and index.
func (s *Slot) SetHead(commit string) error {
	s.head = commit
	if s.repo.usesReftable() {
		_, err := s.git(context.Background(), "", "update-ref", "--no-deref", "HEAD", commit)
		return err
	}
	return disk.EnsureFile(filepath.Join(s.gitDir, "HEAD"), commit)
}

// publishIndex copies our index to where commands' git reads it. They never see the original.
func (s *Slot) publishIndex() error {
	theirs := filepath.Join(s.gitDir, "index")
	if !s.indexChanged && disk.Lstat(theirs) == s.publishedIndex {
		return nil
	}
	index, err := os.ReadFile(s.sideFile("index"))
	if err == nil {
		err = disk.ReplaceFile(theirs, index)
	}
	s.indexChanged = false
	s.publishedIndex = disk.Lstat(theirs)
	s.files.Newest = max(s.files.Newest, s.publishedIndex.Ctime)
	return err
}
