package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/squad"
)

// resumesHelp ends the help of each command that may resume a run.
const resumesHelp = `

If the run is still going, the command is passed to it. If it has stopped, the
command resumes it in your terminal.`

func (a *app) resumeCommand() *cobra.Command {
	var limits squad.Limits
	var budget float64
	cmd := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Continue a run that was interrupted, has crashed or is waiting",
		Long: `Continue a run with the plan and settings that it began with. Work that a
worker has finished is not done again, and nothing lands twice.`,
		Example:           "  ralph squad resume\n  ralph squad resume --budget 50",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("budget") {
				limits.Budget = &budget
			}
			return a.drive(cmd.Context(), func(ctx context.Context, sq *squad.Squad) (*squad.Status, error) {
				a.warnOfEdits(sq, firstArgument(args))
				return sq.Resume(ctx, firstArgument(args), limits)
			})
		},
	}
	cmd.Flags().Float64Var(&budget, "budget", 0, "set the whole run's budget to `USD` dollars; 0 means no limit")
	cmd.Flags().IntVarP(&limits.Jobs, "jobs", "j", 0, "run `N` workers at once")
	cmd.Flags().IntVar(&limits.CheckJobs, "check-jobs", 0, "run `N` checks at once")
	addTimeLimitFlags(cmd, &limits)
	a.driveFlags(cmd)
	return cmd
}

// stepsAction steers the steps that a command's arguments name.
type stepsAction func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error)

// stepsCommand gives cmd the flags and the body of a command that steers steps.
func (a *app) stepsCommand(cmd *cobra.Command, act stepsAction) *cobra.Command {
	run := a.runFlag(cmd)
	a.driveFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.steer(cmd, func(ctx context.Context, sq *squad.Squad) (*squad.Status, error) {
			return act(ctx, sq, *run, args)
		})
	}
	return cmd
}

// steer is like drive, for an action that may only pass a command to a live run.
func (a *app) steer(cmd *cobra.Command, act action) error {
	s, err := a.openScreen(cmd.Context(), squad.Options{})
	if err != nil {
		return err
	}
	defer s.close()
	status, err := s.run(act)
	if err != nil {
		return a.conclude(s.sq, status, err)
	}
	switch {
	case status.State == squad.RunRunning && !a.json:
		fmt.Fprintf(a.stdout, "Run %s has taken that in. Follow it with `ralph squad watch`.\n", status.Run)
		return nil
	case cmd.Name() == "undo":
		return exitWith(exitCodeOfUndo(status), a.show(s.sq, status))
	case cmd.Name() == "cancel":
		// The command has succeeded, whatever state that leaves the run in.
		return a.show(s.sq, status)
	case status.State == squad.RunCanceled && status.Reason == "":
		// So has one that landed the completed work of a canceled run.
		return a.show(s.sq, status)
	case status.State == squad.RunCanceled:
		// Something keeps that work from landing.
		return exitWith(exitWaiting, a.show(s.sq, status))
	}
	return a.conclude(s.sq, status, nil)
}

func (a *app) retryCommand() *cobra.Command {
	var options squad.RetryOptions
	var limits squad.Limits
	var chosen retryChoice
	cmd := a.stepsCommand(&cobra.Command{
		Use:   "retry STEP...",
		Short: "Try failed steps again",
		Long: `Try failed or canceled steps again, with a full set of attempts. The steps that
were skipped because of them get to run too. An agent goes on from its earlier
work.

Commits that you have added to a step's branch are checked before any agent is
called. So is the target, in case you have fixed the problem there.` + globsHelp + resumesHelp,
		Example: "  ralph squad retry 1.2 1.3\n  ralph squad retry --failed --hint 'The parser is in lex.go.'",
		Args:    stepsUnless(func() bool { return chosen != retryChoice{} }),
	}, func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error) {
		status, err := sq.Status(run)
		if err != nil {
			return nil, err
		}
		run = status.Run
		steps, err := a.stepsToRetry(status, args, chosen, options)
		if err != nil {
			return nil, err
		}
		a.warnOfEdits(sq, run)
		if limits != (squad.Limits{}) {
			if err := sq.SetLimits(run, limits); err != nil {
				return nil, err
			}
		}
		return sq.RetryWith(ctx, run, options, steps...)
	})
	cmd.Flags().BoolVar(&chosen.failed, "failed", false, "retry every step that has failed")
	cmd.Flags().StringVar(&chosen.like, "like", "", "retry every step that has failed for the same cause as `STEP`")
	addTimeLimitFlags(cmd, &limits)
	cmd.Flags().StringVar(&options.Hint, "hint", "", "tell the agent `TEXT`")
	cmd.Flags().BoolVar(&options.Fresh, "fresh", false, "start without the earlier work")
	cmd.Flags().StringVar(&options.Provider, "provider", "", "give the steps to the agent `NAME`")
	return cmd
}

