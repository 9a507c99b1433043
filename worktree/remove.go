package worktree

import (
	"context"
	"errors"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// Rescue saves to their branches the worktrees that a dead driver of the run
// left. It waits until the workers in them have been ended.
func (p *Pool) Rescue(ctx context.Context, run string) error {
	for _, number := range p.numbers("assignment") {
		s := p.slot(number)
		// Another process may take the slot first, and then does the rescue.
		for s.lock == nil {
			a, err := readAssignment(s.sideFile("assignment"))
			if err != nil {
				return err
			}
			if a == nil || a.Run != run {
				break
			}
			wait, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
			s.lock, err = lock.Wait(wait, s.lockFile())
			cancel()
			if err != nil && (ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded)) {
				return err
			}
		}
		if s.lock != nil {
			err := s.open()
			if err == nil {
				s.markIdle()
				err = s.save()
			}
			s.unlock()
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// sideFiles holds the kinds of file that are deleted with a slot. See Slot.sideFile.
var sideFiles = []string{"index", "index.lock", "scratch", "stuck", "state.new", "assignment.new", "tools"}

// Remove deletes the slots that no process is using, those of the clean room
// too, after saving any work in them. It returns how many there were.
func (p *Pool) Remove() (removed int, err error) {
	removed, err = p.removeOwn()
	inRoom, roomErr := p.CleanRoom(Provisioning{}).removeOwn()
	return removed + inRoom, errors.Join(err, roomErr)
}

func (p *Pool) removeOwn() (removed int, err error) {
	var failures []error
	for _, number := range p.numbers("lock") {
		s, err := p.tryLock(number)
		if err != nil {
			return removed, err
		}
		if s == nil {
			continue
		}
		delete(p.held, number)
		existed := disk.Exists(s.dir)
		err = s.open()
		if err == nil {
			err = errors.Join(s.unregister(), disk.RemoveAll(s.dir))
			for _, kind := range sideFiles {
				err = errors.Join(err, disk.RemoveAll(s.sideFile(kind)))
			}
		}
		s.unlock()
		failures = append(failures, err)
		if existed && !disk.Exists(s.dir) {
			removed++
		}
	}
	return removed, errors.Join(failures...)
}
