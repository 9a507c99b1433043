package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// lockWindow is how long after the start of a fast-forward its git may have
// taken a lock. An older or newer lock is someone else's.
const lockWindow = 2 * time.Minute

// RepairLanding undoes what a git that was killed during Land left in the
// user's checkout, so that Land can be tried again. A file that matches neither
// side may be a later edit: it stays, and blocks the next try.
func (r *Repo) RepairLanding(l Landing) error {
	witness, err := os.Stat(l.Witness)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	checkouts, err := r.checkoutsOf(l.Branch)
	if err != nil {
		return err
	}
	if len(checkouts) == 1 {
		if err := r.repairCheckout(checkouts[0], l, witness.ModTime()); err != nil {
			return err
		}
	}
	return os.Remove(l.Witness)
}

func (r *Repo) repairCheckout(dir string, l Landing, began time.Time) error {
	admin, err := r.gitIn(dir, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	for _, path := range []string{
		filepath.Join(admin, "index"), filepath.Join(admin, "HEAD"), filepath.Join(admin, "ORIG_HEAD"),
		filepath.Join(r.Common, heads, l.Branch), filepath.Join(r.Common, "reftable", "tables.list"),
	} {
		info, err := os.Stat(path + ".lock")
		if err == nil && !info.ModTime().Before(began) && info.ModTime().Before(began.Add(lockWindow)) {
			if err := os.Remove(path + ".lock"); err != nil {
				return err
			}
		}
	}
	if err := r.expect(l); errors.Is(err, ErrMoved) {
		return nil // the files were all written before the branch moved
	} else if err != nil {
		return err
	}
	return r.rollBack(dir, l)
}

// rollBack returns to From each changed path that is missing or as To has it.
func (r *Repo) rollBack(dir string, l Landing) error {
	forward, err := r.changes(l.From, l.To)
	if err != nil {
		return err
	}
	backward, err := r.changes(l.To, l.From)
	if err != nil {
		return err
	}
	before := map[string]change{}
	for _, c := range backward {
		before[c.path] = c
	}
	var entries, restore []string
	for _, c := range forward {
		old, path := before[c.path], filepath.Join(dir, c.path)
		if c.mode == filemode.Submodule || old.mode == filemode.Submodule {
			continue
		}
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			if !r.holds(dir, c, info) {
				continue
			}
			if err := os.Remove(path); err != nil {
				return err
			}
		}
		if old.mode == filemode.Empty {
			entries = append(entries, "0 "+strings.Repeat("0", len(l.From))+"\t"+c.path)
		} else {
			restore = append(restore, c.path)
		}
	}
	if len(entries) > 0 {
		args := []string{"update-index", "-z", "--index-info"}
		if _, err := r.run(context.Background(), call{dir: dir, args: args, stdin: joinNUL(entries)}); err != nil {
			return err
		}
	}
	if len(restore) > 0 {
		_, err = r.run(context.Background(), call{dir: dir, options: []string{"--literal-pathspecs"}, stdin: joinNUL(restore),
			args: []string{"restore", "--source", l.From, "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"}})
	}
	return err
}

// holds reports whether a file is what the killed git wrote: the content of c,
// or nothing yet.
func (r *Repo) holds(dir string, c change, info fs.FileInfo) bool {
	if c.mode == filemode.Empty {
		return false
	}
	if info.Size() == 0 {
		return true
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return sameBlob(filepath.Join(dir, c.path), c)
	}
	blob, err := r.gitIn(dir, "hash-object", "--", c.path)
	return err == nil && blob == c.blob
}
