package driver

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file keeps a long worker visibly alive: a receipt at once, then updates.

func (e *Engine) feedOf(s sched.Step) store.Feed {
	return store.Feed{Run: e.ID, Task: s.ID, Owner: s.Attempt.Number}
}

// acknowledge logs the receipt of a new attempt, and opens its feed for updates.
func (d *Driver) acknowledge(tx *store.Tx, s sched.Step) error {
	if s.Next.Existing != nil {
		return nil // it has no worker
	}
	if d.Config.ProgressInterval > 0 {
		if err := d.feedOf(s).Open(tx); err != nil {
			return err
		}
	}
	return tx.AddMessage(d.message(&s, store.KindReceipt, progress.Receipt(d.Config.ProgressInterval).Text))
}

// workerUpdates sends the updates of one worker's steps.
type workerUpdates struct {
	narrator  *progress.Narrator
	reporters []*progress.Reporter
}

func (e *Engine) startUpdates(agent string, steps []sched.Step) *workerUpdates {
	u := &workerUpdates{narrator: &progress.Narrator{Calls: &e.updateCalls}}
	if e.Config.ProgressInterval == 0 {
		return u
	}
	if agent != "" && e.Agents.providers[agent].Capabilities().NoTools {
		u.narrator.Task = e.gist(steps)
		u.narrator.Model = e.updateModel(agent, steps)
	}
	cadence := progress.Cadence{Began: time.Now(), Interval: e.Config.ProgressInterval}
	for _, s := range steps {
		outbox := progress.Stored{DB: e.DB, Feed: e.feedOf(s)}
		u.reporters = append(u.reporters, progress.Start(outbox, cadence, u.narrator.Write))
	}
	return u
}

func (u *workerUpdates) sawTool(tool string) { u.narrator.Saw(tool) }

// stop ends the updates for good. A second call does nothing.
func (u *workerUpdates) stop() error {
	var errs []error
	for _, reporter := range u.reporters {
		errs = append(errs, reporter.Fence())
	}
	u.reporters = nil
	return errors.Join(errs...)
}

// gist says what a worker was asked to do, without the plan's context or checks.
func (e *Engine) gist(steps []sched.Step) string {
	if len(steps) == 1 {
		return e.Machine.Mask(strings.TrimSpace(steps[0].Title + "\n" + steps[0].Body))
	}
	var titles []string
	for _, s := range steps {
		titles = append(titles, "- "+text.Line(e.Machine.Mask(s.Title), 200))
	}
	return strings.Join(titles, "\n")
}

// updateModel returns the call that writes updates. Its cost goes to the worker's steps.
func (e *Engine) updateModel(agent string, steps []sched.Step) progress.Model {
	return func(ctx context.Context, prompt string) (string, error) {
		if e.Config.Budget > 0 {
			spent, err := e.DB.TotalCost(e.ID)
			if err != nil || store.RoundCost(spent) >= e.Config.Budget {
				return "", err
			}
		}
		question := work.Consult{Agent: work.Agent{Provider: agent, Model: steps[0].Model}, Prompt: prompt}
		reply, err := e.Consult(ctx, question, e.NewMeter("update "+rand.Text(), agent, steps))
		if err == nil && (reply.Error != "" || reply.Refusal != nil || reply.Interrupted) {
			err = errors.New("the agent wrote no update")
		}
		return reply.Output, err
	}
}
