package worktree

import (
	"context"
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// Reset makes the slot hold exactly a commit, the copied files, what set-up
// makes for it, and the caches. It costs one scan and the size of the change.
func (s *Slot) Reset(ctx context.Context, commit string) error {
	if s.assigned != nil {
		return fmt.Errorf("%s holds work that has not been saved", s.dir)
	}
	known := s.commit != ""
	err := s.checkOut(ctx, commit)
	if err != nil && known && ctx.Err() == nil {
		err = s.checkOut(ctx, commit) // now from scratch
	}
	if err != nil {
		return fmt.Errorf("prepare the worktree %s: %w", s.dir, err)
	}
	// Set-up must not take a suite's additions for its own.
	if !s.provisioned && len(s.pool.provisioning.Setup) > 0 && s.listing.InForce {
		s.removeAdditions()
		if err := s.checkOut(ctx, commit); err != nil {
			return fmt.Errorf("prepare the worktree %s: %w", s.dir, err)
		}
	}
	hadCaches := len(s.files.Cached) > 0
	err = s.provision(ctx)
	if err == nil || !hadCaches || s.pool.isCleanRoom() || ctx.Err() != nil {
		return err
	}
	// An earlier worker may have damaged a cache. That must not fail this step, so try without.
	if err := s.dropCaches(ctx, commit); err != nil {
		return fmt.Errorf("prepare the worktree %s: %w", s.dir, err)
	}
	return s.provision(ctx)
}

// dropCaches checks a commit out again, without the caches.
func (s *Slot) dropCaches(ctx context.Context, commit string) error {
	restore := s.suspendCachePatterns()
	defer restore()
	return s.checkOut(ctx, commit)
}

// checkOut cleans the slot and brings its tracked files to a commit. It runs no set-up.
func (s *Slot) checkOut(ctx context.Context, commit string) (err error) {
	defer func() {
		if err != nil {
			s.commit = ""
		}
	}()
	outdated, err := s.cachesOutdated(commit)
	if err != nil {
		return err
	}
	if outdated {
		restoreCaches := s.suspendCachePatterns()
		defer restoreCaches()
	}
	if s.commit == "" {
		if err := s.startOver(commit); err != nil {
			return err
		}
	}
	var restore []string
	if s.dirty {
		restore, err = s.clean(commit)
		if err != nil {
			return err
		}
	}
	lost := s.files.LostCache()
	if lost && len(s.pool.provisioning.Setup) > 0 {
		s.provisioned = false
	}
	if err := s.moveTo(ctx, commit, restore); err != nil {
		return err
	}
	s.dirty = false
	return errors.Join(s.SetHead(commit), s.publishIndex())
}

// clean removes what commands have left, and returns the tracked files that must be written again.
func (s *Slot) clean(commit string) (restore []string, err error) {
	if err := s.cleanBesideFiles(commit); err != nil {
		return nil, err
	}
	found, err := s.scan()
	if err != nil {
		return nil, err
	}
	return s.removeDrift(found)
}

// cleanBesideFiles removes what commands have left in the slot's git folder and temporary folder.
func (s *Slot) cleanBesideFiles(commit string) error {
	return errors.Join(s.restoreGitDir(commit), disk.EmptyFolder(s.ports.temp))
}

// startOver empties the slot of everything but the caches. If that fails, it
// replaces the whole folder.
func (s *Slot) startOver(commit string) error {
	s.files.Root = &manifest.Node{Folder: true}
	s.dirty = false
	s.provisioned = false
	if err := s.removeIndex(); err != nil {
		return err
	}
	if _, err := s.clean(commit); err == nil {
		return nil
	}
	s.files.Root = &manifest.Node{Folder: true}
	if err := disk.Discard(s.dir); err != nil {
		return err
	}
	return errors.Join(s.register(commit), disk.EmptyFolder(s.ports.temp))
}
