// Package clone makes the clean room: a fresh clone of the repository for each check.
//
// A clone lies at clone-N/ROOM/NAME. ROOM is new each time, and NAME is the repository's.
// Only tracked files that the manifest proves unchanged move on from one clone to the next.
package clone

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/lease"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// patience is how long a check waits to reuse a clone, before it has set-up run in another.
const patience = 20 * time.Second

// Settings says what a clone holds besides its commit.
type Settings struct {
	// Name is that of the clone's folder. Empty means the repository's own.
	Name string
	// Target is the branch that the clone is on.
	Target string
	// Copies are files of the user's checkout, as Repo.Copies returns them.
	Copies []string
	// RunSetup is nil if there is no set-up.
	RunSetup func(ctx context.Context, in lease.Workplace, commit string) error
	// FillCache puts what clones share into the empty cache folder of the clone at dir. It may be nil.
	FillCache func(dir, cache string) error
	// Warm keeps the clone's path, and the untracked paths that Cache has globs for.
	Warm  bool
	Cache []string
}

// Pool hands out clones. It is safe for concurrent use.
type Pool struct {
	repo     *repo.Repo
	home     lease.Home
	settings Settings
	clones   *lease.Pool[*Clone]
	config   func() (config, error)
	// swept is done once the clones of dead processes are removed.
	swept sync.Once
	// turns holds, by commit, a channel that is full while a check reuses a clone of it.
	turns sync.Map
	// reuseIsWanted is set by the first check that would reuse a set-up. Each later clone records its own.
	reuseIsWanted atomic.Bool
	// worthKeeping is the latest clone whose set-up may serve again.
	worthKeeping atomic.Pointer[Clone]
}

// New returns a repository's clean room.
func New(r *repo.Repo, home lease.Home, settings Settings) *Pool {
	settings.Name = lease.FolderName(r, settings.Name)
	if !settings.Warm {
		settings.Cache = nil
	}
	p := &Pool{repo: r, home: home, settings: settings}
	p.config = sync.OnceValues(func() (config, error) { return readConfig(r) })
	p.clones = lease.NewPool(home, lease.Clone, p.clone)
	return p
}

func (p *Pool) clone(l *lease.Lease) *Clone {
	c := &Clone{pool: p, lease: l, base: p.home.Path(lease.Clone, l.Number)}
	// Our git never reads the clone's .git, which commands may write.
	c.files = checkout.New(p.repo, c.pathIn(spareRoom), p.repo.Common, c.base, p.settings.Cache)
	return c
}

// Acquire leases a clone for a commit. Call Reset next. With reuse, it may be one in which
// an earlier check has set that commit up, put back to how set-up left it.
func (p *Pool) Acquire(ctx context.Context, commit string, reuse bool) (*Clone, error) {
	p.swept.Do(func() {
		_, _ = p.remove(false) // what stays is in nobody's way, and `clean` reports it
	})
	endTurn := func() {}
	if reuse && p.settings.RunSetup != nil {
		p.reuseIsWanted.Store(true)
		endTurn = p.awaitTurn(ctx, commit)
	}
	isReusable := func(c *Clone) bool { return reuse && c.reusable && c.isSetUp && c.commit == commit }
	c, filled, err := p.clones.Take(ctx, func(free []*Clone) int {
		if at := slices.IndexFunc(free, isReusable); at >= 0 {
			return at
		}
		at := slices.IndexFunc(free, func(c *Clone) bool { return !c.reusable })
		if at < 0 {
			at = slices.IndexFunc(free, func(c *Clone) bool { return c != p.worthKeeping.Load() })
		}
		return at
	})
	if err != nil {
		endTurn()
		return nil, err
	}
	defer filled()
	c.isSetUp = isReusable(c)
	c.commit = commit
	c.reusable = reuse || p.reuseIsWanted.Load()
	c.endTurn = endTurn
	if err := c.open(ctx); err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

// awaitTurn lines up the checks that may share one set-up of a commit.
func (p *Pool) awaitTurn(ctx context.Context, commit string) (end func()) {
	stored, _ := p.turns.LoadOrStore(commit, make(chan struct{}, 1))
	turn := stored.(chan struct{})
	select {
	case turn <- struct{}{}:
		return func() { <-turn }
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return func() {}
}

// Close ends the clones. It leaves their tracked files for the next process.
func (p *Pool) Close() error { return p.clones.Close((*Clone).close) }

// Remove deletes all that is left of the clones that no process is using, and returns how many there were.
func (p *Pool) Remove() (int, error) { return p.remove(true) }

// remove deletes the clones that a dead process has left, and with spares also those that Close has.
func (p *Pool) remove(spares bool) (removed int, err error) {
	numbers := p.home.Numbers(lease.Clone, "")
	if spares {
		numbers = p.home.AllNumbers()
	}
	for _, number := range numbers {
		isSpare := func() bool { return disk.Exists(p.home.Path(lease.Clone, number) + ".state") }
		if !spares && isSpare() {
			continue
		}
		l, lockErr := p.home.Try(number)
		err = errors.Join(err, lockErr)
		if l == nil {
			continue
		}
		if c := p.clone(l); spares || !isSpare() {
			existed := disk.Exists(c.base)
			c.endOrphans()
			err = errors.Join(err, disk.RemoveAll(c.base), c.files.RemoveSideFiles(),
				disk.RemoveAll(c.files.SideFile("backup")))
			if existed && !disk.Exists(c.base) {
				removed++
			}
		}
		l.Close()
	}
	return removed, err
}
