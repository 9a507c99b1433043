package mergequeue

import (
	"context"
	"errors"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/store"
)

// takeTurn waits until no other run is merging for the same target. Without turns,
// a run with quick checks would move the target under every check of a slow one.
// A run that lands nothing needs no turn, and gets a nil lock.
func (m *merge) takeTurn(ctx context.Context) (*lock.Lock, error) {
	if m.request.NoLand {
		return nil, nil
	}
	// A run holds this lock while it waits, so that the one whose turn it is cannot go twice in a row.
	next, err := lock.Wait(ctx, m.DB.NamedLock("next-merge", m.run.Repo, m.run.Target))
	if err != nil {
		return nil, err
	}
	defer next.Release()

	path := m.DB.NamedLock("merge", m.run.Repo, m.run.Target)
	turn, err := lock.Try(path)
	if !errors.Is(err, lock.ErrHeld) {
		return turn, err
	}
	if err := m.log(store.KindMerge, "waiting for its turn: another run is merging for %s", m.run.Target); err != nil {
		return nil, err
	}
	return lock.Wait(ctx, path)
}
