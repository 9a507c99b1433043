package worktree

import (
	"github.com/ralph-squad/ralph/worktree/internal/land"
	"github.com/ralph-squad/ralph/worktree/internal/merge"
)

// Merging and landing.
type (
	// Change is what a commit has changed since its base.
	Change = merge.Change
	// Merged is the result of a merge.
	Merged = merge.Merged
	// FileMerger merges the three versions of a file, and reports whether it could.
	FileMerger = merge.FileMerger
	// Landing is one move of the target branch.
	Landing = land.Landing
	// BlockedError is returned by Land when landing could disturb the user's work.
	BlockedError = land.BlockedError
)

var (
	// ErrUnmergeable is returned for commits that git refuses to merge at all.
	ErrUnmergeable = merge.ErrUnmergeable
	// ErrMoved is returned by Land when the branch is no longer where it was.
	ErrMoved = land.ErrMoved
	// ErrBlocked is what every BlockedError wraps.
	ErrBlocked = land.ErrBlocked
)

// ResolveFrom returns the tree of a merge with each file that conflicts as another tree has it.
func (r *Repo) ResolveFrom(merged Merged, resolved string) (string, error) {
	return merge.ResolveFrom(r.Repo, merged, resolved)
}

// ConflictNotes returns each note of a conflict in a commit, with its path on the first line.
func (r *Repo) ConflictNotes(commit string) ([]string, error) {
	return merge.ConflictNotes(r.Repo, commit)
}

// Unresolved returns those of a commit's changed files that show a conflict without markers.
func (r *Repo) Unresolved(commit string, changed []string) ([]string, error) {
	return merge.Unresolved(r.Repo, commit, changed)
}

// Land moves a branch forward, with its checkout, if it is still at From.
func (r *Repo) Land(l Landing) error { return land.Land(r.Repo, l) }

// RepairLanding undoes what a git that stopped during Land left in the user's checkout.
func (r *Repo) RepairLanding(l Landing) error { return land.RepairLanding(r.Repo, l) }
