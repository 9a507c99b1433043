package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
)

// A slot's folder under .git/worktrees is written here, as
// gitrepository-layout(5) describes it, and not by `git worktree add`. That
// command fills the folder in place: a git running beside it can fail on the
// half-written files, and a kill leaves them to break the user's own commands.
// It would also hand the slot the user's sparse checkout.

func (s *Slot) links() map[string]string {
	return map[string]string{"commondir": "../..", "gitdir": filepath.Join(s.dir, ".git")}
}

// staging is where the admin folder is built and taken apart, out of git's sight.
func (s *Slot) staging() string { return filepath.Join(s.repo.Common, filepath.Base(s.admin)+".tmp") }

// register makes the slot a worktree of the repository, at commit.
func (s *Slot) register(commit string) error {
	if err := s.unregister(); err != nil {
		return err
	}
	files := s.links()
	files["HEAD"] = commit
	folders := []string{filepath.Dir(s.admin), s.staging(), s.dir}
	if s.repo.usesReftable() {
		files["HEAD"], files["refs/heads"] = "ref: refs/heads/.invalid", "this repository uses the reftable format"
		folders = append(folders, filepath.Join(s.staging(), "refs"), filepath.Join(s.staging(), "reftable"))
	}
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(s.staging(), name), []byte(content+"\n"), 0o666); err != nil {
			return err
		}
	}
	if err := ensureFile(filepath.Join(s.dir, ".git"), "gitdir: "+s.admin); err != nil {
		return err
	}
	failpoint.Reach("before a worktree is registered")
	if err := os.Rename(s.staging(), s.admin); err != nil {
		return err
	}
	if s.repo.usesReftable() {
		return s.SetHead(commit)
	}
	return nil
}

func (s *Slot) unregister() error {
	if err := removeAll(s.staging()); err != nil {
		return err
	}
	if err := os.Rename(s.admin, s.staging()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return removeAll(s.staging())
}

// restoreAdmin undoes whatever a command did to the slot's own git state: a
// half-done rebase, a lock, a sparse checkout, a lost .git file.
func (s *Slot) restoreAdmin(commit string) error {
	// Through a link in the place of either folder, we would change another.
	if !isFolder(s.dir) {
		return fmt.Errorf("%s has been deleted", s.dir)
	}
	s.unblock()
	entries, err := os.ReadDir(s.admin)
	if err != nil || !isFolder(s.admin) || s.repo.usesReftable() {
		return s.register(commit)
	}
	for _, entry := range entries {
		switch name := entry.Name(); name {
		case "HEAD", "index", "commondir", "gitdir", "modules":
		default:
			if err := removeAll(filepath.Join(s.admin, name)); err != nil {
				return err
			}
		}
	}
	for name, content := range s.links() {
		if err := ensureFile(filepath.Join(s.admin, name), content); err != nil {
			return err
		}
	}
	if err := ensureFile(filepath.Join(s.dir, ".git"), "gitdir: "+s.admin); err != nil {
		return err
	}
	return s.SetHead(commit)
}

// unblock undoes what would keep git from starting in the slot.
func (s *Slot) unblock() {
	openFolder(s.dir)
	unblockGitFolder(s.admin)
}

// SetHead detaches the slot's HEAD at a commit, and leaves its files and index.
func (s *Slot) SetHead(commit string) error {
	s.head = commit
	if s.repo.usesReftable() {
		_, err := s.git(context.Background(), "", "update-ref", "--no-deref", "HEAD", commit)
		return err
	}
	return ensureFile(filepath.Join(s.admin, "HEAD"), commit)
}

// publishIndex gives commands a copy of our index, which they never see.
func (s *Slot) publishIndex() error {
	theirs := filepath.Join(s.admin, "index")
	if !s.indexChanged && lstamp(theirs) == s.published {
		return nil
	}
	index, err := os.ReadFile(s.file("index"))
	if err == nil {
		err = replaceFile(theirs, index)
	}
	s.indexChanged, s.published = false, lstamp(theirs)
	s.files.newest = max(s.files.newest, s.published.Ctime)
	return err
}

func lstamp(path string) stamp {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return stamp{}
	}
	return stampOf(&st)
}

func isFolder(path string) bool { return lstamp(path).kind() == unix.S_IFDIR }

// ensureFile makes path a regular file that holds one line.
func ensureFile(path, line string) error {
	if lstamp(path).kind() == unix.S_IFREG && readLine(path) == line {
		return nil
	}
	return replaceFile(path, []byte(line+"\n"))
}

// replaceFile swaps in a whole file, so that no reader sees a part of it.
func replaceFile(path string, content []byte) error {
	if isFolder(path) {
		if err := removeAll(path); err != nil {
			return err
		}
	}
	// A slot has one writer, and a fixed name lets the next clear what a kill has left.
	temp, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) && removeAll(path+".new") == nil {
		temp, err = os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	}
	if err != nil {
		return err
	}
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = swapIn(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // the first failure is the one to report
	}
	return err
}
