package squad

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
)

// updateGrace is how long a run that has ended waits for the cost of an update
// that is still being written.
const updateGrace = 2 * time.Second

func feedOf(task store.Task) store.Feed {
	return store.Feed{Run: task.Run, Task: task.ID, Owner: task.Attempt}
}

// acknowledge logs a step's receipt and opens its feed, within its claim.
func (w *workshop) acknowledge(tx *store.Tx, s *step) error {
	if s.notes.Ready != nil {
		return nil // it has no worker
	}
	if w.cfg.ProgressInterval > 0 {
		if err := tx.OpenFeed(feedOf(s.task)); err != nil {
			return err
		}
	}
	return tx.Log(s.message(store.KindReceipt, progress.Receipt(w.cfg.ProgressInterval).Text))
}

// report sends the updates of one worker's steps until fence is called.
func (w *workshop) report(party []*attempt, agent *agent) (fence func() error) {
	if w.cfg.ProgressInterval == 0 || party[0].notes.Ready != nil {
		return func() error { return nil }
	}
	narrator := &progress.Narrator{Calls: &w.updates}
	if agent != nil && agent.Capabilities().NoTools {
		narrator.Task, narrator.Model = w.gist(party), w.updateModel(party, agent)
	}
	cadence := progress.Cadence{Began: time.Now(), Interval: w.cfg.ProgressInterval}
	reporters := make([]*progress.Reporter, len(party))
	for i, a := range party {
		a.narrator = narrator
		reporters[i] = progress.Start(progress.Stored{DB: w.db, Feed: feedOf(a.task)}, cadence, narrator.Write)
	}
	return func() (err error) {
		for _, reporter := range reporters {
			err = errors.Join(err, reporter.Fence())
		}
		return err
	}
}

// gist says what a worker was asked to do, without the plan's context or checks.
func (w *workshop) gist(party []*attempt) string {
	if len(party) == 1 {
		return w.runner.Mask(strings.TrimSpace(party[0].step.Title + "\n" + party[0].step.Body))
	}
	var titles []string
	for _, a := range party {
		titles = append(titles, "- "+text.Line(w.runner.Mask(a.step.Title), 200))
	}
	return strings.Join(titles, "\n")
}

// updateModel returns the call that writes updates. It runs outside every
// worktree, and its cost goes to the worker's steps.
func (w *workshop) updateModel(party []*attempt, agent *agent) progress.Model {
	// Copies, since the call may outlive the attempts, and must stay out of their logs.
	payers := make([]*attempt, len(party))
	for i, a := range party {
		payers[i] = &attempt{step: a.step, task: a.task}
	}
	return func(ctx context.Context, prompt string) (string, error) {
		if w.cfg.Budget > 0 {
			if spent, err := w.db.Spent(w.id); err != nil || roundCost(spent) >= w.cfg.Budget {
				return "", err
			}
		}
		dir, err := os.MkdirTemp("", "ralph-update-")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)
		result, err := w.converse(ctx, call{name: "update " + rand.Text(), agent: agent, attempts: payers,
			site: w.runner.Scratch(dir), prompt: prompt, model: payers[0].step.Model, access: provider.NoTools})
		return w.runner.Mask(result.Output), err
	}
}
