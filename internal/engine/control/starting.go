package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/store"
)

// This file has the part of a run before it begins, while its base is checked.
// It is stored as starting then, so that it can be watched. Only FindRun and
// ListedRuns return such a run, so none is resumed or taken for an earlier run.

var errCanceledAtStart = errors.New("canceled while the base was checked")

// checkBase stores the run as starting, and has its base checked.
func (c *Control) checkBase(ctx context.Context, e *driver.Engine, next *newRun) error {
	row := next.row
	row.State = store.RunStarting
	err := c.DB.Write(func(tx *store.Tx) error {
		// A caller that chooses ids may try one again after a refusal or a crash.
		if next.job.ID != "" {
			if err := tx.DeleteRuns([]string{row.ID}); err != nil {
				return err
			}
		}
		return next.create(tx, row)
	})
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go c.stopOnCancel(ctx, row.ID, stop)
	err = c.preflight(ctx, e, next)
	if err == nil {
		err = next.warnOfKnownFailures(e)
	}
	if err == nil || errors.Is(context.Cause(ctx), errCanceledAtStart) {
		return nil // the driver applies a cancel before anything else
	}
	if ctx.Err() != nil {
		return errors.Join(err, c.storeRefusal(row, InterruptedAtStart))
	}
	return errors.Join(err, c.storeRefusal(row, err.Error()))
}

// InterruptedAtStart is the reason of a run that never began, and was not refused.
const InterruptedAtStart = "it was interrupted while its base was checked"

// stopOnCancel calls stop once someone has asked to cancel the whole run.
func (c *Control) stopOnCancel(ctx context.Context, run string, stop context.CancelCauseFunc) {
	cancelsRun := func(c store.Command) bool { return c.Verb == store.VerbCancel && len(c.Tasks) == 0 }
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(commandPoll):
		}
		commands, _ := c.DB.PendingCommands(run) // the driver reports a store that fails
		if slices.ContainsFunc(commands, cancelsRun) {
			stop(errCanceledAtStart)
		}
	}
}

// storeRefusal ends a starting run, and refuses the commands that wait for it.
func (c *Control) storeRefusal(row store.Run, why string) error {
	row.WhyNotLanded = why
	row.Ended = time.Now()
	commands, err := c.DB.PendingCommands(row.ID)
	if err != nil {
		return err
	}
	return c.DB.Write(func(tx *store.Tx) error {
		errs := []error{tx.SaveRun(row)}
		for _, command := range commands {
			errs = append(errs, tx.FinishCommand(command.Seq, neverBegan(row.ID).Error()))
		}
		return errors.Join(errs...)
	})
}

func neverBegan(run string) error {
	return fmt.Errorf("run %s was refused before any work started: run the plan again", run)
}

// refuseIfOver returns an error for a run that nothing can make go on.
func (c *Control) refuseIfOver(run store.Run) error {
	switch {
	case run.Pruned:
		return fmt.Errorf("run %s cannot go on, as `clean --older-than` has removed its records: "+
			"run the plan again", run.ID)
	case run.State == store.RunStarting && !c.DB.Live(run.ID):
		return neverBegan(run.ID)
	}
	return nil
}

// refuseCommand is refuseIfOver for a command. Only those that make sense before
// any work has started wait for a run to begin.
func (c *Control) refuseCommand(run store.Run, verb store.Verb) error {
	if err := c.refuseIfOver(run); err != nil {
		return err
	}
	if run.State == store.RunStarting && verb != store.VerbCancel && verb != store.VerbApprove {
		return fmt.Errorf("run %s is %w, and is checking its base: follow it with `ralph squad watch`, "+
			"or name an earlier run", run.ID, ErrRunning)
	}
	return nil
}

// announceStart reports news of a starting run, also to those who watch it from elsewhere.
func (c *Control) announceStart(run, text string) {
	c.Announce(run, text)
	message := store.Message{Run: run, Kind: store.KindRun, Text: text}
	// Storing the run reports a store that fails.
	_ = c.DB.Write(func(tx *store.Tx) error { return tx.AddMessage(message) })
}
