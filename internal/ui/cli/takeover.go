package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// This file has the commands with which a person judges or does a step's work.

func (a *app) rejectCommand() *cobra.Command {
	return a.stepsCommand(&cobra.Command{
		Use:   "reject STEP TEXT",
		Short: "Send held work back to its agent",
		Long: `Send a step's held work back to its agent, with what is wrong with it. That uses
no attempt, and the new work is held again. A step that has no agent is
canceled.` + resumesHelp,
		Example: "  ralph squad reject 1.2 'Keep the old name as an alias.'",
		Args:    arguments(2, unlimited),
	}, func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error) {
		return sq.Reject(ctx, run, args[0], strings.Join(args[1:], " "))
	})
}

func (a *app) takeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "take STEP",
		Short: "Take a step over, to do it by hand",
		Long: `Stop the step's worker, and make a worktree with its work for you, set up like
any other. Its path is printed on stdout. No run touches that worktree, and the
step waits until you submit, retry or cancel it.`,
		Example: "  cd \"$(ralph squad take 1.2)\"",
		Args:    arguments(1, 1),
	}
	run := a.runFlag(cmd)
	a.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sq, err := a.openToRead()
		if err != nil {
			return err
		}
		defer sq.Close()
		taken, err := sq.Take(cmd.Context(), *run, args[0])
		if err != nil {
			return err
		}
		if a.json {
			return a.writeJSON(taken)
		}
		fmt.Fprintln(a.stdout, taken.Dir)
		fmt.Fprint(a.stderr, text.Safe(afterTaking(taken, *run != "")))
		return nil
	}
	return cmd
}

// afterTaking says what to know of a taken step's worktree, and what to type next.
func afterTaking(taken squad.Taken, nameRun bool) string {
	var out strings.Builder
	if len(taken.Conflicts) > 0 {
		fmt.Fprintf(&out, "The step's work conflicts with what has landed, in %s.\n", text.List(taken.Conflicts, 10))
	}
	if taken.SetupFailure != "" {
		fmt.Fprintf(&out, "warning: %s\n", taken.SetupFailure)
	}
	if taken.Conversation != "" {
		fmt.Fprintf(&out, "To go on with the agent's conversation there:\n  > %s\n", taken.Conversation)
	}
	var next report.Commands
	if nameRun {
		next.Run = taken.Run
	}
	fmt.Fprintf(&out, "When the work in that folder is done, committed or not:\n  > %s\n",
		next.ForSteps(squad.ActionSubmit, taken.Step))
	return out.String()
}

func (a *app) submitCommand() *cobra.Command {
	return a.stepsCommand(&cobra.Command{
		Use:   "submit STEP",
		Short: "Submit the work on a step that you have taken",
		Long: `Send what the step's worktree holds, committed or not, through the same checks
and merge queue as any other work. If it lands, the steps that waited for it go
on. If it fails, the step is yours again.` + resumesHelp,
		Example: "  ralph squad submit 1.2",
		Args:    arguments(1, 1),
	}, func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error) {
		return sq.Submit(ctx, run, args[0])
	})
}

func (a *app) undoCommand() *cobra.Command {
	return a.stepsCommand(&cobra.Command{
		Use:   "undo [STEP...]",
		Short: "Revert landed steps, or the whole run",
		Long: `Revert steps by a new commit, which must pass the gate and the other steps'
checks. With no STEP, revert all that the run has landed. The steps then count as
not done, so the next run of the plan does them again. No worker is started.`,
		Example: "  ralph squad undo 1.2\n  ralph squad undo",
	}, func(ctx context.Context, sq *squad.Squad, run string, args []string) (*squad.Status, error) {
		return sq.Undo(ctx, run, args...)
	})
}

// exitCodeOfUndo goes by the undo alone, which is the run's last step. The
// other steps may have failed or be waiting.
func exitCodeOfUndo(status *squad.Status) int {
	switch undo := status.Steps[len(status.Steps)-1]; {
	case undo.State == squad.StateFailed:
		return exitFailed
	case undo.State != squad.StateCompleted || status.Reason != "":
		return exitWaiting
	}
	return exitDone
}
