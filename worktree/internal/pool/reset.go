package pool

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// Reset makes the slot hold exactly a commit, the copied files, what set-up
// makes for it, and the caches. It costs one scan and the size of the change.
func (s *Slot) Reset(ctx context.Context, commit string) error {
	if s.Assigned() {
		return fmt.Errorf("%s holds work that has not been saved", s.Dir())
	}
	s.lease.EndCommand()
	known := s.tree.Commit != ""
	err := s.checkOut(ctx, commit)
	if err != nil && known && ctx.Err() == nil {
		err = s.checkOut(ctx, commit) // now from scratch
	}
	if err != nil {
		return err
	}
	hadCaches := len(s.tree.Files.Cached) > 0
	err = s.provision(ctx)
	if err == nil || !hadCaches || ctx.Err() != nil {
		return err
	}
	// An earlier worker may have damaged a cache. That must not fail this step, so try without.
	restoreCaches := s.tree.SuspendCaches()
	err = s.checkOut(ctx, commit)
	restoreCaches()
	if err != nil {
		return err
	}
	return s.provision(ctx)
}

// fill checks a commit out in a slot that may be new.
func (s *Slot) fill(ctx context.Context, commit string) error {
	if err := disk.EnsureFile(s.tree.SideFile("name"), filepath.Base(s.Dir())); err != nil {
		return err
	}
	return s.checkOut(ctx, commit)
}

func (s *Slot) checkOut(ctx context.Context, commit string) error {
	if err := errors.Join(s.lease.EmptyTemp(), s.tree.CheckOut(ctx, commit)); err != nil {
		return fmt.Errorf("prepare the worktree %s: %w", s.Dir(), err)
	}
	return nil
}

// provision puts the copies in place and runs set-up, unless that is done.
func (s *Slot) provision(ctx context.Context) error {
	if s.tree.Provisioned {
		return nil
	}
	f := &s.pool.provisioning
	copied, err := s.tree.CopyIn(f.Copies)
	for _, path := range copied {
		s.tree.Files.Record(path, manifest.FromCopy)
	}
	if err != nil {
		return err
	}
	if len(f.Setup) > 0 {
		if err := f.RunSetup(ctx, s, s.tree.Commit); err != nil {
			return err
		}
		s.lease.EndCommand()
		s.tree.RestoreAccess()
		found, err := s.tree.Scan()
		if err != nil {
			return err
		}
		s.tree.Adopt(found, manifest.FromSetup)
		s.tree.Provisioned = true // first, so that RestoreTracked keeps what set-up made
		if err := s.tree.RestoreTracked(ctx, found); err != nil {
			return err
		}
	}
	s.tree.Provisioned = true
	s.tree.Dirty = false
	return nil
}
