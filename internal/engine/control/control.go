// Package control carries out what people ask of runs: it starts and resumes them,
// and passes commands to their drivers. Whoever finds a run's lock free becomes its driver.
package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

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

// Find returns a run as a user names it. No name means the latest of this worktree.
func (c *Control) Find(run string) (row store.Run, err error) {
	if run == "" {
		row, err = c.DB.LatestRun(c.Repo.Common, c.worktree())
	} else {
		row, err = c.DB.FindRun(c.Repo.Common, run)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = marked(ErrNoRun, c.mentionRefusal(run, err))
	}
	return row, err
}

// worktree names the user's worktree that we are in. It is empty in one that Ralph has made,
// such as that of a taken step, and in a bare repository: those see every worktree's runs.
func (c *Control) worktree() string {
	if c.Repo.Top == "" || c.Repo.IsBelow(c.DB.Home()) {
		return ""
	}
	return c.Repo.Worktree()
}

// RefusedRuns returns this worktree's runs that have not begun, newest first.
func (c *Control) RefusedRuns() ([]store.Run, error) {
	runs, err := c.DB.StartingRuns(c.Repo.Common)
	here := c.worktree()
	return slices.DeleteFunc(runs, func(run store.Run) bool { return !run.IsOf(here) }), err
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
	refused, err := c.RefusedRuns()
	if err != nil || len(refused) == 0 {
		return notFound
	}
	return fmt.Errorf("%w\nRun %s was refused before any work started: see `ralph squad logs --merge`",
		notFound, refused[0].ID)
}
