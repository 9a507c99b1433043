package snapshot

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// directTree returns the tree of our index, to which git has just added a few small
// files. It fails unless the index has each of them exactly as it is on disk.
func (s stager) directTree(w workFiles) (string, error) {
	const maxFiles = 32
	const maxSize = 256 << 10
	onlyWrites := len(w.deleted)+len(w.modes)+len(w.submodules) == 0
	if !s.Repo.WritesDirectly || s.Commit == "" || !onlyWrites || len(w.written) > maxFiles {
		return "", objects.ErrNeedsGit
	}
	index, err := os.ReadFile(s.SideFile("index"))
	if err != nil {
		return "", err
	}
	var files []objects.Change
	for _, e := range w.written {
		if e.Now.Kind() != unix.S_IFREG || e.Now.Size > maxSize {
			return "", objects.ErrNeedsGit
		}
		content, err := os.ReadFile(filepath.Join(s.Dir, e.Path))
		if err != nil {
			return "", err
		}
		file, found := objects.FindInIndex(index, e.Path, content)
		if !found {
			return "", objects.ErrNeedsGit
		}
		files = append(files, file)
	}
	before, err := s.Repo.Tree(s.Commit)
	if err != nil {
		return "", err
	}
	return s.Repo.Objects.Amend(before, files)
}

// directBranch makes a new branch, with no reflog, in a folder of names that git
// has made. The branch appears whole or not at all, and replaces no other.
func (s *Work) directBranch(name, commit string) error {
	ref := repo.BranchPrefix + name
	isPlain := s.Repo.WritesDirectly && !s.Repo.UsesReftable() && plumbing.ReferenceName(ref).Validate() == nil
	if !isPlain || !s.Repo.Objects.LacksRef(ref) {
		return objects.ErrNeedsGit
	}
	// What a kill leaves here goes with the next RestoreGitDir.
	draft := filepath.Join(s.GitDir, "new-branch")
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	_, err = file.WriteString(commit + "\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	defer failpoint.Reach("after a branch is written")
	return os.Link(draft, filepath.Join(s.Repo.Common, ref))
}
