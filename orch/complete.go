package orch

import (
	"context"

	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// VerifyAndComplete checks a merged tree in the clean room: set-up, the gate, the
// acceptance of its steps, and that of earlier steps which still binds. If all
// pass, one transaction completes the steps and makes the tree the run's tip,
// and the stored run is returned. No other function completes a step.
func VerifyAndComplete(
	ctx context.Context, db *store.Store, cleanRoom *check.Session, tree check.MergedTree,
) (store.Run, *work.Failure, error) {
	run := tree.Run
	failure, err := cleanRoom.Screen(ctx, run.Tip, tree.Suites...)
	if failure != nil || err != nil {
		return store.Run{}, failure, err
	}
	if err := tree.StillCurrent(); err != nil {
		return store.Run{}, nil, err
	}
	run.Red = cleanRoom.Red
	return run, nil, db.Write(func(tx *store.Tx) error {
		for _, entry := range tree.Entries {
			if err := tx.MarkCompleted(entry.Task); err != nil {
				return err
			}
			if entry.News == "" {
				continue
			}
			err := tx.AddMessage(store.Message{
				Run:     run.ID,
				Task:    entry.Task.ID,
				Attempt: entry.Task.Attempt,
				Kind:    store.KindCompleted,
				State:   store.Completed,
				Text:    entry.News,
			})
			if err != nil {
				return err
			}
		}
		return tx.SaveRun(run)
	})
}
