package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/project/config"
	"github.com/ralph-squad/ralph/squad"
)

const goesOn = "\nA live run takes the order in. A stopped run goes on here, as with `resume`."

func (a *app) resumeCommand() *cobra.Command {
	var limits squad.Limits
	var budget float64
	cmd := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Go on with a run that was interrupted, crashed or waits",
		Long: `Go on with a run, with the plan and settings that it began with. Work that was
submitted is not done again, and nothing lands twice.`,
		Example:           "  ralph squad resume\n  ralph squad resume --budget 50",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			override(cmd.Flags().Changed("budget"), &limits.Budget, &budget)
			return a.drive(cmd.Context(), func(ctx context.Context, sq *squad.Squad) (*squad.Status, error) {
				a.warnOfEdits(sq, optional(args))
				return sq.Resume(ctx, optional(args), limits)
			})
		},
	}
	cmd.Flags().Float64Var(&budget, "budget", 0, "make the whole run's budget `USD` dollars; 0 lifts it")
	cmd.Flags().IntVarP(&limits.Jobs, "jobs", "j", 0, "run `N` workers at once")
	cmd.Flags().IntVar(&limits.CheckJobs, "check-jobs", 0, "check `N` steps at once")
	a.driveFlags(cmd)
	return cmd
}

// order is one of Squad's ways to steer, given the command's arguments.
type order func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error)

// steering makes cmd give an order about steps.
func (a *app) steering(cmd *cobra.Command, give order) *cobra.Command {
	run := a.runFlag(cmd)
	a.driveFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.steer(cmd, func(ctx context.Context, sq *squad.Squad) (*squad.Status, error) { return give(ctx, sq, *run, args) })
	}
	return cmd
}

// steer is drive for an order, which a live run may take in.
func (a *app) steer(cmd *cobra.Command, act action) error {
	s, err := a.openScreen(cmd.Context(), squad.Options{})
	if err != nil {
		return err
	}
	defer s.close()
	status, err := s.run(act)
	switch {
	case err != nil:
	case status.State == squad.RunRunning && !a.json:
		fmt.Fprintf(a.stdout, "Run %s has taken that in. Follow it with `ralph squad watch`.\n", status.Run)
		return nil
	case cmd.Name() == "cancel", status.State == squad.RunCanceled && status.Reason == "":
		return a.show(s.sq, status) // it did as it was told
	case status.State == squad.RunCanceled:
		return &exit{exitWaiting, a.show(s.sq, status)}
	}
	return a.conclude(s.sq, status, err)
}

func (a *app) retryCommand() *cobra.Command {
	return a.steering(&cobra.Command{
		Use:     "retry STEP...",
		Short:   "Give failed steps their attempts anew",
		Long:    "Give failed or canceled steps their attempts anew, and revive the steps that were skipped for them." + goesOn,
		Example: "  ralph squad retry 1.2 1.3",
		Args:    arguments(1, -1),
	}, func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error) {
		a.warnOfEdits(sq, run)
		return sq.Retry(ctx, run, args...)
	})
}

func (a *app) answerCommand() *cobra.Command {
	return a.steering(&cobra.Command{
		Use:     "answer STEP TEXT",
		Short:   "Answer a step's question",
		Long:    "Answer the question that a step's worker asked, and dispatch the step again with the answer." + goesOn,
		Example: "  ralph squad answer 1.2 'Keep the old name as an alias.'",
		Args:    arguments(2, -1),
	}, func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error) {
		return sq.Answer(ctx, run, args[0], strings.Join(args[1:], " "))
	})
}

func (a *app) approveCommand() *cobra.Command {
	return a.steering(&cobra.Command{
		Use:     "approve STEP...",
		Short:   "Let a step that is marked [approval] start",
		Long:    "Let steps that are marked [approval] start, now or when their turn comes." + goesOn,
		Example: "  ralph squad approve 2.2",
		Args:    arguments(1, -1),
	}, func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error) {
		return sq.Approve(ctx, run, args...)
	})
}

func (a *app) cancelCommand() *cobra.Command {
	return a.steering(&cobra.Command{
		Use:     "cancel [STEP...]",
		Short:   "Give up steps, or the whole run",
		Long:    "Give up steps and those that depend on them or, with no step, the whole run.\nWorkers are ended, and their work is saved to their branches.",
		Example: "  ralph squad cancel 1.2\n  ralph squad cancel",
	}, func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error) {
		return sq.Cancel(ctx, run, args...)
	})
}

func (a *app) landCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "land [RUN]",
		Short: "Land what a run has completed",
		Long: `Land the work that is on the run's branch, after --no-land or once your files
are out of the way. If the target has moved, the work is checked again on top of
it. No worker is started.`,
		Example:           "  ralph squad land",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.steer(cmd, func(ctx context.Context, sq *squad.Squad) (*squad.Status, error) { return sq.Land(ctx, optional(args)) })
		},
	}
	a.driveFlags(cmd)
	return cmd
}

// warnOfEdits warns if the plan file or a config file has changed since the run
// began. The run has its own copies, and will not see the change.
func (a *app) warnOfEdits(sq *squad.Squad, run string) {
	settings, err := sq.Settings(run)
	if err != nil {
		return // the command will meet the same error, and report it
	}
	// The run's start is stored in whole milliseconds.
	started := settings.Started.Add(time.Millisecond)
	for _, file := range []string{settings.Source, config.RepoFile(sq.Top()), config.UserFile()} {
		if !filepath.IsAbs(file) {
			continue // not a file: the plan came from stdin, for example
		}
		info, err := os.Stat(file)
		if err == nil && info.ModTime().After(started) {
			a.warn(fmt.Sprintf("%s has changed, but run %s keeps the plan and settings that it began with. "+
				"To take the change, run the plan again: what has landed is kept", fromHere(file), settings.Run))
		}
	}
}
