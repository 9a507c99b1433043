// Package control carries out what people ask of runs: it starts and resumes them,
// and passes commands to their drivers. Whoever finds a run's lock free becomes its driver.
package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/store"
)

// Control acts on the runs of one repository.
type Control struct{ *driver.Host }

// Result names the run that a call has acted on, and adds what its stored state does not say.
type Result struct {
	Run string
	// UpToDate is set if that run had done all of the plan. Reverted then holds the
	// steps whose work has been reverted since.
	UpToDate bool
	Reverted []string
	// Added holds the steps that were given to a live run, and Edited those of its own that were changed.
	Added    []string
	Edited   []string
	Warnings []string
}

// drive drives a run to its end, with a new driver each time that its checks change.
func (c *Control) drive(ctx context.Context, d *driver.Driver, greeting string, warnings []string) (*Result, error) {
	result := &Result{Run: d.ID}
	err := d.Drive(ctx, greeting, warnings)
	if !errors.Is(err, driver.ErrChecksChanged) {
		return result, err
	}
	held := d.Lock()
	defer held.Release()
	run, err := c.DB.Run(d.ID)
	if err == nil {
		d, err = c.reopen(ctx, run, config.Limits{}, held, d.Reopening())
	}
	if err != nil {
		return result, err
	}
	return c.drive(ctx, d, "run "+run.ID+" goes on", nil)
}

// Find returns a run as a user names it.
func (c *Control) Find(run string) (store.Run, error) {
	row, err := c.DB.FindRun(c.Repo.Common, run)
	if errors.Is(err, store.ErrNotFound) {
		err = marked(ErrNoRun, c.mentionRefusal(run, err))
	}
	return row, err
}

// FindStep returns a step of the run with exactly this id.
func (c *Control) FindStep(run, step string) (store.Task, error) {
	task, err := c.DB.FindTask(run, step)
	if errors.Is(err, store.ErrNotFound) {
		err = marked(ErrNoStep, err)
	}
	return task, err
}

// mentionRefusal adds to the error for a missing latest run that one was refused.
func (c *Control) mentionRefusal(name string, notFound error) error {
	if name != "" {
		return notFound
	}
	refused, err := c.DB.StartingRuns(c.Repo.Common)
	if err != nil || len(refused) == 0 {
		return notFound
	}
	return fmt.Errorf("%w\nRun %s was refused before any work started: see `ralph squad logs --merge`",
		notFound, refused[0].ID)
}
