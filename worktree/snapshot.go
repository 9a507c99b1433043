package worktree

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"
)

// Snapshot is all that a worker left in a slot, as one commit.
type Snapshot struct {
	Commit string
	// LeftOut holds the new files that are not in the commit: those that git
	// ignores or cannot read or name, and duplicates of a copied file.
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
	s.resume()
	s.unblock()
	task := s.assigned
	snap, err := s.inspect(task.Branch)
	if err != nil {
		return snap, err
	}
	snap.Head = cmp.Or(snap.Head, task.Head)
	snap.Fault = cmp.Or(snap.Fault, task.Fault)
	if snap.Head != task.Head || snap.Fault != task.Fault {
		task.Head = snap.Head
		task.Fault = snap.Fault
		if err := s.note(*task); err != nil {
			return snap, err
		}
	}
	if !isFolder(s.dir) {
		return s.abandon(snap, task, "the worker deleted its worktree")
	}
	ctx := context.Background()
	work, err := s.store(ctx, &snap)
	if err != nil {
		return s.setAside(snap, task, err)
	}
	if snap.Commit, err = s.draft(task, work, snap.Fault); err != nil {
		return snap, err
	}
	if snap.Fault == "" && s.undoesHistory(snap) {
		snap.Fault = fmt.Sprintf("the worker checked out %s, and so undid later commits", Short(snap.Head))
		if snap.Commit, err = s.draft(task, work, snap.Fault); err != nil {
			return snap, err
		}
	}
	if err := s.discharge(snap.Commit); err != nil {
		return snap, err
	}
	// The work is safe. A slot that cannot be cleaned is rebuilt by its next Reset.
	err = s.cleanBack(ctx, &snap, work)
	if err == nil {
		return snap, nil
	}
	s.commit = ""
	if _, gitRefused := errors.AsType[*gitError](err); !gitRefused || snap.Fault != "" {
		return snap, nil
	}
	if snap.Fault = s.checkoutFault(ctx, task.Start, snap.Commit); snap.Fault == "" {
		return snap, nil
	}
	if snap.Commit, err = s.draft(task, work, snap.Fault); err != nil {
		return snap, err
	}
	return snap, s.repo.SetBranch(task.Branch, snap.Commit)
}

// store writes what the worker left as a tree. It adds to snap what it left
// out, and any fault that it finds.
func (s *Slot) store(ctx context.Context, snap *Snapshot) (work, error) {
	staged := s.readStaged(ctx)
	stash := s.exposedStash(ctx)
	if err := s.restoreAdmin(s.head); err != nil {
		return work{}, err
	}
	found, err := s.scan()
	if err != nil {
		return work{}, err
	}
	w, err := s.sortOut(ctx, found)
	if err != nil {
		return w, err
	}
	if err := s.applyStaged(ctx, &w, staged); err != nil {
		return w, err
	}
	if w.outwardLinks, err = s.dropOutwardLinks(&w); err != nil {
		return w, err
	}
	snap.LeftOut = w.leftOut
	if edited := s.editedSubmodules(found); len(edited) > 0 {
		if snap.Fault, err = s.saveSubmodules(ctx, edited, found); err != nil {
			return w, err
		}
	}
	w.tree, err = s.writeTree(ctx, w)
	if refusal, ok := errors.AsType[*gitError](err); ok {
		snap.Fault = "git cannot store a file as its attributes ask: " + refusal.stderr
		w.tree, err = s.writeRawTree(ctx, w)
		return w, err
	}
	if err != nil {
		return w, err
	}
	stashed, err := s.takenStash(stash, w.tree)
	if err != nil {
		return w, err
	}
	if stashed != "" {
		snap.Fault = "the worker seems to have applied your stash, which changes " + stashed
	}
	resolved, err := s.resolvedNotes(w.tree)
	if err != nil || len(resolved) == 0 {
		return w, err
	}
	w.untrack(resolved)
	w.tree, err = s.writeTree(ctx, work{deleted: slices.Collect(maps.Keys(pathSet(resolved)))})
	return w, err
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

// undoesHistory reports whether the worker left its base's line of commits, and
// took some file back with it.
func (s *Slot) undoesHistory(snap Snapshot) bool {
	if snap.Head == "" {
		return false
	}
	fork, err := s.repo.git("merge-base", s.head, snap.Head)
	if err != nil {
		return false // an orphan branch keeps the files
	}
	// Where these cannot be read, the step's diff cannot be either.
	back, _ := s.repo.changes(s.head, fork)
	made, _ := s.repo.changes(s.head, snap.Commit)
	older := make(map[change]bool, len(back))
	for _, c := range back {
		older[c] = true
	}
	return slices.ContainsFunc(made, func(c change) bool { return older[c] })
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
	for _, e := range w.rest.extra {
		if e.now.kind() == unix.S_IFDIR && e.now.Mode&0o777 != usualMode() {
			_ = os.Chmod(filepath.Join(s.dir, e.path), os.FileMode(usualMode())) // it is gone unless it holds work
		}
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
	switch mode, usual := stampOf(&st).Mode, usualMode(); {
	case c.mode == filemode.Symlink && mode&unix.S_IFMT == unix.S_IFLNK:
		target, _ := os.Readlink(path) // no blob of a link is empty
		hash.Write([]byte(target))
	case c.mode == filemode.Regular && mode == unix.S_IFREG|usual&0o666, c.mode == filemode.Executable && mode == unix.S_IFREG|usual:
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
