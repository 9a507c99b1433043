package worktree

import (
	"github.com/ralph-squad/ralph/worktree/internal/pool"
	"github.com/ralph-squad/ralph/worktree/internal/snapshot"
)

// What workers and people leave.
type (
	// Assignment says where the work in a slot is to be saved.
	Assignment = snapshot.Assignment
	// Snapshot is all that a worker left in a slot, as one commit.
	Snapshot = snapshot.Snapshot
	// Provided describes what a person's worktree was given.
	Provided = snapshot.Provided
)

const (
	// LeftOutSuffix ends the name of the branch that holds a worker's ignored files.
	LeftOutSuffix = snapshot.LeftOutSuffix
	// CommitsSuffix ends the name of the branch that holds a worker's own commits.
	CommitsSuffix = snapshot.CommitsSuffix
	// SavedPrefix starts the name of each branch that holds a person's changes to an idle slot.
	SavedPrefix = pool.SavedPrefix
)

// FaultOf returns the Fault of the Snapshot that made a commit.
func (r *Repo) FaultOf(commit string) (string, error) { return snapshot.FaultOf(r.Repo, commit) }

// DroppedLinks returns the links that a Snapshot left out, because they lead out of the repository.
func (r *Repo) DroppedLinks(commit string) ([]string, error) {
	return snapshot.DroppedLinks(r.Repo, commit)
}

// LeftOutSources returns the files on a branch of ignored files that look like source.
func (r *Repo) LeftOutSources(commit string) ([]string, error) {
	return snapshot.LeftOutSources(r.Repo, commit)
}

// CommitWorktree returns a commit of all that a person's worktree holds, committed or not.
func (r *Repo) CommitWorktree(dir, message string, given Provided) (string, error) {
	return snapshot.CommitWorktree(r.Repo, dir, message, given)
}
