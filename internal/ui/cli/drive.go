package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// action starts, resumes or steers a run.
type action func(context.Context, *squad.Squad) (*squad.Status, error)

// driveFlags adds the flags of every command that may drive a run.
func (a *app) driveFlags(cmd *cobra.Command) {
	a.jsonFlag(cmd)
	cmd.Flags().BoolVar(&a.plain, "plain", false, "print one line for each event instead of the live view")
}

// drive runs an action in the current folder's repository. It shows the events,
// then the summary, and chooses the exit code.
func (a *app) drive(ctx context.Context, act action) error {
	s, err := a.openScreen(ctx, squad.Options{})
	if err != nil {
		return err
	}
	defer s.close()
	status, err := s.run(act)
	return a.conclude(s.sq, status, err)
}

// run runs an action with its events on the screen. It then restores the
// terminal, and opens the run's pull request if one is due.
func (s *screen) run(act action) (*squad.Status, error) {
	ignoreBrokenPipe()
	status, err := act(s.ctx, s.sq)
	steered := s.finish()
	if err != nil {
		return status, err
	}
	if steered {
		// The user's commands may have driven the run further since act returned.
		status, err = s.sq.Status(status.Run)
		if err != nil {
			return nil, err
		}
	}
	return status, s.app.openPullRequestIfDue(s.ctx, s.sq, status)
}

// ignoreBrokenPipe keeps the program alive when the reader of its output goes
// away, as `head` does. Child processes would inherit a signal.Ignore.
func ignoreBrokenPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// conclude shows the status and the error that an action returned, and chooses
// the exit code.
func (a *app) conclude(sq *squad.Squad, status *squad.Status, err error) error {
	if status == nil {
		return err
	}
	if errors.Is(err, squad.ErrRedBase) {
		// Its summary would only say the same of each step.
		const advice = "The run's work is kept: once %s is mended, `ralph squad resume` goes on with it"
		return fmt.Errorf("%w\n"+advice, err, status.Target)
	}
	showErr := a.show(sq, status)
	if err == nil {
		err = showErr
	}
	if errors.Is(err, context.Canceled) {
		return exitWith(exitInterrupted, errors.New("interrupted: go on with `ralph squad resume`"))
	}
	if err != nil {
		const advice = "The run has stopped, and its work is kept: mend this, then run `ralph squad resume`"
		code := exitFailed
		if waitsForOutside(err) {
			code = exitWaiting
		}
		return exitWith(code, fmt.Errorf("%w\n%s", err, advice))
	}
	return exitWith(exitCodeOfRun(status.State), nil)
}

// printEvent prints an event as one line.
func (a *app) printEvent(e squad.Event) {
	line := text.Line(e.Text, 400)
	switch {
	case e.Kind == squad.KindEvidence || e.Kind == squad.KindReceipt:
		return // these would only repeat the events around them
	case e.Kind == squad.KindWarning && slices.Contains(a.planWarnings, e.Text):
		return
	case e.Kind == squad.KindWarning:
		line = "warning: " + line
	case e.Step != "":
		line = "[" + text.Line(e.Step, 60) + "] " + line
	}
	fmt.Fprintln(a.progressOutput(), e.Time.Format("15:04:05"), line)
}
