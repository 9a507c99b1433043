package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/ui/live"
	"github.com/ralph-squad/ralph/squad"
)

func (a *app) watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [RUN]",
		Short: "Follow a run as it goes",
		Long: `Follow a run from any terminal, and steer it with keys. Leaving does not stop a
run that another process drives.

When piped, or with --plain, it prints one line for each event, from the run's
start until it stops. With --json, each line is a JSON object. The exit code is
that of the run, or 0 if you leave while it is running.`,
		Example:           "  ralph squad watch\n  ralph squad watch --json | jq -r .text",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.watch(cmd.Context(), firstArgument(args))
		},
	}
	a.driveFlags(cmd)
	cmd.Flags().Lookup("json").Usage = "print each event as one line of JSON"
	return cmd
}

func (a *app) watch(ctx context.Context, run string) error {
	s, err := a.openScreen(ctx, squad.Options{})
	if err != nil {
		return err
	}
	defer s.close()
	status, err := s.sq.Status(run)
	if err != nil {
		return err
	}
	if s.keyboard == nil {
		err = a.printEvents(ctx, s.sq, status.Run)
	} else {
		s.openView(live.View{Run: status.Run})
		<-s.viewClosed
	}
	steered := s.finish()
	if err == nil {
		status, err = s.sq.Status(status.Run)
	}
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil && !steered:
		return exitWith(exitInterrupted, nil)
	case a.json:
		return exitWith(exitCodeOfRun(status.State), nil)
	case steered:
		err = a.openPullRequestIfDue(ctx, s.sq, status)
	}
	return a.conclude(s.sq, status, err)
}

// printEvents prints all of a run's events, until the run stops or ctx ends.
func (a *app) printEvents(ctx context.Context, sq *squad.Squad, run string) error {
	for event, err := range sq.Watch(ctx, run, 0) {
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		if !a.json {
			a.printEvent(event)
			continue
		}
		a.wroteJSON = true
		if err := encodeJSON(a.stdout, event, ""); err != nil {
			return err
		}
	}
	return nil
}
