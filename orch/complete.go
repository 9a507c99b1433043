package orch

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/store"
)

// VerifyAndComplete checks the tree at the batch's tip against the gate, the
// acceptance of the batch's steps, and that of earlier steps which still binds.
// If all pass, one transaction completes the steps and makes the tree the run's
// tip, and the stored run is returned. No other function writes Completed.
func VerifyAndComplete(ctx context.Context, db *store.Store, s *check.Session, b check.Batch) (store.Run, *check.Failure, error) {
	suites := []check.Suite{b.Gate}
	for _, entry := range b.Entries {
		suites = append(suites, entry.Acceptance)
	}
	s.Red = nil
	failure, err := s.Try(ctx, b.Run.Tip, slices.Concat(suites, b.Binding)...)
	if failure == nil && err == nil && b.HasSetup && !slices.ContainsFunc(suites, func(s check.Suite) bool { return len(s.Commands) > 0 }) {
		failure, err = s.SetUp(ctx, b.Run.Tip)
	}
	if failure != nil || err != nil {
		return store.Run{}, failure, err
	}
	if err := b.Stale(); err != nil {
		return store.Run{}, nil, err
	}
	b.Run.Red = s.Red
	return b.Run, nil, db.Write(func(tx *store.Tx) error {
		for _, entry := range b.Entries {
			if err := tx.MarkCompleted(entry.Task); err != nil {
				return err
			}
			if entry.Note == "" {
				continue
			}
			if err := tx.Log(store.Message{Run: b.Run.ID, Task: entry.Task.ID, Attempt: entry.Task.Attempt,
				Kind: store.KindCompleted, State: store.Completed, Text: entry.Note}); err != nil {
				return err
			}
		}
		return tx.SaveRun(b.Run)
	})
}
