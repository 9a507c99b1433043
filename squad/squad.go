// Package squad runs a plan. It gives each step a git worktree and a worker,
// has package orch verify the work, and lands only merged results that passed.
//
// Open a repository, then call Run. A run's state is in a database, so any
// process can follow it with Status and Events, and steer or resume it.
package squad

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/store"
	"github.com/ralph-squad/ralph/internal/text"
	"github.com/ralph-squad/ralph/internal/worktree"
	"github.com/ralph-squad/ralph/squad/provider"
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
}

// Squad runs plans in one repository. It is safe for concurrent use.
type Squad struct {
	opts Options
	repo *worktree.Repo
	db   *store.Store
}

// Open finds the repository and opens the state folder.
func Open(opts Options) (*Squad, error) {
	repo, err := worktree.Open(opts.Dir)
	if err != nil {
		return nil, err
	}
	home, err := store.ResolveHome(opts.Home)
	if err != nil {
		return nil, err
	}
	if repo.Contains(home) {
		return nil, fmt.Errorf("the state folder %s is inside the repository: set RALPH_HOME to a folder outside it", home)
	}
	db, err := store.Open(home)
	if err != nil {
		return nil, err
	}
	return &Squad{opts: opts, repo: repo, db: db}, nil
}

// Close closes the database. No call may be under way.
func (s *Squad) Close() error { return s.db.Close() }

// find returns a run of the repository by its id or by the start or end of it.
// An empty id means the latest.
func (s *Squad) find(id string) (store.Run, error) {
	if id == "" {
		run, err := s.db.LatestRun(s.repo.Common)
		if errors.Is(err, store.ErrNotFound) {
			err = errors.New("this repository has no runs yet: start one with `ralph squad run PLAN`")
		}
		return run, err
	}
	run, err := s.db.Run(id)
	if err == nil && run.Repo != s.repo.Common {
		return run, fmt.Errorf("run %s belongs to the repository %s: name that with -C", id, strings.TrimSuffix(run.Repo, "/.git"))
	} else if !errors.Is(err, store.ErrNotFound) {
		return run, err
	}
	runs, err := s.db.Runs(s.repo.Common)
	if err != nil {
		return run, err
	}
	var matches []string
	for _, candidate := range runs {
		if strings.HasPrefix(candidate.ID, id) || strings.HasSuffix(candidate.ID, id) {
			run, matches = candidate, append(matches, candidate.ID)
		}
	}
	switch len(matches) {
	case 0:
		return run, fmt.Errorf("this repository has no run %q: `ralph squad list` shows its runs", id)
	case 1:
		return run, nil
	}
	return run, fmt.Errorf("%q may mean %s: give more of the id", id, text.List(matches, 3))
}
