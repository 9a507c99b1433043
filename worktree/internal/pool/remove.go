package pool

import (
	"context"
	"errors"
	"time"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/lease"
	"github.com/ralph-squad/ralph/worktree/internal/snapshot"
)

// formerCleanRoom is the kind of the worktrees in which earlier versions ran their checks.
const formerCleanRoom lease.Kind = "clean-"

// Rescue saves to their branches the worktrees that a dead driver of the run
// left. It waits until the workers in them have been ended.
func (p *Pool) Rescue(ctx context.Context, run string) error {
	for _, number := range p.home.Numbers(lease.Worktree, ".assignment") {
		if err := p.rescue(ctx, run, number); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pool) rescue(ctx context.Context, run string, number int) error {
	for {
		// Another process may take the slot first, and then does the rescue.
		assigned, err := snapshot.AssignedRun(p.home.Path(lease.Worktree, number))
		if err != nil || assigned != run {
			return err
		}
		l, err := p.home.Try(number)
		if err != nil {
			return err
		}
		if l != nil {
			return p.saveWork(l)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// saveWork saves what a dead process left in a slot, and gives its number up.
func (p *Pool) saveWork(l *lease.Lease) error {
	defer l.Close()
	s := p.slot(lease.Worktree, l)
	if err := s.open(); err != nil {
		return err
	}
	s.markIdle()
	return s.save(0)
}

// Remove deletes the slots that no process is using, after saving any work in them.
// It returns how many there were.
func (p *Pool) Remove() (removed int, err error) {
	numbers := p.home.Numbers(lease.Worktree, ".lock")
	removed, err = p.remove(lease.Worktree, numbers)
	former, formerErr := p.remove(formerCleanRoom, numbers)
	return removed + former, errors.Join(err, formerErr)
}

// Tidy saves the work that any dead process has left, and removes the worktrees that
// no run will use again. It waits for nobody.
func (p *Pool) Tidy() error {
	_, err := p.remove(formerCleanRoom, p.home.Numbers(formerCleanRoom, ""))
	for _, number := range p.home.Numbers(lease.Worktree, ".assignment") {
		l, lockErr := p.home.Try(number)
		err = errors.Join(err, lockErr)
		if l != nil {
			err = errors.Join(err, p.saveWork(l))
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
			err = errors.Join(s.tree.Unregister(), disk.RemoveAll(s.Dir()), s.tree.RemoveSideFiles())
		}
		l.Close()
		failures = append(failures, err)
		if existed && !disk.Exists(s.Dir()) {
			removed++
		}
	}
	return removed, errors.Join(failures...)
}
