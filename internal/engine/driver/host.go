// Package driver drives one run. Its loop gives events to package sched, stores the
// changes that come back, and starts the jobs that they call for.
package driver

import (
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Host is the repository and the state folder in which runs are driven.
type Host struct {
	Repo *worktree.Repo
	DB   *store.Store
	// Providers holds the agents that are written in Go, by name.
	Providers map[string]provider.Provider
	// Reread may be nil.
	Reread config.Reread
	// Announce tells the caller of what happens before a run is stored.
	Announce func(run, text string)
	// Relay passes a run's new events to the caller until stop is called.
	Relay func(run string) (stop func(), err error)
}
