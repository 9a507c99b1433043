package land

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// lockWindow is how long after the start of a fast-forward its git may have
// taken a lock. An older or newer lock is someone else's.
const lockWindow = 2 * time.Minute

// RepairLanding undoes what a git that stopped during Land left in the
// user's checkout, so that Land can be tried again. A file that matches neither
// side may be a later edit: it stays, and blocks the next try.
func RepairLanding(r *repo.Repo, l Landing) error {
	held, err := l.lock()
	if err != nil {
		return err
	}
	defer held.Release()
	return repair(r, l, true)
}

// repair is RepairLanding for a caller that holds the lock. If git was killed, it also clears git's locks.
func repair(r *repo.Repo, l Landing, killed bool) error {
	witness, err := os.Stat(l.Witness)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	checkouts, err := r.CheckoutsOf(l.Branch)
	if err != nil {
		return err
	}
	if len(checkouts) == 1 {
		if err := repairCheckout(r, checkouts[0], l, witness.ModTime(), killed); err != nil {
			return err
		}
	}
	return os.Remove(l.Witness)
}

func repairCheckout(r *repo.Repo, dir string, l Landing, began time.Time, killed bool) error {
	gitDir, err := r.GitIn(dir, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	for _, path := range []string{
		filepath.Join(gitDir, "index"), filepath.Join(gitDir, "HEAD"), filepath.Join(gitDir, "ORIG_HEAD"),
		filepath.Join(r.Common, repo.BranchPrefix, l.Branch), filepath.Join(r.Common, "reftable", "tables.list"),
	} {
		info, err := os.Stat(path + ".lock")
		if killed && err == nil && !info.ModTime().Before(began) && info.ModTime().Before(began.Add(lockWindow)) {
			if err := os.Remove(path + ".lock"); err != nil {
				return err
			}
		}
	}
	// Git writes all files before it moves the branch, so a branch that holds To
	// needs no repair. One that has moved elsewhere, by the user's commit, does.
	now, err := r.Branch(l.Branch)
	if err != nil || now == "" {
		return err
	}
	arrived, err := r.IsAncestor(l.To, now)
	if err != nil || arrived && now != l.From {
		return err
	}
	return rollBack(r, dir, l, now, began)
}

// rollBack returns to head each changed path that is missing, or that has been
// written since began as To has it. A path that the user has staged stays as it is.
func rollBack(r *repo.Repo, dir string, l Landing, head string, began time.Time) error {
	forward, err := r.Changes(l.From, l.To)
	if err != nil {
		return err
	}
	backward, err := r.Changes(l.To, l.From)
	if err != nil {
		return err
	}
	before := map[string]objects.Change{}
	for _, c := range backward {
		before[c.Path] = c
	}
	staged, err := stagedIn(r, dir, head)
	if err != nil {
		return err
	}
	var paths []string
	for _, c := range forward {
		if now, differs := staged[c.Path]; differs && !now.SameAs(c) {
			continue
		}
		old := before[c.Path]
		path := filepath.Join(dir, c.Path)
		if c.Mode == filemode.Submodule || old.Mode == filemode.Submodule {
			continue
		}
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			if info.ModTime().Before(began) || !wasWrittenByGit(r, dir, c, info) {
				continue
			}
			if err := os.Remove(path); err != nil {
				return err
			}
		}
		paths = append(paths, c.Path)
	}
	return restore(r, dir, head, paths)
}

// stagedIn returns the entries of a checkout's index that differ from a commit.
func stagedIn(r *repo.Repo, dir, commit string) (map[string]objects.Change, error) {
	out, err := r.GitIn(dir, "diff-index", "--cached", "--raw", "-z", "--no-renames", "--no-abbrev", commit, "--")
	staged := map[string]objects.Change{}
	for _, c := range objects.ParseRawDiff(out) {
		staged[c.Path] = c
	}
	return staged, err
}

// restore stages paths as a commit has them, and writes those that are missing,
// unless a sparse checkout hides them.
func restore(r *repo.Repo, dir, commit string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := r.Runner.Run(context.Background(), gitcmd.Call{
		Dir:     dir,
		Options: []string{"--literal-pathspecs"},
		Args:    []string{"reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", commit},
		Stdin:   gitcmd.JoinNUL(paths),
	})
	if err != nil {
		return err
	}
	out, err := r.GitIn(dir, "diff-files", "-z", "--name-only", "--diff-filter=D")
	slices.Sort(paths)
	missing := slices.DeleteFunc(gitcmd.SplitNUL(out), func(path string) bool {
		_, ours := slices.BinarySearch(paths, path)
		return !ours
	})
	if err != nil || len(missing) == 0 {
		return err
	}
	for _, path := range missing {
		disk.RemoveEmptyFolders(filepath.Join(dir, path))
	}
	_, err = r.Runner.Run(context.Background(), gitcmd.Call{
		Dir:   dir,
		Args:  []string{"checkout-index", "--index", "-z", "--stdin"},
		Stdin: gitcmd.JoinNUL(missing),
	})
	return err
}

// wasWrittenByGit reports whether a file is what the stopped git wrote: the content of c,
// or its beginning.
func wasWrittenByGit(r *repo.Repo, dir string, c objects.Change, info fs.FileInfo) bool {
	if c.Mode == filemode.Empty {
		return false
	}
	if info.Size() == 0 {
		return true
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return objects.SameBlob(filepath.Join(dir, c.Path), c)
	}
	if blob, err := r.GitIn(dir, "hash-object", "--", c.Path); err != nil || blob == c.Blob {
		return err == nil
	}
	file, err := os.Open(filepath.Join(dir, c.Path))
	if err != nil {
		return false
	}
	defer file.Close()
	begun := false
	wanted := []repo.File{{Path: c.Path, Blob: c.Blob}}
	err = r.ReadFiles(context.Background(), wanted, func(_ repo.File, content *io.LimitedReader) {
		begun = content.N > info.Size() && digest(io.LimitReader(content, info.Size())) == digest(file)
	})
	return err == nil && begun
}

// digest returns the SHA-256 of as much as can be read.
func digest(from io.Reader) string {
	hash := sha256.New()
	_, _ = io.Copy(hash, from)
	return string(hash.Sum(nil))
}
