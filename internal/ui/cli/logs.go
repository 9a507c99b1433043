package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

type logsOptions struct {
	// attempt is the only attempt to show, or 0 for all of them.
	attempt int
	follow  bool
	merge   bool
}

func (a *app) logsCommand() *cobra.Command {
	var opts logsOptions
	cmd := &cobra.Command{
		Use:     "logs STEP",
		Short:   "Show what a step's workers and checks printed",
		Example: "  ralph squad logs 1.2\n  ralph squad logs 1.2 --follow\n  ralph squad logs --merge",
		Args: func(cmd *cobra.Command, args []string) error {
			if opts.merge {
				return arguments(0, 0)(cmd, args)
			}
			return arguments(1, 1)(cmd, args)
		},
	}
	run := a.runFlag(cmd)
	f := cmd.Flags()
	f.IntVar(&opts.attempt, "attempt", 0, "show only attempt `N`")
	f.BoolVarP(&opts.follow, "follow", "f", false, "keep printing until the step or the run ends")
	f.BoolVar(&opts.merge, "merge", false, "show the run's own log: set-up, and checks of the base and of merged trees")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sq, err := a.openToRead()
		if err != nil {
			return err
		}
		defer sq.Close()
		if opts.merge {
			out := text.SafeWriter(a.stdout)
			defer out.Close()
			return sq.WriteMergeLog(cmd.Context(), out, *run, squad.LogOptions{Follow: opts.follow})
		}
		step, err := sq.Step(*run, args[0])
		if err != nil {
			return err
		}
		return a.printStepLogs(cmd.Context(), sq, step, opts)
	}
	return cmd
}

func (a *app) printStepLogs(ctx context.Context, sq *squad.Squad, step *squad.StepDetails, opts logsOptions) error {
	if opts.attempt < 0 || opts.attempt > step.LastAttempt {
		return fmt.Errorf("step %s has had %s", step.ID, text.Count(step.LastAttempt, "attempt"))
	}
	if opts.attempt > 0 {
		return a.printLog(ctx, sq, step, opts.attempt, opts.follow)
	}
	var err error
	if opts.follow {
		step, err = waitForFirstAttempt(ctx, sq, step)
		if err != nil {
			return err
		}
	}
	if step.LastAttempt == 0 {
		a.printf("%s\n", report.NotRun(step.StepStatus))
	}
	for attempt := 1; attempt <= step.LastAttempt; attempt++ {
		if step.LastAttempt > 1 || opts.follow {
			a.printf("== attempt %d ==\n", attempt)
		}
		if err := a.printLog(ctx, sq, step, attempt, opts.follow); err != nil {
			return err
		}
		// The step may have begun another attempt, or failed, in the meantime.
		step, err = sq.Step(step.Run, step.ID)
		if err != nil {
			return err
		}
	}
	if step.State == squad.StateFailed {
		a.printf("== failed ==\n%s\n", step.Reason)
	}
	return nil
}

func (a *app) printLog(ctx context.Context, sq *squad.Squad, step *squad.StepDetails, attempt int, follow bool) error {
	out := text.SafeWriter(a.stdout)
	defer out.Close()
	return sq.WriteLog(ctx, out, step.Run, step.ID, attempt, squad.LogOptions{Follow: follow})
}

// waitForFirstAttempt returns the step once it has begun or ended, its run has
// stopped, or ctx has ended.
func waitForFirstAttempt(ctx context.Context, sq *squad.Squad, step *squad.StepDetails) (*squad.StepDetails, error) {
	for {
		live, err := sq.Live(step.Run)
		if err != nil {
			return nil, err
		}
		step, err = sq.Step(step.Run, step.ID)
		if err != nil {
			return nil, err
		}
		if step.LastAttempt > 0 || hasEnded(step.State) || !live || ctx.Err() != nil {
			return step, nil
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func hasEnded(state squad.State) bool {
	return state == squad.StateCompleted || state == squad.StateFailed || state == squad.StateCanceled
}
