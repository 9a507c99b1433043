package lease

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// In a large repository, a new checkout costs as much as thirty quick steps. So
// a pool grows only when that helps. The timing in this file decides whether
// Take waits for a used place or makes a new one, never what a place holds.

// Pool hands out the places of one kind. It is safe for concurrent use.
type Pool[T comparable] struct {
	home  Home
	kind  Kind
	build func(*Lease) T
	// filling limits how many new places are checked out at once.
	filling chan struct{}

	mu        sync.Mutex
	held      map[T]*Lease
	free      []T
	leftReady []int // what an earlier process left ready
	// released is closed, and replaced, each time that a place comes back.
	released chan struct{}
	// fillTime is how long a new place takes to check out.
	fillTime time.Duration
}

// NewPool returns a pool whose places are made by build.
func NewPool[T comparable](home Home, kind Kind, build func(*Lease) T) *Pool[T] {
	return &Pool[T]{
		home:      home,
		kind:      kind,
		build:     build,
		filling:   make(chan struct{}, max(2, runtime.NumCPU()/2)),
		held:      map[T]*Lease{},
		leftReady: home.Numbers(kind, ".state"),
		released:  make(chan struct{}),
	}
}

// Take returns a free place or a new one. Choose returns the index of the free place to
// take, or -1 for none. The caller calls filled once the place holds a checkout.
func (p *Pool[T]) Take(ctx context.Context, choose func(free []T) int) (place T, filled func(), err error) {
	const shortestPause = 5 * time.Millisecond
	since := time.Now()
	for {
		p.mu.Lock()
		place, found, err := p.takeReady(choose)
		var mayFill chan<- struct{}
		if p.shouldGrow(time.Since(since)) {
			mayFill = p.filling
		}
		pause := max(p.fillTime/8, shortestPause)
		released := p.released
		p.mu.Unlock()
		if found || err != nil {
			return place, func() {}, err
		}
		select {
		case <-ctx.Done():
			return place, nil, context.Cause(ctx)
		case <-released:
			since = time.Now()
		case <-time.After(pause):
		case mayFill <- struct{}{}:
			place, err := p.takeUnused()
			if err != nil {
				<-p.filling
			}
			return place, func() { <-p.filling }, err
		}
	}
}

// takeReady returns a place that needs no fresh checkout. The caller holds mu.
func (p *Pool[T]) takeReady(choose func([]T) int) (place T, found bool, err error) {
	if at := choose(p.free); at >= 0 {
		place = p.free[at]
		p.free = slices.Delete(p.free, at, at+1)
		return place, true, nil
	}
	for len(p.leftReady) > 0 && !found && err == nil {
		place, found, err = p.try(p.leftReady[0])
		p.leftReady = p.leftReady[1:]
	}
	return place, found, err
}

// takeUnused takes the lowest number that nobody holds, and that the other kind has no folder for.
func (p *Pool[T]) takeUnused() (place T, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	other := Clone
	if p.kind == Clone {
		other = Worktree
	}
	for number, found := 1, false; !found && err == nil; number++ {
		if !disk.Exists(p.home.Path(other, number)) || disk.Exists(p.home.Path(p.kind, number)) {
			place, found, err = p.try(number)
		}
	}
	return place, err
}

func (p *Pool[T]) try(number int) (place T, found bool, err error) {
	l, err := p.home.Try(number)
	if l == nil {
		return place, false, err
	}
	place = p.build(l)
	p.held[place] = l
	return place, true, nil
}

// shouldGrow reports whether to make a new place for someone who has seen none
// come back for so long. The caller holds mu.
func (p *Pool[T]) shouldGrow(waited time.Duration) bool {
	switch {
	case len(p.held) == len(p.free):
		return true
	case len(p.held) <= runtime.NumCPU():
		return waited >= p.fillTime/2
	case p.fillTime == 0 && len(p.filling) > 0:
		return false // the cost is about to be known
	}
	// Our own work on the places already fills every core, unless a command keeps one waiting.
	for _, l := range p.held {
		if began := l.commandStart.Load(); began != nil && time.Since(*began) >= p.fillTime/4 {
			return true
		}
	}
	// The places may all be held by those who wait for one more, as a fan-out does.
	return waited >= 2*p.fillTime
}

// LearnFillTime keeps the shortest time that a new place has taken to check out.
func (p *Pool[T]) LearnFillTime(took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fillTime == 0 || took > 0 && took < p.fillTime {
		p.fillTime = took
	}
}

// Release makes a place free for the next Take.
func (p *Pool[T]) Release(place T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, place)
	close(p.released)
	p.released = make(chan struct{})
}

// Close calls save for each place, and gives its number up.
func (p *Pool[T]) Close(save func(place T, fillTime time.Duration) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var saving errgroup.Group
	for place, l := range p.held {
		saving.Go(func() error {
			defer l.Close()
			return save(place, p.fillTime)
		})
	}
	p.held = map[T]*Lease{}
	p.free = nil
	return saving.Wait()
}
