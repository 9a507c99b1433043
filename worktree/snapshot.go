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

	"github.com/ralph-squad/ralph/internal/base/text"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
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
	s.endCommand()
	s.restoreAccess()
	task := s.assigned
	snap, err := s.inspectGitState(task.Branch)
	if err != nil {
		return snap, err
	}
	snap.Head = cmp.Or(snap.Head, task.Head)
	snap.Fault = cmp.Or(snap.Fault, task.Fault)
	if snap.Head != task.Head || snap.Fault != task.Fault {
		task.Head = snap.Head
		task.Fault = snap.Fault
		if err := s.saveAssignment(*task); err != nil {
			return snap, err
		}
	}
	if !disk.IsFolder(s.dir) {
		return s.abandon(snap, task, "the worker deleted its worktree")
	}
	ctx := context.Background()
	work, err := s.storeWork(ctx, &snap)
	if err != nil {
		return s.setAside(snap, task, err)
	}
	snap.Commit, err = s.commitWork(task, work, snap.Fault)
	if err != nil {
		return snap, err
	}
	if snap.Fault == "" && s.undoesHistory(snap) {
		snap.Fault = fmt.Sprintf("the worker checked out %s, and so undid later commits", text.ShortCommit(snap.Head))
		snap.Commit, err = s.commitWork(task, work, snap.Fault)
		if err != nil {
			return snap, err
		}
	}
	if err := s.finishAssignment(snap.Commit); err != nil {
		return snap, err
	}
	// The work is safe. A slot that cannot be cleaned is rebuilt by its next Reset.
	err = s.resetToSnapshot(ctx, &snap, work)
	if err == nil {
		return snap, nil
	}
	s.commit = ""
	if _, gitRefused := errors.AsType[*gitcmd.Error](err); !gitRefused || snap.Fault != "" {
		return snap, nil
	}
	snap.Fault = s.checkoutFault(ctx, task.Start, snap.Commit)
	if snap.Fault == "" {
		return snap, nil
	}
	snap.Commit, err = s.commitWork(task, work, snap.Fault)
	if err != nil {
		return snap, err
	}
	return snap, s.repo.SetBranch(task.Branch, snap.Commit)
}

// storeWork writes what the worker left as a tree. It adds to snap what it left
// out, and any fault that it finds.
func (s *Slot) storeWork(ctx context.Context, snap *Snapshot) (workFiles, error) {
	staged := s.readStaged(ctx)
	stash := s.exposedStash(ctx)
	if err := s.restoreGitDir(s.head); err != nil {
		return workFiles{}, err
	}
	found, err := s.scan()
	if err != nil {
		return workFiles{}, err
	}
	w, err := s.classify(ctx, found)
	if err != nil {
		return w, err
	}
	if err := s.applyStaged(ctx, &w, staged); err != nil {
		return w, err
	}
	w.outwardLinks, err = s.dropOutwardLinks(&w)
	if err != nil {
		return w, err
	}
	snap.LeftOut = w.leftOut
	if err := s.saveIgnoredSources(ctx, w); err != nil {
		return w, err
	}
	if edited := s.editedSubmodules(found); len(edited) > 0 {
		snap.Fault, err = s.saveSubmodules(ctx, edited, found)
		if err != nil {
			return w, err
		}
	}
	w.tree, err = s.writeTree(ctx, w)
	if refusal, ok := errors.AsType[*gitcmd.Error](err); ok {
		snap.Fault = "git cannot store a file as its attributes ask: " + refusal.Stderr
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
	w.tree, err = s.writeTree(ctx, workFiles{deleted: slices.Collect(maps.Keys(pathSet(resolved)))})
	return w, err
}

// inspectGitState looks at what the worker did with git. If the worker made commits, it
// saves them on a branch of their own, since the files on disk may differ from them.
func (s *Slot) inspectGitState(branch string) (snap Snapshot, err error) {
	if operation := unfinishedOperation(s.gitDir); operation != "" {
		snap.Fault = "the worker left " + operation + " half done"
	} else if disk.Exists(filepath.Join(s.gitDir, "info", "sparse-checkout")) {
		snap.Fault = "the worker turned on a sparse checkout, which makes files look deleted"
	}
	if disk.ReadLine(filepath.Join(s.gitDir, "HEAD")) != s.head {
		head, err := s.repo.runner.Run(context.Background(), gitcmd.Call{
			Dir:     s.repo.Common,
			Options: []string{"--git-dir", s.gitDir},
			Args:    []string{"rev-parse", "--quiet", "--verify", "HEAD^{commit}"},
		})
		head = strings.TrimSpace(head)
		if err == nil && head != s.head {
			snap.Head = head
		}
	}
	own := snap.Head
	for _, rebase := range []string{"rebase-merge", "rebase-apply"} {
		if before := disk.ReadLine(filepath.Join(s.gitDir, rebase, "orig-head")); len(before) == len(s.head) {
			own = before
		}
	}
	if own != "" {
		// What the worker wrote there may name no commit.
		own, _ = s.repo.Resolve(own)
		if own != "" {
			err = s.repo.SetBranch(branch+"-commits", own)
		}
	}
	return snap, err
}

// undoesHistory reports whether the worker checked out a commit that lacks some of
// its base's history, and its work has a file as it was before that history.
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
	older := make(map[objects.Change]bool, len(back))
	for _, c := range back {
		older[c] = true
	}
	return slices.ContainsFunc(made, func(c objects.Change) bool { return older[c] })
}

