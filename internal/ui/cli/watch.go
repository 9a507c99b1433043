package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/squad"
)

func (a *app) watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [RUN]",
		Short: "Follow a run as it goes",
		Long: `Follow a run from any terminal, and steer it with keys. Leaving does not stop a
run that another process drives.

Piped or with --plain it prints one line for each event, and with --json one JSON
object on each line, from the run's start until it stops. The exit code is the
run's, or 0 if you leave while it runs.`,
		Example:           "  ralph squad watch\n  ralph squad watch --json | jq -r .text",
		Args:              arguments(0, 1),
		ValidArgsFunction: completeRuns,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.watch(cmd.Context(), optional(args)) },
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
	if s.keys == nil {
		err = a.stream(ctx, s.sq, status.Run)
	} else {
		s.open(status.Run, false)
		<-s.left
	}
	steered := s.finish()
	if err == nil {
		status, err = s.sq.Status(status.Run)
	}
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil && !steered:
		return &exit{code: exitInterrupted}
	case a.json:
		return &exit{code: exitCode(status.State)}
	case steered:
		err = a.handOver(ctx, status)
	}
	return a.conclude(status, err)
}

// stream prints a run's events until it stops.
func (a *app) stream(ctx context.Context, sq *squad.Squad, run string) error {
	r, err := openRecords(run)
	if err != nil {
		return err
	}
	defer r.close()
	for seen := int64(0); ctx.Err() == nil; time.Sleep(logPoll) {
		// Asked first, so that no event can follow the last look.
		more := r.db.Live(run)
		events, err := sq.Events(run, seen)
		for i := 0; i < len(events) && err == nil; i++ {
			if seen = events[i].Seq; a.json {
				a.answered, err = true, encodeJSON(a.stdout, events[i], "")
			} else {
				a.printEvent(events[i])
			}
		}
		if !more || err != nil {
			return err
		}
	}
	return nil
}
