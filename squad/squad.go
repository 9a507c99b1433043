// Package squad runs a plan. It gives each step a git worktree and a worker,
// has package orch verify the work, and lands only merged results that passed.
//
// Open a repository, then call Run. A run's state is in a database, so any
// process can follow it with Status and Events, and steer or resume it.
package squad

import (
	"errors"

	"github.com/ralph-squad/ralph/internal/engine/control"
	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Options says where a Squad works. The zero value is the current folder's
// repository and the user's own state folder.
type Options struct {
	// Dir is a folder in the repository.
	Dir string
	// Home is the state folder. Empty means $RALPH_HOME, else "ralph" in the
	// XDG state folder.
	Home string
	// Providers adds agents written in Go, under the names that Config and
	// steps use for them.
	Providers map[string]provider.Provider
	// OnEvent receives the events of the runs that this Squad drives. Those of
	// one run come in order, one at a time, and never hold up its work.
	OnEvent func(Event)
	// Reread, if set, is called for a run whose Config has an Origin: when it is resumed or
	// given a command, and when its target moves. What lands next passes the new checks.
	Reread Reread
}

// Squad runs plans in one repository. It is safe for concurrent use.
type Squad struct {
	opts    Options
	repo    *worktree.Repo
	db      *store.Store
	control *control.Control
}

// Open finds the repository and opens the state folder.
func Open(opts Options) (*Squad, error) {
	repo, err := worktree.Open(opts.Dir)
	if err != nil {
		return nil, err
	}
	db, err := store.OpenOutside(opts.Home, repo.Contains)
	if err != nil {
		return nil, err
	}
	s := &Squad{opts: opts, repo: repo, db: db}
	host := &driver.Host{Repo: repo, DB: db, Providers: opts.Providers, Announce: s.announce, Relay: s.relay}
	host.Reread = opts.Reread
	s.control = &control.Control{Host: host}
	if err := s.control.FollowMove(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close closes the database. No call may be under way.
func (s *Squad) Close() error { return s.db.Close() }

func (s *Squad) find(run string) (store.Run, error) { return s.control.Find(run) }

func (s *Squad) findStep(run, step string) (store.Task, error) { return s.control.FindStep(run, step) }
