package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/sandbox/proc"
)

// Pool hands out a repository's slots. They are recycled from step to step and
// run to run, and a file lock keeps two processes out of the same one.
type Pool struct {
	repo *Repo
	home string
	dir  string
	// prefix starts the folder name of each slot. It is empty for workers.
	prefix string
	// workers is set in the clean room, and learns from it what a checkout takes.
	workers *Pool
	// tag tells this pool's worktrees from those of another state folder.
	tag          string
	furnishing   Furnishing
	fingerprint  string
	copiesBySize map[int64][]string

	// filling limits how many new worktrees are checked out at once.
	filling chan struct{}

	mu       sync.Mutex
	held     map[int]*Slot
	free     []*Slot
	warm     []int // slots that an earlier process left ready
	released chan struct{}
	// fillTime is how long a new worktree takes to check out.
	fillTime time.Duration
	// saturated is set if the last slot to come back had mostly been waiting for
	// our own work, and there are more slots than cores to do that.
	saturated bool
	// notices holds what TakeNotices has yet to return.
	notices []string
}

// Pool returns the repository's pool under the state folder home.
func (r *Repo) Pool(home string, f Furnishing) *Pool { return r.newPool(home, "", f) }

func (r *Repo) newPool(home, prefix string, f Furnishing) *Pool {
	tag := fmt.Sprintf("%.4x", sha256.Sum256([]byte(home+"\x00"+r.Common)))
	name := strings.TrimSuffix(filepath.Base(strings.TrimSuffix(r.Common, "/.git")), ".git")
	// Build tools stumble over odd characters in a path.
	name = strings.Map(func(c rune) rune {
		if c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '-' {
			return c
		}
		return '_'
	}, name)
	p := &Pool{
		repo: r, home: home, dir: filepath.Join(home, "worktrees", name+"-"+tag), tag: tag, prefix: prefix,
		furnishing: f, fingerprint: f.fingerprint(r.Top), copiesBySize: map[int64][]string{},
		filling: make(chan struct{}, max(2, runtime.NumCPU()/2)), held: map[int]*Slot{}, released: make(chan struct{}),
	}
	p.warm = p.numbers("state")
	for _, path := range f.Copies {
		// Small files such as "{}" are the same by chance.
		if info, err := os.Stat(filepath.Join(r.Top, path)); err == nil && info.Size() >= 8 {
			p.copiesBySize[info.Size()] = append(p.copiesBySize[info.Size()], filepath.Join(r.Top, path))
		}
	}
	return p
}

func (p *Pool) furnishes() bool { return len(p.furnishing.Copies)+len(p.furnishing.Setup) > 0 }

// numbers lists the slots that have a file of the given kind.
func (p *Pool) numbers(kind string) (numbers []int) {
	entries, _ := os.ReadDir(p.dir) // a pool that was never used has no folder
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), "."+kind)
		if kind != "lock" { // both pools share the locks
			var own bool
			name, own = strings.CutPrefix(name, p.prefix)
			ok = ok && own
		}
		if number, err := strconv.Atoi(name); ok && err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

func (p *Pool) slotDir(prefix string, number int) string {
	return filepath.Join(p.dir, prefix+strconv.Itoa(number))
}

func (p *Pool) slot(number int) *Slot {
	dir := p.slotDir(p.prefix, number)
	return &Slot{
		pool: p, repo: p.repo, number: number, dir: dir,
		admin: filepath.Join(p.repo.Common, "worktrees", fmt.Sprintf("ralph-%s-%s%d", p.tag, p.prefix, number)),
		files: manifest{dir: dir, cache: p.furnishing.Cache, cached: map[string]bool{}},
	}
}

// Acquire returns a slot: the one numbered prefer if that is free. A new one is
// filled with commit, but a used one is as it was left, so Reset must follow.
func (p *Pool) Acquire(ctx context.Context, commit string, prefer int) (*Slot, error) {
	for {
		// Work that cannot be saved keeps its own slot out of use, and no other.
		if s, err := p.acquire(ctx, commit, prefer); !errors.Is(err, errUnsaved) {
			return s, err
		}
	}
}

func (p *Pool) acquire(ctx context.Context, commit string, prefer int) (*Slot, error) {
	s, fresh, err := p.take(ctx, prefer)
	if err != nil {
		return nil, err
	}
	if fresh {
		defer func() { <-p.filling }()
	}
	if err := s.open(); err != nil {
		if !errors.Is(err, errUnsaved) {
			s.Release()
		}
		return nil, err
	}
	if s.commit == "" {
		began := time.Now()
		if err := s.checkOut(ctx, commit); err != nil {
			s.Release()
			return nil, fmt.Errorf("prepare the worktree %s: %w", s.dir, err)
		}
		p.learnFillTime(time.Since(began))
	}
	s.leased = time.Now()
	s.commands = 0
	return s, nil
}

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

