package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// action starts, resumes or steers a run.
type action func(context.Context, *squad.Squad) (*squad.Status, error)

// driveFlags adds the flags of every command that may come to drive a run.
func (a *app) driveFlags(cmd *cobra.Command) {
	a.jsonFlag(cmd)
	cmd.Flags().BoolVar(&a.plain, "plain", false, "print one line for each event, also on a terminal")
}

// drive shows an action's events, then its summary, and chooses the exit code.
func (a *app) drive(ctx context.Context, act action) error {
	status, err := a.follow(ctx, squad.Options{}, act)
	return a.conclude(status, err)
}

// follow runs an action and shows its events.
func (a *app) follow(ctx context.Context, opts squad.Options, act action) (*squad.Status, error) {
	// A reader that goes away, as `head` does, must not end the run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	s, err := a.openScreen(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer s.close()
	status, err := act(ctx, s.sq)
	if s.finish() && err == nil {
		status, err = s.sq.Status(status.Run)
	}
	if err == nil && opts.Dir == "" { // the demo's repository has no remote
		err = a.handOver(ctx, status)
	}
	return status, err
}

// conclude shows how an action ended.
func (a *app) conclude(status *squad.Status, err error) error {
	if status == nil {
		return err
	}
	if showErr := a.show(status); err == nil {
		err = showErr
	}
	if errors.Is(err, context.Canceled) {
		return &exit{exitInterrupted, errors.New("interrupted: go on with `ralph squad resume`")}
	} else if err != nil {
		return &exit{exitFailed, fmt.Errorf("%w\nThe run has stopped, and its work is kept: mend this, then run `ralph squad resume`", err)}
	}
	return &exit{code: exitCode(status.State)}
}

func exitCode(state squad.RunState) int {
	switch state {
	case squad.RunFinished, squad.RunRunning:
		return exitDone
	case squad.RunWaiting:
		return exitWaiting
	case squad.RunInterrupted, squad.RunCanceled:
		return exitInterrupted
	}
	return exitFailed
}

// printEvent gives an event its one line.
func (a *app) printEvent(e squad.Event) {
	line := text.Line(e.Text, 400)
	switch {
	case e.Kind == "evidence" || e.Kind == "receipt":
		return // the events on either side say as much
	case e.Kind == "warning":
		line = "warning: " + line
	case e.Step != "":
		line = "[" + text.Line(e.Step, 60) + "] " + line
	}
	fmt.Fprintln(a.narration(), e.Time.Format("15:04:05"), line)
}
