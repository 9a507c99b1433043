package squad

import (
	"context"

	"github.com/ralph-squad/ralph/internal/engine/regenerate"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/worktree"
)

// startingPoint is what an attempt's worker finds in its worktree.
type startingPoint struct {
	commit         string
	hasEarlierWork bool
	// conflicts holds the files in which the earlier work conflicts with the
	// base, and conflictNotes explains the conflicts that git could not mark.
	conflicts     []string
	conflictNotes []string
}

// findStartingPoint returns an attempt's base with the step's earlier work on
// top, conflict markers and all. A command always starts afresh.
func (e *engine) findStartingPoint(ctx context.Context, s sched.Step) (startingPoint, error) {
	base := s.Attempt.Base
	earlier := s.Next.Work
	if earlier.Snapshot == "" || s.Run != "" && s.Next.Existing == nil {
		return startingPoint{commit: base}, nil
	}
	if _, err := e.repo.Tree(earlier.Snapshot); err != nil {
		return startingPoint{commit: base}, nil // git may have dropped it, after `clean --force`
	}
	start := startingPoint{commit: earlier.Snapshot, hasEarlierWork: true}
	if earlier.Base != base {
		change := worktree.Change{Base: earlier.Base, Commit: earlier.Snapshot, WithHistory: s.Source != ""}
		merged, err := e.machine.Workers().Apply(ctx, base, change)
		// A worker that is about to start can resolve the conflict itself.
		if err == nil && s.Next.Existing != nil {
			merged, err = e.settler.Settle(ctx, regenerate.Conflict{Step: s, Work: change, Onto: base, Merged: merged})
		}
		if err != nil {
			return start, err
		}
		tree, err := e.machine.Workers().NoteConflicts(ctx, merged)
		if err != nil {
			return start, err
		}
		tree, err = e.labelMarkers(ctx, s, tree, merged.Conflicts)
		if err != nil {
			return start, err
		}
		start.conflicts = merged.Conflicts
		start.commit, err = e.repo.Draft(tree, e.snapshotMessage(s), snapshotParents(s)...)
		if err != nil {
			return start, err
		}
	}
	var err error
	start.conflictNotes, err = e.repo.ConflictNotes(start.commit)
	return start, err
}
