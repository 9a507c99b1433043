// Package pool recycles the worktrees in which workers run. Each lies at work-N/NAME,
// where NAME is the repository's.
package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/lease"
	"github.com/ralph-squad/ralph/worktree/internal/linked"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
	"github.com/ralph-squad/ralph/worktree/internal/snapshot"
)

// Provisioning is what a worktree holds besides its commit.
type Provisioning struct {
	// Name is that of the worktree's folder. Empty means the repository's own.
	Name string
	// Contained is set if commands may write only what a Place names.
	Contained bool
	// Copies are files of the user's checkout, as Repo.Copies returns them.
	Copies []string
	// Setup holds the commands that prepare a worktree, and RunSetup runs them.
	Setup    []string
	RunSetup func(ctx context.Context, in lease.Workplace, commit string) error
	// SetupInputs holds the globs that set-up depends on. Empty means all files.
	SetupInputs []string
	// Cache holds the globs of untracked paths that are never cleaned away.
	Cache []string
}

// fingerprint changes when a slot provisioned earlier must be provisioned again.
func (f *Provisioning) fingerprint(top string) string {
	var all strings.Builder
	fmt.Fprintf(&all, "%q %q %q", f.Setup, f.SetupInputs, f.Cache)
	for _, path := range f.Copies {
		if info, err := os.Stat(filepath.Join(top, path)); err == nil {
			fmt.Fprintf(&all, " %q %d %d", filepath.Join(top, path), info.Size(), info.ModTime().UnixNano())
		}
	}
	return all.String()
}

func (f *Provisioning) isSetupInput(path string) bool {
	return len(f.SetupInputs) == 0 || glob.Match(f.SetupInputs, path)
}

// Pool hands out a repository's slots. They are recycled from step to step and
// run to run, and a file lock keeps two processes out of the same one.
type Pool struct {
	repo         *repo.Repo
	home         lease.Home
	slots        *lease.Pool[*Slot]
	provisioning Provisioning
	fingerprint  string
	copies       snapshot.Copies

	mu sync.Mutex
	// notices holds what TakeNotices has yet to return.
	notices []string
}

// New returns a repository's pool.
func New(r *repo.Repo, home lease.Home, f Provisioning) *Pool {
	f.Name = lease.FolderName(r, f.Name)
	p := &Pool{
		repo:         r,
		home:         home,
		provisioning: f,
		fingerprint:  f.fingerprint(r.Top),
		copies:       snapshot.NewCopies(r, f.Copies),
	}
	p.slots = lease.NewPool(home, lease.Worktree, func(l *lease.Lease) *Slot { return p.slot(lease.Worktree, l) })
	return p
}

// Fingerprint changes with the set-up commands, the caches and the copied files.
func (p *Pool) Fingerprint() string { return p.fingerprint }

func (p *Pool) slot(kind lease.Kind, l *lease.Lease) *Slot {
	base := p.home.Path(kind, l.Number)
	dir := base
	if kind == lease.Worktree {
		// It keeps the name that it was made with, so that the work in it is always found.
		dir = filepath.Join(base, cmp.Or(disk.ReadLine(base+".name"), p.provisioning.Name))
	}
	gitDir := filepath.Join(p.repo.Common, "worktrees", fmt.Sprintf("ralph-%s-%s%d", p.home.Tag, kind, l.Number))
	folder := checkout.New(p.repo, dir, gitDir, base, p.provisioning.Cache)
	if len(p.provisioning.Setup) > 0 {
		folder.IsSetupInput = p.provisioning.isSetupInput
	}
	return &Slot{pool: p, lease: l, tree: &linked.Worktree{Folder: folder, Contained: p.provisioning.Contained}}
}

// Acquire leases a slot: the one numbered prefer if that is free, and else any.
// Call Reset next. Only a new slot holds commit already, and without set-up.
func (p *Pool) Acquire(ctx context.Context, commit string, prefer int) (*Slot, error) {
	for {
		// A slot with work that cannot be saved stays out of use, so try another.
		s, err := p.acquire(ctx, commit, prefer)
		if !errors.Is(err, ErrUnsaved) {
			return s, err
		}
	}
}

func (p *Pool) acquire(ctx context.Context, commit string, prefer int) (*Slot, error) {
	s, filled, err := p.slots.Take(ctx, func(free []*Slot) int {
		if at := slices.IndexFunc(free, func(s *Slot) bool { return s.Number() == prefer }); at >= 0 {
			return at
		}
		return len(free) - 1
	})
	if err != nil {
		return nil, err
	}
	defer filled()
	if err := s.open(); err != nil {
		if !errors.Is(err, ErrUnsaved) {
			s.Release()
		}
		return nil, err
	}
	if s.tree.Commit == "" {
		began := time.Now()
		if err := s.fill(ctx, commit); err != nil {
			s.Release()
			return nil, err
		}
		p.slots.LearnFillTime(time.Since(began))
	}
	return s, nil
}

// Lend calls use with a slot that has the attributes of a commit. It runs no set-up.
func (p *Pool) Lend(ctx context.Context, commit string, use func(*checkout.Folder) error) error {
	s, err := p.acquireWithAttributes(ctx, commit)
	if _, refused := errors.AsType[checkout.RefusedError](err); refused {
		// Its checks will say so. Until then it must not stop the work on other commits.
		s, err = p.acquireEmpty(ctx)
	}
	if err != nil {
		return err
	}
	defer s.Release()
	return use(s.tree.Folder)
}

func (p *Pool) acquireWithAttributes(ctx context.Context, commit string) (*Slot, error) {
	s, err := p.Acquire(ctx, commit, 0)
	if err != nil {
		return nil, err
	}
	changes, err := p.repo.Changes(s.tree.Commit, commit)
	if err != nil || s.tree.Dirty || slices.ContainsFunc(changes, checkout.ChangesAttributes) {
		if err := s.checkOut(ctx, commit); err != nil {
			s.Release()
			return nil, err
		}
	}
	return s, nil
}

func (p *Pool) acquireEmpty(ctx context.Context) (*Slot, error) {
	tree, err := p.repo.Git("mktree")
	if err != nil {
		return nil, err
	}
	commit, err := p.repo.Draft(tree, "No files")
	if err != nil {
		return nil, err
	}
	return p.acquireWithAttributes(ctx, commit)
}

// Close leaves the slots ready for the next process.
func (p *Pool) Close() error { return p.slots.Close((*Slot).save) }
