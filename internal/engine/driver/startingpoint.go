package driver

import (
	"context"

	"github.com/ralph-squad/ralph/internal/engine/regenerate"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/worktree"
)

// StartingPoint is what an attempt's worker finds in its worktree.
type StartingPoint struct {
	Commit         string
	hasEarlierWork bool
	// Conflicts holds the files in which the earlier work conflicts with the
	// base, and conflictNotes explains the conflicts that git could not mark.
	Conflicts     []string
	conflictNotes []string
}

// FindStartingPoint returns an attempt's base with the step's earlier work on
// top, conflict markers and all. A command always starts afresh.
func (e *Engine) FindStartingPoint(ctx context.Context, s sched.Step) (StartingPoint, error) {
	base := s.Attempt.Base
	earlier := s.Next.Work
	if earlier.Snapshot == "" || s.Kind() == sched.CommandStep && s.Next.Existing == nil {
		return StartingPoint{Commit: base}, nil
	}
	if _, err := e.Repo.Tree(earlier.Snapshot); err != nil {
		return StartingPoint{Commit: base}, nil // git may have dropped it, after `clean --force`
	}
	start := StartingPoint{Commit: earlier.Snapshot, hasEarlierWork: true}
	if earlier.Base != base {
		change := worktree.Change{Base: earlier.Base, Commit: earlier.Snapshot, WithHistory: s.Source != ""}
		merged, err := e.Machine.Workers().Apply(ctx, base, change)
		// A worker that is about to start can resolve the conflict itself.
		if err == nil && s.Next.Existing != nil {
			merged, err = e.settler.Settle(ctx, regenerate.Conflict{Step: s, Work: change, Onto: base, Merged: merged})
		}
		if err != nil {
			return start, err
		}
		tree, err := e.Machine.Workers().NoteConflicts(ctx, merged)
		if err != nil {
			return start, err
		}
		tree, err = e.labelMarkers(ctx, s, tree, merged.Conflicts)
		if err != nil {
			return start, err
		}
		start.Conflicts = merged.Conflicts
		start.Commit, err = e.Repo.Draft(tree, e.snapshotMessage(s), snapshotParents(s)...)
		if err != nil {
			return start, err
		}
	}
	var err error
	start.conflictNotes, err = e.Repo.ConflictNotes(start.Commit)
	return start, err
}
