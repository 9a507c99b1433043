package pool

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/lease"
	"github.com/ralph-squad/ralph/worktree/internal/linked"
	"github.com/ralph-squad/ralph/worktree/internal/snapshot"
	"github.com/ralph-squad/ralph/worktree/internal/watch"
)

// ErrUnsaved says that a slot holds work which cannot be put on a branch.
var ErrUnsaved = errors.New("cannot save the work")

// Slot is a detached worktree at a stable path outside the user's checkout.
// It has one user at a time, from Pool.Acquire to Release.
type Slot struct {
	pool  *Pool
	lease *lease.Lease
	tree  *linked.Worktree
	// work is nil until the first Assign.
	work *snapshot.Work
	// watch is quiet for as long as the files are as the manifest has them.
	watch watch.Watch
}

// Number identifies the slot within its pool, counted from 1.
func (s *Slot) Number() int { return s.lease.Number }

// Dir returns the worktree, for reading.
func (s *Slot) Dir() string { return s.tree.Dir }

// Use returns the slot as a place to run a command in. From here on the slot
// counts as changed.
func (s *Slot) Use() lease.Place {
	s.watchIfClean()
	env := s.tree.HideStash()
	_ = s.tree.OpenView() // without it, the command finds an ordinary worktree
	s.tree.Dirty = true
	place := s.lease.BeginCommand(&s.tree.Files)
	place.Env = env
	common := s.pool.repo.Common
	place.Writable = append(place.Writable,
		s.tree.GitDir, filepath.Join(common, "objects"), filepath.Join(common, "lfs"))
	return place
}

// SetHead detaches the slot's HEAD at a commit, and leaves its files and index.
func (s *Slot) SetHead(commit string) error { return s.tree.SetHead(commit) }

// Assign hands the slot to a worker. From here on, only Snapshot may change it.
func (s *Slot) Assign(assignment snapshot.Assignment) (err error) {
	s.work, err = snapshot.Assign(s.tree, s.pool.copies, assignment)
	return err
}

// Assigned reports whether the slot holds work that Snapshot has yet to save.
func (s *Slot) Assigned() bool { return s.work.Unsaved() }

// Snapshot commits everything in the slot to the branch of its Assignment, and then
// cleans the slot back to that commit. The worker's processes must have ended.
func (s *Slot) Snapshot() (snapshot.Snapshot, error) {
	s.lease.EndCommand()
	return s.work.Snapshot()
}

// open takes a slot over from whoever had it last.
func (s *Slot) open() error {
	idle := s.readIdle()
	if s.lease.IsOpen() {
		s.tree.Dirty = true
		return s.saveIdleChanges(idle)
	}
	if err := s.lease.Open(); err != nil {
		return err
	}
	assignment := s.tree.SideFile("assignment")
	if s.load() || !disk.Exists(s.Dir()) && !disk.Exists(assignment) {
		return s.saveIdleChanges(idle)
	}
	proc.Sweep(lease.Marker(s.Dir()))
	if !disk.Exists(assignment) {
		return s.saveIdleChanges(idle)
	}
	if err := snapshot.Rescue(s.tree, s.pool.copies); err != nil {
		return fmt.Errorf("%w in %s: %w. Copy what you need, and then delete that folder and %s",
			ErrUnsaved, s.Dir(), err, assignment)
	}
	return nil
}

// load reports whether the last process has left the slot ready.
func (s *Slot) load() bool {
	note, loaded := s.tree.Load()
	if loaded && note.Fingerprint != s.pool.fingerprint {
		// What was a cache may no longer be one, so every folder is read again.
		s.tree.Provisioned = false
		s.tree.Files.RereadFolders()
	}
	s.pool.slots.LearnFillTime(note.FillTime)
	return loaded
}

func (s *Slot) save(fillTime time.Duration) error {
	s.watch.Stop()
	if s.Assigned() {
		return nil
	}
	return s.tree.Save(checkout.Note{Fingerprint: s.pool.fingerprint, FillTime: fillTime})
}

// Release returns the slot to the pool. If the slot holds unsaved work it stays
// out of use, and the next process saves that work.
func (s *Slot) Release() {
	s.lease.EndCommand()
	s.tree.CloseView()
	s.watchIfClean()
	s.markIdle()
	if !s.Assigned() && !disk.Exists(s.tree.SideFile("assignment")) {
		s.pool.slots.Release(s)
	}
}