// take returns a free slot, or locks a fresh one and a turn at filling it. In
// a large repository a new worktree costs more than a short wait for a used
// one, so it first waits for half of what the new one would take. While
// the pool is saturated a new one would not help, and the wait starts again.
func (p *Pool) take(ctx context.Context, prefer int) (s *Slot, fresh bool, err error) {
	var patience <-chan time.Time
	var turn chan<- struct{}
	var released chan struct{}
	for {
		p.mu.Lock()
		s, err := p.takeReady(prefer)
		if released == nil || p.saturated && released != p.released {
			patience, turn = time.After(p.fillTime/2), nil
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
		case <-patience:
			turn = p.filling
		case turn <- struct{}{}:
			p.mu.Lock()
			defer p.mu.Unlock()
			for number := 1; s == nil && err == nil; number++ {
				if !p.takenByOtherPool(number) || exists(p.slotDir(p.prefix, number)) {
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

func (p *Pool) takeReady(prefer int) (*Slot, error) {
	at := slices.IndexFunc(p.free, func(s *Slot) bool { return s.number == prefer })
	if at < 0 {
		at = len(p.free) - 1
	}
	if at >= 0 {
		s := p.free[at]
		p.free = slices.Delete(p.free, at, at+1)
		return s, nil
	}
	for len(p.warm) > 0 {
		number := p.warm[0]
		p.warm = p.warm[1:]
		if s, err := p.tryLock(number); s != nil || err != nil {
			return s, err
		}
	}
	return nil, nil
}

// tryLock takes a slot for this process. It returns nil if the slot is in use.
func (p *Pool) tryLock(number int) (*Slot, error) {
	if p.held[number] != nil {
		return nil, nil
	}
	s := p.slot(number)
	var err error
	if s.lock, err = lock.Try(s.lockFile()); errors.Is(err, lock.ErrHeld) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	p.held[number] = s
	return s, nil
}

var errUnsaved = errors.New("cannot save the work")

// open takes a slot over from whichever process had it last.
func (s *Slot) open() (err error) {
	if s.seat.lock != nil {
		return s.wake()
	}
	if s.seat, err = takeSeat(s.pool.home); err != nil {
		return err
	}
	idle := s.readIdle()
	if s.load() || !exists(s.dir) && !exists(s.file("assignment")) {
		return s.saveIdleChanges(idle)
	}
	proc.Sweep(s.marker())
	if !exists(s.file("assignment")) {
		return s.saveIdleChanges(idle)
	}
	if err := s.rescue(); err != nil {
		return fmt.Errorf("%w in %s: %w. Copy what you need, and then delete that folder and %s", errUnsaved, s.dir, err, s.file("assignment"))
	}
	return nil
}

// Release returns the slot to the pool. One that holds unsaved work is kept
// out of it, for the next process to rescue.
func (s *Slot) Release() {
	s.resume()
	s.markIdle()
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.assigned == nil && !exists(s.file("assignment")) {
		p.free, p.saturated = append(p.free, s), len(p.held) > runtime.NumCPU() && 3*s.commands < time.Since(s.leased)
		close(p.released)
		p.released = make(chan struct{})
	}
}

// Close leaves the slots ready for the next process.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var saving errgroup.Group
	for _, s := range p.held {
		saving.Go(func() error {
			defer s.unlock()
			return s.save()
		})
	}
	p.held, p.free = map[int]*Slot{}, nil
	return saving.Wait()
}

func (s *Slot) unlock() {
	s.seat.leave()
	s.lock.Release()
}

// Rescue saves to their branches the worktrees that a dead driver of the run
// left. It waits until the workers in them have been ended.
func (p *Pool) Rescue(ctx context.Context, run string) error {
	for _, number := range p.numbers("assignment") {
		s := p.slot(number)
		// Another process may take the slot first, and then does the rescue.
		for s.lock == nil {
			a, err := readAssignment(s.file("assignment"))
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
			if s.unlock(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Remove deletes the slots that no process is using, those of the clean room
// too, after saving any work in them. It returns how many there were.
func (p *Pool) Remove() (removed int, err error) {
	removed, err = p.removeOwn()
	inRoom, roomErr := p.CleanRoom(Furnishing{}).removeOwn()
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
		existed := exists(s.dir)
		if err = s.open(); err == nil {
			err = errors.Join(s.unregister(), removeAll(s.dir))
			for _, kind := range []string{"index", "index.lock", "scratch", "stuck", "state.new", "assignment.new", "tools"} {
				err = errors.Join(err, removeAll(s.file(kind)))
			}
		}
		s.unlock()
		if failures = append(failures, err); existed && !exists(s.dir) {
			removed++
		}
	}
	return removed, errors.Join(failures...)
}