// resetToSnapshot leaves the slot as a checkout of the snapshot would be. A file stays
// if it is its blob to the byte; one that git may convert, or that
// has odd permissions or a second link, is written again.
func (s *Slot) resetToSnapshot(ctx context.Context, snap *Snapshot, w workFiles) error {
	commit := snap.Commit
	changes, err := s.repo.changes(s.commit, commit)
	if err != nil {
		return err
	}
	s.commit = commit
	restore, err := s.removeDrift(w.toClean)
	if err != nil {
		return err
	}
	for _, path := range w.deleted {
		s.files.Forget(path)
	}
	for _, e := range w.toClean.Extra {
		if e.Now.Kind() == unix.S_IFDIR && e.Now.Mode&0o777 != disk.DefaultMode() {
			// The folder is gone unless it holds work.
			_ = os.Chmod(filepath.Join(s.dir, e.Path), os.FileMode(disk.DefaultMode()))
		}
	}
	stored := map[string]objects.Change{}
	for _, c := range changes {
		stored[c.Path] = c
	}
	for _, e := range w.written {
		c, changed := stored[e.Path]
		path := filepath.Join(s.dir, e.Path)
		if changed && disk.Lstat(path) == e.Now && !s.mayConvert(e.Path) && sameBlob(path, c) {
			s.files.Record(e.Path, manifest.FromTree)
			continue
		}
		if err := os.Remove(path); err != nil {
			return err
		}
		if changed || s.files.Find(e.Path) != nil {
			restore = append(restore, e.Path)
			continue
		}
		snap.LeftOut = append(snap.LeftOut, e.Path)
		s.files.Expect(e.Path, manifest.FromTree)
		s.files.Forget(e.Path) // with the folders that it leaves empty
	}
	restore, err = s.reconvert(changes, restore)
	if err != nil {
		return err
	}
	if err := s.deprovisionFor(changes); err != nil {
		return err
	}
	if err := s.moveTo(ctx, commit, restore); err != nil {
		return err
	}
	s.dirty = false
	return errors.Join(disk.EmptyFolder(s.ports.temp), s.SetHead(commit), s.publishIndex())
}

// sameBlob reports whether the file at path is exactly what c describes.
func sameBlob(path string, c objects.Change) bool {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil || st.Nlink != 1 {
		return false
	}
	hash := sha1.New()
	if len(c.Blob) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", st.Size)
	mode := disk.StampOf(&st).Mode
	isRegular := c.Mode == filemode.Regular && mode == unix.S_IFREG|disk.DefaultMode()&0o666
	isExecutable := c.Mode == filemode.Executable && mode == unix.S_IFREG|disk.DefaultMode()
	switch {
	case c.Mode == filemode.Symlink && mode&unix.S_IFMT == unix.S_IFLNK:
		target, _ := os.Readlink(path) // no blob of a link is empty
		hash.Write([]byte(target))
	case isRegular, isExecutable:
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
	return fmt.Sprintf("%x", hash.Sum(nil)) == c.Blob
}
