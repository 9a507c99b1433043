// Package snapshot commits what a worker or a person has left in a folder.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/merge"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// Snapshot is all that a worker left in a worktree, as one commit.
type Snapshot struct {
	Commit string
	// LeftOut holds the new files that are not in the commit: those that git
	// ignores or cannot read or name, and duplicates of a copied file.
	LeftOut []string
	// Saved says what has become of those files, if there are any.
	Saved string
	// Head is the commit that the worker left checked out, if it moved HEAD.
	Head string
	// FoundHead is set if that commit is not of the worker's making.
	FoundHead bool
	// Fault says why the commit may not be what the worker meant to submit.
	Fault string
}

// Snapshot commits everything in the worktree to the branch of its Assignment,
// whatever the worker did with git, and then cleans the worktree back to that
// commit. The worker's processes must have ended.
func (s *Work) Snapshot() (Snapshot, error) {
	s.tree.RestoreAccess()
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
	if !disk.IsFolder(s.Dir) {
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
	// The work is safe. A worktree that cannot be cleaned is rebuilt by its next Reset.
	if len(work.submodules) > 0 {
		s.Commit = ""
		return snap, nil
	}
	err = s.resetToSnapshot(ctx, &snap, work)
	if err == nil {
		return snap, nil
	}
	s.Commit = ""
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
	return snap, s.Repo.SetBranch(task.Branch, snap.Commit)
}

// storeWork writes what the worker left as a tree. It adds to snap what it left
// out, and any fault that it finds.
func (s *Work) storeWork(ctx context.Context, snap *Snapshot) (workFiles, error) {
	staged := s.readStaged(ctx)
	stash := s.tree.ExposedStash(ctx)
	if err := s.tree.RestoreGitDir(s.tree.Head); err != nil {
		return workFiles{}, err
	}
	moves := s.returnSubmodules(staged)
	found, err := s.Scan()
	if err != nil {
		return workFiles{}, err
	}
	w, err := s.classify(ctx, found)
	if err != nil {
		return w, err
	}
	w.submodules = moves
	if err := s.applyStaged(ctx, &w, staged); err != nil {
		return w, err
	}
	w.outwardLinks, err = s.dropOutwardLinks(&w)
	if err != nil {
		return w, err
	}
	snap.LeftOut = w.leftOut
	snap.Saved, err = s.saveLeftOut(ctx, w)
	if err != nil {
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
	stashed, err := s.tree.TakenStash(stash, w.tree)
	if err != nil {
		return w, err
	}
	if stashed != "" {
		snap.Fault = "the worker seems to have applied your stash, which changes " + stashed
	}
	resolved, err := merge.ResolvedNotes(s.Folder, w.tree)
	if err != nil || len(resolved) == 0 {
		return w, err
	}
	w.untrack(resolved)
	w.tree, err = s.writeTree(ctx, workFiles{deleted: manifest.Paths(resolved)})
	return w, err
}

// resetToSnapshot leaves the worktree as a checkout of the snapshot would be. A file stays
// if it is its blob to the byte; one that git may convert, or that
// has odd permissions or a second link, is written again.
func (s *Work) resetToSnapshot(ctx context.Context, snap *Snapshot, w workFiles) error {
	commit := snap.Commit
	changes, err := s.Repo.Changes(s.Commit, commit)
	if err != nil {
		return err
	}
	s.Commit = commit
	restore, err := s.RemoveDrift(w.toClean)
	if err != nil {
		return err
	}
	for _, path := range w.deleted {
		s.Files.Forget(path)
	}
	for _, e := range w.toClean.Extra {
		if e.Now.Kind() == unix.S_IFDIR && e.Now.Mode&0o777 != disk.DefaultMode() {
			// The folder is gone unless it holds work.
			_ = os.Chmod(filepath.Join(s.Dir, e.Path), os.FileMode(disk.DefaultMode()))
		}
	}
	stored := map[string]objects.Change{}
	for _, c := range changes {
		stored[c.Path] = c
	}
	for _, e := range w.written {
		c, changed := stored[e.Path]
		path := filepath.Join(s.Dir, e.Path)
		if changed && disk.Lstat(path) == e.Now && !s.MayConvert(e.Path) && objects.SameBlob(path, c) {
			s.Files.Record(e.Path, manifest.FromTree)
			continue
		}
		if err := os.Remove(path); err != nil {
			return err
		}
		if changed || s.Files.Find(e.Path) != nil {
			restore = append(restore, e.Path)
			continue
		}
		snap.LeftOut = append(snap.LeftOut, e.Path)
		s.Files.Expect(e.Path, manifest.FromTree)
		s.Files.Forget(e.Path) // with the folders that it leaves empty
	}
	restore, err = s.Reconvert(changes, restore)
	if err != nil {
		return err
	}
	if err := s.DeprovisionFor(changes); err != nil {
		return err
	}
	if err := s.MoveTo(ctx, commit, restore); err != nil {
		return err
	}
	s.Dirty = false
	return errors.Join(s.tree.SetHead(commit), s.tree.PublishIndex())
}
