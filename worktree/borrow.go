package worktree

import "context"

// Git takes merge drivers and attributes from the checkout that it runs in. So
// each method here borrows a worktree of the pool, but runs no set-up in it.

// Merge merges two commits, without a checkout of the result.
func (p *Pool) Merge(ctx context.Context, ours, theirs string) (Merged, error) {
	return borrow(ctx, p, ours, func(s *Slot) (Merged, error) { return s.merge(ctx, ours, theirs) })
}

// Change is what Commit has changed since Base.
type Change struct {
	Base   string
	Commit string
	// WithHistory is set if Commit has parents that are to be merged too. Base
	// may then be empty.
	WithHistory bool
}

// Apply puts a change on top of a commit, whether or not the change's Base is in
// that commit's history.
func (p *Pool) Apply(ctx context.Context, onto string, change Change) (Merged, error) {
	if change.WithHistory && change.Base == "" {
		return p.Merge(ctx, onto, change.Commit)
	}
	if change.WithHistory {
		// If onto was rewritten, merging the old base would bring back what was taken out.
		baseIsKept, err := p.repo.IsAncestor(change.Base, onto)
		if err != nil {
			return Merged{}, err
		}
		if baseIsKept {
			return p.Merge(ctx, onto, change.Commit)
		}
	}
	if tree, err := p.repo.directMerge(change.Base, onto, change.Commit); err == nil {
		return Merged{Tree: tree}, nil
	}
	return borrow(ctx, p, onto, func(s *Slot) (Merged, error) {
		return s.pick(ctx, onto, change.Base, change.Commit)
	})
}

// NoteConflicts returns the tree of a merge, with a note for each conflict that
// git could not mark.
func (p *Pool) NoteConflicts(ctx context.Context, m Merged) (string, error) {
	if len(m.Conflicts) == 0 {
		return m.Tree, nil
	}
	return borrow(ctx, p, m.ours, func(s *Slot) (string, error) { return s.noteConflicts(ctx, m) })
}

// MarkerSize returns how long git makes the conflict markers in a file of a commit.
func (p *Pool) MarkerSize(ctx context.Context, commit, path string) (int, error) {
	return borrow(ctx, p, commit, func(s *Slot) (int, error) {
		if err := s.ensureAttributes(ctx, commit); err != nil {
			return 0, err
		}
		return s.markerSize(ctx, path)
	})
}

func borrow[T any](ctx context.Context, p *Pool, commit string, use func(*Slot) (T, error)) (T, error) {
	s, err := p.Acquire(ctx, commit, 0)
	if err != nil {
		var zero T
		return zero, err
	}
	defer s.Release()
	return use(s)
}
