package check

import (
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// This file holds what package orch is asked to judge. The types are here so
// that they are no part of its exported API.

// Snapshot is one attempt's work, and the rules that it must keep.
type Snapshot struct {
	Step sched.Step
	// Markers holds the added lines that look like conflict markers.
	Markers []worktree.Marker
	Gate    []string
	Protect []string
	// MayChangeConfig is set for a person's branch that is only reported on.
	MayChangeConfig bool

	// Repo and Pool answer the questions that git can, with no command run.
	Repo *worktree.Repo
	Pool *worktree.Pool
}

// MergedTree is a commit that holds several steps, which it would complete.
type MergedTree struct {
	// Run is the run as it is to be stored if its Tip passes.
	Run store.Run
	// Suites holds the gate, and every acceptance that binds.
	Suites  []work.Suite
	Entries []Entry
	// StillCurrent is called once the checks have passed. Its error completes nothing.
	StillCurrent func() error
}

// Entry is one step of a MergedTree.
type Entry struct {
	// Task is the task as it is to be stored, with its Commit, Outcome and Verified.
	Task store.Task
	// News is logged when the step is completed. Empty logs nothing.
	News string
}
