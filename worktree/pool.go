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
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// Pool hands out a repository's slots. They are recycled from step to step and
// run to run, and a file lock keeps two processes out of the same one.
type Pool struct {
	repo *Repo
	home string
	dir  string
	// prefix starts the folder name of each slot. It is empty for workers.
	prefix string
	// workers is the workers' pool, if this one is the clean room.
	workers *Pool
	// tag tells this pool's worktrees from those of another state folder.
	tag          string
	provisioning Provisioning
	fingerprint  string
	// copiesBySize finds the copied files that a new file might duplicate.
	copiesBySize map[int64][]string

	// filling limits how many new worktrees are checked out at once.
	filling chan struct{}

	mu        sync.Mutex
	held      map[int]*Slot
	free      []*Slot
	leftReady []int // slots that an earlier process left ready
	// released is closed, and replaced, each time that a slot comes back.
	released chan struct{}
	// fillTime is how long a new worktree takes to check out: see growth.go.
	fillTime time.Duration
	// notices holds what TakeNotices has yet to return.
	notices []string
}

// Pool returns the repository's pool under the state folder home.
func (r *Repo) Pool(home string, f Provisioning) *Pool { return r.newPool(home, "", f) }

func (r *Repo) newPool(home, prefix string, f Provisioning) *Pool {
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
		repo:         r,
		home:         home,
		dir:          filepath.Join(home, "worktrees", name+"-"+tag),
		tag:          tag,
		prefix:       prefix,
		provisioning: f,
		fingerprint:  f.fingerprint(r.Top),
		copiesBySize: map[int64][]string{},
		filling:      make(chan struct{}, max(2, runtime.NumCPU()/2)),
		held:         map[int]*Slot{},
		released:     make(chan struct{}),
	}
	p.leftReady = p.numbers("state")
	for _, path := range f.Copies {
		// Small files such as "{}" are the same by chance.
		if info, err := os.Stat(filepath.Join(r.Top, path)); err == nil && info.Size() >= 8 {
			p.copiesBySize[info.Size()] = append(p.copiesBySize[info.Size()], filepath.Join(r.Top, path))
		}
	}
	return p
}

func (p *Pool) provisions() bool { return len(p.provisioning.Copies)+len(p.provisioning.Setup) > 0 }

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
		pool:   p,
		repo:   p.repo,
		number: number,
		dir:    dir,
		gitDir: filepath.Join(p.repo.Common, "worktrees", fmt.Sprintf("ralph-%s-%s%d", p.tag, p.prefix, number)),
		files:  manifest.Manifest{Dir: dir, Cache: p.provisioning.Cache, Cached: map[string]bool{}},
	}
}

// Acquire leases a slot: the one numbered prefer if that is free, and else any.
// Call Reset next. Only a new slot holds commit already, and without set-up.
func (p *Pool) Acquire(ctx context.Context, commit string, prefer int) (*Slot, error) {
	for {
		// A slot with work that cannot be saved stays out of use, so try another.
		s, err := p.acquire(ctx, commit, prefer)
		if !errors.Is(err, errUnsaved) {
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
	return s, nil
}

// takeReady returns a slot that needs no fresh checkout, or nil. The caller holds mu.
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
	for len(p.leftReady) > 0 {
		number := p.leftReady[0]
		p.leftReady = p.leftReady[1:]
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
	held, err := lock.Try(s.lockFile())
	if errors.Is(err, lock.ErrHeld) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	s.lock = held
	p.held[number] = s
	return s, nil
}

var errUnsaved = errors.New("cannot save the work")

// open takes a slot over from whichever process had it last.
func (s *Slot) open() (err error) {
	if s.ports.lock != nil {
		return s.leaveIdle()
	}
	s.ports, err = leasePorts(s.pool.home)
	if err != nil {
		return err
	}
	idle := s.readIdle()
	if s.load() || !disk.Exists(s.dir) && !disk.Exists(s.sideFile("assignment")) {
		return s.saveIdleChanges(idle)
	}
	proc.Sweep(s.marker())
	if !disk.Exists(s.sideFile("assignment")) {
		return s.saveIdleChanges(idle)
	}
	if err := s.rescue(); err != nil {
		return fmt.Errorf("%w in %s: %w. Copy what you need, and then delete that folder and %s",
			errUnsaved, s.dir, err, s.sideFile("assignment"))
	}
	return nil
}

// Release returns the slot to the pool. If the slot holds unsaved work it stays
// out of use, and the next process saves that work.
func (s *Slot) Release() {
	s.endCommand()
	s.markIdle()
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.assigned == nil && !disk.Exists(s.sideFile("assignment")) {
		p.free = append(p.free, s)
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
	p.held = map[int]*Slot{}
	p.free = nil
	return saving.Wait()
}

func (s *Slot) unlock() {
	s.ports.release()
	s.lock.Release()
}
