package worktree

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"
)

// Snapshot is all that a worker left in a slot, as one commit.
type Snapshot struct {
	Commit string
	// LeftOut holds the new files that are not in the commit: those that git
	// ignores or refuses by name, and duplicates of a copied file.
	LeftOut []string
	// Head is the commit that the worker left checked out, if it moved HEAD.
	Head string
	// Fault says why the commit may not be what the worker meant to submit.
	Fault string
}

// Snapshot commits everything in the slot to the branch of its Assignment,
// whatever the worker did with git, and then cleans the slot back to that
// commit. The worker's processes must have ended.
func (s *Slot) Snapshot() (Snapshot, error) {
	ctx, task := context.Background(), s.assigned
	snap, err := s.inspect(task.Branch)
	if err != nil {
		return snap, err
	}
	if !isFolder(s.dir) {
		snap.Fault, snap.Commit, s.commit = "the worker deleted its worktree", task.Start, ""
		return snap, s.discharge(snap.Commit)
	}
	if err := s.restoreAdmin(s.head); err != nil {
		return snap, err
	}
	found, err := s.files.scan()
	if err != nil {
		return snap, err
	}
	work, err := s.sortOut(ctx, found)
	if err != nil {
		return snap, err
	}
	snap.LeftOut = work.leftOut
	if edited := s.editedSubmodules(found); len(edited) > 0 {
		if snap.Fault, err = s.saveSubmodules(ctx, edited, found); err != nil {
			return snap, err
		}
	}
	tree, err := s.writeTree(ctx, work)
	if err != nil {
		return snap, err
	}
	if snap.Commit, err = s.repo.Draft(tree, task.Message, task.Parents...); err != nil {
		return snap, err
	}
	if err := s.discharge(snap.Commit); err != nil {
		return snap, err
	}
	// The work is safe. A slot that cannot be cleaned is rebuilt by its next Reset.
	if s.cleanBack(ctx, &snap, work) != nil {
		s.commit = ""
	}
	return snap, nil
}

// inspect looks at what the worker did with git, and gives the commits that it
// made a branch, since the files on disk need not hold them.
func (s *Slot) inspect(branch string) (snap Snapshot, err error) {
	if operation := unfinishedOperation(s.admin); operation != "" {
		snap.Fault = "the worker left " + operation + " half done"
	} else if exists(filepath.Join(s.admin, "info", "sparse-checkout")) {
		snap.Fault = "the worker turned on a sparse checkout, which makes files look deleted"
	}
	if readLine(filepath.Join(s.admin, "HEAD")) != s.head {
		head, err := s.repo.run(context.Background(), call{dir: s.repo.Common,
			options: []string{"--git-dir", s.admin}, args: []string{"rev-parse", "--quiet", "--verify", "HEAD^{commit}"}})
		if head = strings.TrimSpace(head); err == nil && head != s.head {
			snap.Head = head
		}
	}
	own := snap.Head
	for _, rebase := range []string{"rebase-merge", "rebase-apply"} {
		if before := readLine(filepath.Join(s.admin, rebase, "orig-head")); len(before) == len(s.head) {
			own = before
		}
	}
	if own != "" {
		// What the worker wrote there may name no commit.
		if own, _ = s.repo.Resolve(own); own != "" {
			err = s.repo.SetBranch(branch+"-commits", own)
		}
	}
	return snap, err
}

// work is a scan, sorted into what is committed and what is cleaned away.
type work struct {
	written []entry
	deleted []string
	leftOut []string
	rest    drift
}

func (s *Slot) sortOut(ctx context.Context, found drift) (work, error) {
	var w work
	var fresh []entry
	for _, e := range found.missing {
		if e.origin == fromTree {
			w.deleted = append(w.deleted, e.path)
		} else {
			w.rest.missing = append(w.rest.missing, e)
		}
	}
	for _, e := range found.changed {
		switch {
		case e.origin == fromTree && storable(e):
			w.written = append(w.written, e)
		case e.origin == fromTree:
			w.deleted, w.rest.extra = append(w.deleted, e.path), append(w.rest.extra, e)
		case e.origin == fromSetup && storable(e):
			s.furnished, fresh = false, append(fresh, e)
			s.files.forget(e.path)
		default:
			w.rest.changed = append(w.rest.changed, e)
		}
	}
	for _, e := range found.extra {
		if storable(e) && e.origin != fromSubmodule && !inGitFolder(e.path) {
			fresh = append(fresh, e)
		} else {
			w.rest.extra = append(w.rest.extra, e)
		}
	}
	ignored, err := s.ignored(ctx, fresh)
	for _, e := range fresh {
		if ignored[e.path] || s.duplicatesCopy(e) {
			w.leftOut, w.rest.extra = append(w.leftOut, e.path), append(w.rest.extra, e)
		} else {
			w.written = append(w.written, e)
		}
	}
	return w, err
}

func storable(e entry) bool { return e.now.kind() == unix.S_IFREG || e.now.kind() == unix.S_IFLNK }

