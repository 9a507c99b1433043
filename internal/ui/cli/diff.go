package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [STEP]",
		Short: "Show what a step or the whole run changed",
		Long: `Show the patch of a step's commit or, if it has none, of its latest attempt.
With no STEP, show all that the run has completed, and then its held work.
When piped, the output is the exact patch, which git apply accepts.`,
		Example: "  ralph squad diff 1.2\n  ralph squad diff 1.2 | git apply",
		Args:    arguments(0, 1),
	}
	run := a.runFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		sq, err := a.openToRead()
		if err != nil {
			return err
		}
		defer sq.Close()
		if len(args) == 0 {
			return a.printPatch(func(w io.Writer, opts squad.DiffOptions) error {
				return sq.WriteRunDiff(w, *run, opts)
			})
		}
		step, err := sq.Step(*run, args[0])
		if err != nil {
			return err
		}
		return a.printDiff(sq, step)
	}
	return cmd
}

func (a *app) printDiff(sq *squad.Squad, step *squad.StepDetails) error {
	if !step.HasDiff {
		fmt.Fprintf(a.stderr, "Step %s has no saved work: it is %s.\n", text.Safe(step.ID), step.Outcome)
		return nil
	}
	fix, err := sq.Fix(step.Run, step.ID)
	if err != nil {
		return err
	}
	a.printf("%s", report.FixAsComment(fix))
	return a.printPatch(func(w io.Writer, opts squad.DiffOptions) error {
		return sq.WriteDiff(w, step.Run, step.ID, opts)
	})
}

// printPatch writes the exact patch to a pipe, and a safe one to a terminal.
func (a *app) printPatch(write func(io.Writer, squad.DiffOptions) error) error {
	if !isTerminal(a.stdout) {
		return write(a.stdout, squad.DiffOptions{Binary: true})
	}
	out := text.SafeWriter(a.stdout)
	defer out.Close()
	return write(out, squad.DiffOptions{})
}
