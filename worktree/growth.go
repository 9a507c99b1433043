package worktree

import (
	"context"
	"runtime"
	"time"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// This file holds all of the pool's timing heuristics. They decide only whether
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

// learnSaturation judges by a slot that comes back whether more slots would help.
// They would not if there are more slots than cores already, and this one spent
// most of its lease on our own work and not on commands. The caller holds mu.
func (p *Pool) learnSaturation(s *Slot) {
	p.saturated = len(p.held) > runtime.NumCPU() && 3*s.commandTime < time.Since(s.leaseStart)
}

// take returns a free slot or a fresh one. With a fresh one, the caller holds a
// place in p.filling and must give it back.
//
// In a large repository a new worktree costs more than a short wait for a used
// one. So take first waits for half of fillTime. While the pool is saturated,
// each slot that comes back starts that wait again.
func (p *Pool) take(ctx context.Context, prefer int) (s *Slot, fresh bool, err error) {
	var waited <-chan time.Time
	var mayFill chan<- struct{}
	var released chan struct{}
	for {
		p.mu.Lock()
		s, err := p.takeReady(prefer)
		if released == nil || p.saturated && released != p.released {
			waited = time.After(p.fillTime / 2)
			mayFill = nil
		}
		// The first slot has no other to wait for.
		if s == nil && len(p.held) == 0 && !p.awaitsFirst {
			p.awaitsFirst = true
			waited = time.After(0)
		}
		released = p.released
		p.mu.Unlock()
		if s != nil || err != nil {
			return s, false, err
		}
		select {
		case <-ctx.Done():
			return nil, false, context.Cause(ctx)
		case <-released:
		case <-waited:
			mayFill = p.filling
		case mayFill <- struct{}{}:
			p.mu.Lock()
			defer p.mu.Unlock()
			for number := 1; s == nil && err == nil; number++ {
				if !p.takenByOtherPool(number) || disk.Exists(p.slotDir(p.prefix, number)) {
					s, err = p.tryLock(number)
				}
			}
			if err != nil {
				<-p.filling
			}
			return s, true, err
		}
	}
}