func (a *app) answerCommand() *cobra.Command {
	return a.stepsCommand(&cobra.Command{
		Use:   "answer STEP TEXT",
		Short: "Answer a step's question",
		Long: `Answer the question that a step's worker asked. The worker is started again
with the answer.` + resumesHelp,
		Example: "  ralph squad answer 1.2 'Keep the old name as an alias.'",
		Args:    arguments(2, unlimited),
	}, func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error) {
		return sq.Answer(ctx, run, args[0], strings.Join(args[1:], " "))
	})
}

// stepsUnless asks for at least one step, unless a flag has chosen some.
func stepsUnless(areChosen func() bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if areChosen() {
			return nil
		}
		return arguments(1, unlimited)(cmd, args)
	}
}

func (a *app) approveCommand() *cobra.Command {
	var all bool
	cmd := a.stepsCommand(&cobra.Command{
		Use:   "approve STEP...",
		Short: "Let held work merge, or a step marked [approval] start",
		Long: `Let the held work of steps merge. Or let steps that are marked [approval] start,
now or when their turn comes.` + globsHelp + resumesHelp,
		Example: "  ralph squad approve 2.2\n  ralph squad approve --all",
		Args:    stepsUnless(func() bool { return all }),
	}, func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error) {
		status, err := sq.Status(run)
		if err != nil {
			return nil, err
		}
		command, err := a.approval(status, args, all)
		if err != nil {
			return nil, err
		}
		return sq.Do(ctx, status.Run, command)
	})
	cmd.Flags().BoolVar(&all, "all", false, "approve every step that waits for it now")
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	return a.stepsCommand(&cobra.Command{
		Use:   "cancel [STEP...]",
		Short: "Cancel steps, or the whole run",
		Long: `Cancel steps, and the steps that depend on them. With no STEP, cancel the whole
run. Workers are stopped, and their work is saved on their branches.` + globsHelp,
		Example: "  ralph squad cancel 1.2\n  ralph squad cancel",
	}, func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error) {
		status, err := sq.Status(run)
		if err != nil {
			return nil, err
		}
		isOpen := func(step squad.StepStatus) bool { return step.Can(squad.ActionCancel) }
		steps, err := choice{names: args, fits: isOpen, what: "has yet to end"}.of(status)
		if err != nil {
			return nil, err
		}
		isQueued := func(step squad.StepStatus) bool {
			return step.Phase == squad.PhaseQueued && slices.Contains(steps, step.ID)
		}
		if status.State == squad.RunRunning && slices.ContainsFunc(status.Steps, isQueued) {
			fmt.Fprintln(a.stderr, "A merge that is under way ends first, and what it lands stays.")
		}
		return sq.Cancel(ctx, status.Run, steps...)
	})
}

func (a *app) landCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "land [RUN]",
		Short: "Land what a run has completed",
		Long: `Move the target to the work on the run's branch. Use it after --no-land, or
after your uncommitted files kept the work from landing. If the target has moved,
the work is checked again on top of it. No worker is started.`,
		Example:           "  ralph squad land",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.steer(cmd, func(ctx context.Context, sq *squad.Squad) (*squad.Status, error) {
				return sq.Land(ctx, firstArgument(args))
			})
		},
	}
	a.driveFlags(cmd)
	return cmd
}

// warnOfEdits warns if the plan file has changed since the run began, which has its own copy.
func (a *app) warnOfEdits(sq *squad.Squad, run string) {
	settings, err := sq.Settings(run)
	if err != nil {
		return // the command will meet the same error, and report it
	}
	// The run's start is stored in whole milliseconds.
	started := settings.Started.Add(time.Millisecond)
	if !filepath.IsAbs(settings.Source) {
		return // not a file: the plan came from stdin, for example
	}
	info, err := os.Stat(settings.Source)
	if err == nil && info.ModTime().After(started) {
		a.warn(fmt.Sprintf("%s has changed since run %s began. Unless you have given the run that edit, "+
			"run the plan again: what has landed is kept", relativePath(settings.Source), settings.Run))
	}
}
