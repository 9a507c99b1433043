// Package checkslot limits how many checks run at once on a machine, across all
// the runs that share a state folder.
//
// Checks wait in one line, and each has a ticket: a numbered file that it keeps
// locked, so that a killed run leaves the line at once. A ticket states a limit. A
// check starts when it, the running checks and those ahead of it are few enough for
// every one of their limits. So nobody is overtaken, and a limit of one means alone.
package checkslot

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/sandbox/proc"
)

const (
	// Alone is the limit of a check that must have the machine to itself.
	Alone = 1
	// NoLimit is that of a check which keeps only to the limits of the others.
	NoLimit = math.MaxInt32

	// pollTime is how often a check that waits looks at what other processes have done.
	pollTime = 25 * time.Millisecond
	// longWait is when a check is told that it is waiting.
	longWait = 3 * time.Second
)

// Line is one process's view of the machine's line. It is safe for concurrent use.
type Line struct {
	dir string
	// ancestors holds the processes above this one, the nearest first.
	ancestors []int

	// changing spares this process's checks from polling for the line's file lock.
	changing sync.Mutex

	mu sync.Mutex
	// released is closed, and replaced, each time that this process gives up a ticket.
	released chan struct{}
}

// Open returns the line of a state folder.
func Open(stateDir string) *Line {
	return &Line{dir: filepath.Join(stateDir, "checks"), ancestors: proc.Ancestors(), released: make(chan struct{})}
}

// Slot is the right to run one check.
type Slot struct {
	line   *Line
	ticket ticket
	lock   *lock.Lock
}

// Take waits for a slot among at most limit checks, or returns the cause of ctx's
// end. It calls onLongWait, once, if that takes more than a moment.
func (l *Line) Take(ctx context.Context, limit int, onLongWait func()) (*Slot, error) {
	s := &Slot{line: l}
	err := l.change(ctx, func() error { return s.join(max(limit, Alone)) })
	if err == nil {
		err = s.await(ctx, onLongWait)
	}
	if err != nil {
		s.Release()
		return nil, fmt.Errorf("wait for a check slot: %w", err)
	}
	return s, nil
}

// Release gives the slot up. It reports whether any other check ran while it was held.
func (s *Slot) Release() (wasCrowded bool) {
	if s.lock == nil {
		return false
	}
	wasCrowded = s.ticket.state() == crowded
	_ = os.Remove(s.ticket.path) // a ticket without its lock counts for nothing
	s.lock.Release()
	l := s.line
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.released)
	l.released = make(chan struct{})
	return wasCrowded
}

// change calls do while nobody else joins the line or starts.
func (l *Line) change(ctx context.Context, do func() error) error {
	l.changing.Lock()
	defer l.changing.Unlock()
	held, err := lock.Wait(ctx, l.dir+".lock")
	if err != nil {
		return err
	}
	defer held.Release()
	return do()
}

// join takes a ticket at the end of the line, and clears away those of killed runs.
func (s *Slot) join(limit int) (err error) {
	t := ticket{number: 1, limit: limit, owner: os.Getpid()}
	var checking []int
	for _, other := range readTickets(s.line.dir) {
		if !lock.Held(other.path) {
			_ = os.Remove(other.path) // it counts for nothing either way
			continue
		}
		t.number = other.number + 1
		if slices.Contains(s.line.ancestors, other.owner) && other.state() != waiting {
			checking = append(checking, other.owner)
		}
	}
	for _, ancestor := range s.line.ancestors {
		if slices.Contains(checking, ancestor) {
			t.within = ancestor
			break
		}
	}
	t.path = filepath.Join(s.line.dir, t.name())
	s.ticket = t
	s.lock, err = lock.Try(t.path)
	return err
}

func (s *Slot) await(ctx context.Context, onLongWait func()) error {
	tooLong := time.After(longWait)
	for {
		s.line.mu.Lock()
		released := s.line.released
		s.line.mu.Unlock()
		// Looking needs no lock, so that a waiting run is not stopped with one in its hands.
		if s.hasRoom() {
			if started, err := s.tryStart(ctx); started || err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-tooLong:
			onLongWait()
		case <-released:
		case <-time.After(pollTime):
		}
	}
}

// hasRoom reports whether the check may start now.
func (s *Slot) hasRoom() bool {
	count, limit := 1, s.ticket.limit
	for _, other := range readTickets(s.line.dir) {
		if !s.yieldsTo(other) {
			continue
		}
		count++
		limit = min(limit, other.limit)
		if count > limit {
			return false
		}
	}
	return true
}

func (s *Slot) yieldsTo(other ticket) bool {
	if other.path == s.ticket.path || other.within != s.ticket.within {
		return false
	}
	if other.number > s.ticket.number && other.state() == waiting {
		return false
	}
	// A run that is stopped, as by Ctrl-Z, would hold up the machine for as long as it likes.
	return lock.Held(other.path) && (other.owner == s.ticket.owner || !proc.Stopped(other.owner))
}

func (s *Slot) tryStart(ctx context.Context) (started bool, err error) {
	err = s.line.change(ctx, func() error {
		started = s.hasRoom()
		if !started {
			return nil
		}
		own := running
		for _, other := range readTickets(s.line.dir) {
			isAbove := slices.Contains(s.line.ancestors, other.owner)
			if other.state() != waiting && !isAbove && lock.Held(other.path) {
				own = crowded
				_ = os.Truncate(other.path, int64(crowded)) // it may just have ended
			}
		}
		return s.lock.File().Truncate(int64(own))
	})
	return started, err
}
