package worktree

import (
	"context"
	"runtime"
	"time"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// In a large repository, a new worktree costs as much as thirty quick steps. So
// the pool grows only when that helps. The timing in this file decides whether
// Acquire waits for a used slot or makes a new one, never what a slot holds.

// learnFillTime keeps the shortest time that a new worktree has taken to check out.
func (p *Pool) learnFillTime(took time.Duration) {
	if p.workers != nil {
		p.workers.learnFillTime(took)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fillTime == 0 || took > 0 && took < p.fillTime {
		p.fillTime = took
	}
}

// shouldGrow reports whether to make a new slot for someone who has seen none
// come back for so long. The caller holds mu.
func (p *Pool) shouldGrow(waited time.Duration) bool {
	switch {
	case len(p.held) == 0:
		return true
	case len(p.held) <= runtime.NumCPU():
		return waited >= p.fillTime/2
	case p.fillTime == 0 && len(p.filling) > 0:
		return false // the cost is about to be known
	}
	// Our own work on the slots already fills every core, unless a command keeps one waiting.
	for _, s := range p.held {
		if began := s.commandStart.Load(); began != nil && time.Since(*began) >= p.fillTime/4 {
			return true
		}
	}
	// The slots may all be held by those who wait for one more, as a fan-out does.
	return waited >= 2*p.fillTime
}

// take returns a free slot or a fresh one. With a fresh one, the caller holds a
// place in p.filling and must give it back.
func (p *Pool) take(ctx context.Context, prefer int) (s *Slot, fresh bool, err error) {
	const shortestPause = 5 * time.Millisecond
	since := time.Now()
	for {
		p.mu.Lock()
		s, err := p.takeReady(prefer)
		var mayFill chan<- struct{}
		if p.shouldGrow(time.Since(since)) {
			mayFill = p.filling
		}
		pause := max(p.fillTime/8, shortestPause)
		released := p.released
		p.mu.Unlock()
		if s != nil || err != nil {
			return s, false, err
		}
		select {
		case <-ctx.Done():
			return nil, false, context.Cause(ctx)
		case <-released:
			since = time.Now()
		case <-time.After(pause):
		case mayFill <- struct{}{}:
			s, err := p.takeUnused()
			if err != nil {
				<-p.filling
			}
			return s, true, err
		}
	}
}

// takeUnused takes the slot with the lowest number that nobody holds.
func (p *Pool) takeUnused() (s *Slot, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for number := 1; s == nil && err == nil; number++ {
		if !p.takenByOtherPool(number) || disk.Exists(p.slotDir(p.prefix, number)) {
			s, err = p.tryLock(number)
		}
	}
	return s, err
}
