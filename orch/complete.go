package orch

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// MergedTree is a commit that holds several steps, which it would complete.
type MergedTree struct {
	// Run is the run as it is to be stored if its Tip passes.
	Run store.Run
	// Suites holds the gate, and every acceptance that binds.
	Suites  []work.Suite
	Entries []Entry
}

// Entry is one step of a MergedTree.
type Entry struct {
	// Task is the task as it is to be stored, with its Commit, Outcome and Verified.
	Task store.Task
	// News is logged when the step is completed. Empty logs nothing.
	News string
}

// VerifyAndComplete checks a merged tree in the clean room: set-up, the gate, the
// acceptance of its steps, and that of earlier steps which still binds. If all
// pass, one transaction completes the steps and makes the tree the run's tip,
// and the stored run is returned. No other function completes a step.
func VerifyAndComplete(
	ctx context.Context, db *store.Store, inquiry *evidence.Inquiry, tree MergedTree,
) (store.Run, *work.Failure, error) {
	run := tree.Run
	if len(tree.Suites) > 0 {
		verdict, err := inquiry.Run(ctx, inquiry.InCleanRoom(run.Tip, evidence.Once, tree.Suites...))
		if verdict.Failure != nil || err != nil {
			return store.Run{}, verdict.Failure, err
		}
		if slices.ContainsFunc(tree.Suites, func(suite work.Suite) bool { return suite.IsGate }) {
			run.Red = verdict.Red
		}
	}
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