func (s *Slot) ignored(ctx context.Context, entries []entry) (map[string]bool, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = "./" + e.path // or a leading colon would be pathspec magic
	}
	out, err := s.git(ctx, joinNUL(paths), "check-ignore", "--no-index", "-z", "--stdin")
	if exitedWith(err, 1) {
		return nil, nil
	}
	ignored := map[string]bool{}
	for _, path := range splitNUL(out) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, err
}

// duplicatesCopy reports whether a new file is a copied file under another name.
func (s *Slot) duplicatesCopy(e entry) bool {
	if e.now.kind() != unix.S_IFREG {
		return false
	}
	return slices.ContainsFunc(s.pool.copiesBySize[e.now.Size], func(source string) bool {
		original, err := os.ReadFile(source)
		duplicate, err2 := os.ReadFile(filepath.Join(s.dir, e.path))
		return err == nil && err2 == nil && bytes.Equal(original, duplicate)
	})
}

// writeTree brings our index up to the work and returns its tree.
func (s *Slot) writeTree(ctx context.Context, w work) (string, error) {
	if len(w.written)+len(w.deleted) == 0 {
		return s.repo.Tree(s.commit)
	}
	s.indexChanged = true
	if len(w.deleted) > 0 {
		if _, err := s.git(ctx, joinNUL(w.deleted), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	if len(w.written) > 0 {
		paths := make([]string, len(w.written))
		for i, e := range w.written {
			paths[i] = e.path
			if err := s.reveal(e); err != nil {
				return "", err
			}
		}
		if _, err := s.git(ctx, joinNUL(paths), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	tree, err := s.git(ctx, "", "write-tree")
	return strings.TrimSpace(tree), err
}

// reveal makes sure that git reads a changed file. Git compares only size and
// whole seconds, so it would skip one that was rewritten within the second.
func (s *Slot) reveal(e entry) error {
	path := filepath.Join(s.dir, e.path)
	if e.now.kind() == unix.S_IFREG && e.now.Mode&0o400 == 0 {
		if err := os.Chmod(path, os.FileMode(e.now.Mode&0o777|0o400)); err != nil {
			return err
		}
	}
	const second = int64(time.Second)
	if e.now.Size != e.was.Size || e.now.Mtime/second != e.was.Mtime/second {
		return nil
	}
	next := unix.NsecToTimespec((e.was.Mtime/second + 1) * second)
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{next, next}, unix.AT_SYMLINK_NOFOLLOW)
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

// cleanBack leaves the slot as a checkout of the snapshot would be. A file stays
// if it is its blob to the byte; one that git may convert, or that
// has odd permissions or a second link, is written again.
func (s *Slot) cleanBack(ctx context.Context, snap *Snapshot, w work) error {
	commit := snap.Commit
	changes, err := s.repo.changes(s.commit, commit)
	if err != nil {
		return err
	}
	s.commit = commit
	restore, err := s.sweep(w.rest)
	if err != nil {
		return err
	}
	for _, path := range w.deleted {
		s.files.forget(path)
	}
	stored := map[string]change{}
	for _, c := range changes {
		stored[c.path] = c
	}
	for _, e := range w.written {
		c, changed := stored[e.path]
		path := filepath.Join(s.dir, e.path)
		if changed && lstamp(path) == e.now && !s.mayConvert(e.path) && sameBlob(path, c) {
			s.files.record(e.path, fromTree)
			continue
		}
		if err := os.Remove(path); err != nil {
			return err
		}
		if changed || s.files.find(e.path) != nil {
			restore = append(restore, e.path)
			continue
		}
		snap.LeftOut = append(snap.LeftOut, e.path)
		s.files.expect(e.path, fromTree)
		s.files.forget(e.path) // with the folders that it leaves empty
	}
	if restore, err = s.reconvert(changes, restore); err != nil {
		return err
	}
	if err := s.unfurnishFor(changes); err != nil {
		return err
	}
	if err := s.move(ctx, commit, restore); err != nil {
		return err
	}
	s.used = false
	return errors.Join(emptyFolder(s.seat.temp), s.SetHead(commit), s.publishIndex())
}

// sameBlob reports whether the file at path is exactly what c describes.
func sameBlob(path string, c change) bool {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil || st.Nlink != 1 {
		return false
	}
	hash := sha1.New()
	if len(c.blob) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", st.Size)
	switch mode := st.Mode & (unix.S_IFMT | 0o700); {
	case c.mode == filemode.Symlink && mode&unix.S_IFMT == unix.S_IFLNK:
		target, _ := os.Readlink(path) // no blob of a link is empty
		hash.Write([]byte(target))
	case c.mode == filemode.Regular && mode == unix.S_IFREG|0o600, c.mode == filemode.Executable && mode == unix.S_IFREG|0o700:
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		if _, err := io.Copy(hash, file); err != nil {
			return false
		}
	default:
		return false
	}
	return fmt.Sprintf("%x", hash.Sum(nil)) == c.blob
}
