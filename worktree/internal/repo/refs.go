package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// BranchPrefix starts the full name of every local branch.
const BranchPrefix = "refs/heads/"

// CurrentBranch returns the branch that is checked out where we were started.
// It is empty when HEAD is detached.
func (r *Repo) CurrentBranch() (string, error) {
	ref, err := r.GitIn(r.UserDir(), "symbolic-ref", "--quiet", "HEAD")
	if gitcmd.ExitedWith(err, 1) {
		return "", nil
	}
	return strings.TrimPrefix(ref, BranchPrefix), err
}

// Branch returns the commit of a local branch, or "" if there is no such branch.
func (r *Repo) Branch(name string) (string, error) {
	if !r.UsesReftable() && r.Objects.LacksRef(BranchPrefix+name) {
		return "", nil
	}
	// show-ref takes the name as it is, where rev-parse would read main~1 too.
	commit, err := r.Git("show-ref", "--verify", "--hash", BranchPrefix+name)
	if err == nil {
		return commit, nil
	}
	if _, quiet := r.Git("show-ref", "--verify", "--quiet", BranchPrefix+name); gitcmd.ExitedWith(quiet, 1) {
		return "", nil
	}
	return "", err
}

// Resolve returns the commit that a revision names, or "" if it names none. A
// local branch wins over a tag of the same name.
func (r *Repo) Resolve(revision string) (string, error) {
	if commit, err := r.Branch(revision); commit != "" || err != nil {
		return commit, err
	}
	commit, err := r.GitIn(r.UserDir(), "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	if gitcmd.ExitedWith(err, 1) {
		return "", nil
	}
	return commit, err
}

// Branches returns the commits of the local branches in a folder of names,
// such as "ralph/". An empty prefix gives them all.
func (r *Repo) Branches(prefix string) (map[string]string, error) {
	out, err := r.Git("for-each-ref", "--format=%(objectname) %(refname)", BranchPrefix+prefix)
	branches := map[string]string{}
	for line := range strings.Lines(out) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		branches[strings.TrimPrefix(ref, BranchPrefix)] = commit
	}
	return branches, err
}

// SetBranch points one of our own branches at a commit.
func (r *Repo) SetBranch(name, commit string) error {
	_, err := r.Git("update-ref", "--no-deref", BranchPrefix+name, commit)
	return err
}

// MoveBranch points one of our own branches, last seen at from, at a commit.
// If someone has committed on it since, their commit gets a branch of its own,
// whose name is returned.
func (r *Repo) MoveBranch(name, from, to string) (saved string, err error) {
	if _, err := r.Git("update-ref", "--no-deref", BranchPrefix+name, to, from); err == nil {
		return "", nil
	}
	found, err := r.Branch(name)
	if err != nil {
		return "", err
	}
	if found == "" {
		return "", r.SetBranch(name, to)
	}
	kept, err := r.IsAncestor(found, to)
	if err != nil {
		return "", err
	}
	if !kept {
		saved = name + "-" + text.ShortCommit(found)
		if err := r.SetBranch(saved, found); err != nil {
			return "", err
		}
	}
	return saved, r.SetBranch(name, to)
}

// DeleteBranches deletes branches, each only if it is still at the given commit.
func (r *Repo) DeleteBranches(branches map[string]string) error {
	if len(branches) == 0 {
		return nil
	}
	var script strings.Builder
	for name, commit := range branches {
		fmt.Fprintf(&script, "delete %s\x00%s\x00", BranchPrefix+name, commit)
	}
	_, err := r.GitWith(script.String(), "update-ref", "--no-deref", "-z", "--stdin")
	return err
}

// UnlockBranches removes the lock files that a killed git left among the
// branches under prefix. The caller must be the only writer of those branches.
func (r *Repo) UnlockBranches(prefix string) error {
	dir := filepath.Join(r.Common, BranchPrefix, prefix)
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".lock") {
			return os.Remove(path)
		}
		if errors.Is(err, fs.ErrNotExist) || r.UsesReftable() {
			return nil
		}
		return err
	})
}

// UsesReftable reports whether the refs are kept in tables, and not in files.
func (r *Repo) UsesReftable() bool { return disk.Exists(filepath.Join(r.Common, "reftable")) }
