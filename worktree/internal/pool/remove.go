package pool

import (
	"context"
	"errors"
	"time"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/lease"
	"github.com/ralph-squad/ralph/worktree/internal/snapshot"
)

// The kinds of worktree that earlier versions have left: the workers', and the clean room's.
const (
	formerWorktree  lease.Kind = ""
	formerCleanRoom lease.Kind = "clean-"
)

// Rescue saves to their branches the worktrees that a dead driver of the run
// left. It waits until the workers in them have been ended.
func (p *Pool) Rescue(ctx context.Context, run string) error {
	for _, kind := range []lease.Kind{lease.Worktree, formerWorktree} {
		for _, number := range p.home.Numbers(kind, ".assignment") {
			if err := p.rescue(ctx, run, kind, number); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Pool) rescue(ctx context.Context, run string, kind lease.Kind, number int) error {
	for {
		// Another process may take the slot first, and then does the rescue.
		assigned, err := snapshot.AssignedRun(p.home.Path(kind, number))
		if err != nil || assigned != run {
			return err
		}
		l, err := p.home.Try(number)
		if err != nil {
			return err
		}
		if l != nil {
			return p.saveWork(kind, l)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// saveWork saves what a dead process left in a slot, and gives its number up.
func (p *Pool) saveWork(kind lease.Kind, l *lease.Lease) error {
	defer l.Close()
	s := p.slot(kind, l)
	if err := s.open(); err != nil {
		return err
	}
	s.markIdle()
	return s.save(0)
}

// Remove deletes the slots that no process is using, after saving any work in them.
// It returns how many there were.
func (p *Pool) Remove() (removed int, err error) {
	for _, kind := range []lease.Kind{lease.Worktree, formerWorktree, formerCleanRoom} {
		count, removeErr := p.remove(kind, p.home.AllNumbers())
		removed += count
		err = errors.Join(err, removeErr)
	}
	return removed, err
}

// Tidy saves the work that any dead process has left, and removes the worktrees that
// no run will use again. It waits for nobody.
func (p *Pool) Tidy() (err error) {
	for _, kind := range []lease.Kind{formerWorktree, formerCleanRoom} {
		_, removeErr := p.remove(kind, p.home.Numbers(kind, ""))
		err = errors.Join(err, removeErr)
	}
	for _, number := range p.home.Numbers(lease.Worktree, ".assignment") {
		l, lockErr := p.home.Try(number)
		err = errors.Join(err, lockErr)
		if l != nil {
			err = errors.Join(err, p.saveWork(lease.Worktree, l))
		}
	}
	return err
}

func (p *Pool) remove(kind lease.Kind, numbers []int) (removed int, err error) {
	var failures []error
	for _, number := range numbers {
		l, err := p.home.Try(number)
		if err != nil {
			return removed, err
		}
		if l == nil {
			continue
		}
		s := p.slot(kind, l)
		existed := disk.Exists(s.Dir())
		err = s.open()
		if err == nil {
			err = errors.Join(s.tree.Unregister(), disk.RemoveAll(p.home.Path(kind, number)), s.tree.RemoveSideFiles())
		}
		l.Close()
		failures = append(failures, err)
		if existed && !disk.Exists(s.Dir()) {
			removed++
		}
	}
	return removed, errors.Join(failures...)
}
