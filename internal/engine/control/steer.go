package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/store"
)

// commandPoll is how often a sender looks whether its command has been applied.
const commandPoll = 50 * time.Millisecond

// Steer has a run apply a command. If the run has no driver, this process becomes that.
func (c *Control) Steer(ctx context.Context, run string, command store.Command) (*Result, error) {
	return c.steer(ctx, run, command, c.driveForCommand)
}

// Send is Steer that drops the command if the run has no driver.
func (c *Control) Send(ctx context.Context, run string, command store.Command) (*Result, error) {
	return c.steer(ctx, run, command, func(_ context.Context, row store.Command, _ *lock.Lock) (*Result, error) {
		return nil, c.withdraw(row, fmt.Errorf("run %s is %w", row.Run, ErrNotRunning))
	})
}

// ifStopped deals with a stored command whose run has no driver. It has the run's lock.
type ifStopped func(context.Context, store.Command, *lock.Lock) (*Result, error)

// steer stores a command for the run's driver, and waits until it has been applied.
func (c *Control) steer(ctx context.Context, run string, command store.Command, stopped ifStopped) (*Result, error) {
	row, err := c.storeCommand(run, command)
	if err != nil {
		return nil, err
	}
	for {
		// The lock comes first. Once we hold it, nobody else can close the command.
		held, lockErr := lock.Try(c.DB.LockPath(row.Run))
		row, err = c.DB.Command(row.Seq)
		if err != nil || row.Done {
			held.Release()
		}
		switch {
		case err != nil:
			return nil, err
		case row.Refusal != "":
			return nil, marked(ErrRefused, errors.New(row.Refusal))
		case row.Done:
			return &Result{Run: row.Run}, nil
		case lockErr == nil:
			defer held.Release()
			return stopped(ctx, row, held)
		case !errors.Is(lockErr, lock.ErrHeld):
			return nil, c.withdraw(row, lockErr)
		}
		select {
		case <-ctx.Done():
			return nil, c.withdraw(row, context.Cause(ctx))
		case <-time.After(commandPoll):
		}
	}
}

func (c *Control) storeCommand(run string, row store.Command) (store.Command, error) {
	switch verb, isBlank := sched.Verb(row.Verb), strings.TrimSpace(row.Text) == ""; {
	case verb == sched.AnswerQuestion && isBlank:
		return row, errors.New("the answer is empty")
	case verb == sched.Reject && isBlank:
		return row, errors.New("the note is empty: say what is wrong with the work")
	}
	found, err := c.Find(run)
	if err != nil {
		return store.Command{}, err
	}
	if err := c.refuseCommand(found, row.Verb); err != nil {
		return store.Command{}, marked(ErrRefused, err)
	}
	for _, id := range row.Tasks {
		if _, err := c.FindStep(found.ID, id); err != nil {
			return store.Command{}, err
		}
	}
	row.Run = found.ID
	err = c.DB.Write(func(tx *store.Tx) (err error) {
		row.Seq, err = tx.AddCommand(row)
		return err
	})
	return row, err
}

// driveForCommand becomes the driver of a stopped run, if the run accepts the command.
func (c *Control) driveForCommand(ctx context.Context, row store.Command, held *lock.Lock) (*Result, error) {
	verb := sched.Verb(row.Verb)
	run, err := c.DB.Run(row.Run)
	if err != nil {
		return nil, c.withdraw(row, err)
	}
	if verb != sched.Cancel {
		planLock, err := rerun.LockPlan(ctx, c.DB, run)
		if err != nil {
			return nil, c.withdraw(row, err)
		}
		defer planLock.Release()
		// The lock's last holder may have replaced the run.
		run, err = c.DB.Run(row.Run)
		if err != nil {
			return nil, c.withdraw(row, err)
		}
	}
	var onlyCommand sched.Verb
	greeting := "run " + run.ID + " goes on"
	if slices.Contains([]sched.Verb{sched.Cancel, sched.Land, sched.Take, sched.Undo}, verb) {
		onlyCommand = verb
		greeting = fmt.Sprintf("run %s is opened to %s", run.ID, verb)
	}
	d, err := c.reopen(ctx, run, config.Limits{}, held, driver.Opening{Resumed: true, OnlyCommand: onlyCommand})
	if err != nil {
		return nil, c.withdraw(row, err)
	}
	refusal, err := d.CheckCommand(row)
	if err != nil {
		return nil, d.CloseAfter(c.withdraw(row, err))
	}
	if refusal != "" {
		return nil, d.CloseAfter(c.withdraw(row, marked(ErrRefused, errors.New(refusal))))
	}
	return c.drive(ctx, d, greeting, nil)
}

// withdraw closes a command that will not be applied, and returns why.
func (c *Control) withdraw(row store.Command, why error) error {
	return errors.Join(why, c.DB.Write(func(tx *store.Tx) error { return tx.FinishCommand(row.Seq, why.Error()) }))
}
