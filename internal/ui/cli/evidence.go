package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/ui/report"
)

func (a *app) evidenceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "evidence STEP",
		Short:   "Show what a step's worker submitted, and what the checks found",
		Example: "  ralph squad evidence 1.2\n  ralph squad evidence 1.2 --json",
		Args:    arguments(1, 1),
	}
	run := a.runFlag(cmd)
	a.jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		sq, err := a.openToRead()
		if err != nil {
			return err
		}
		defer sq.Close()
		step, err := sq.Step(*run, args[0])
		if err != nil {
			return err
		}
		evidence, err := report.LoadEvidence(sq, step)
		if err != nil {
			return err
		}
		if a.json {
			return a.writeJSON(evidence)
		}
		a.printf("%s", evidence.Text(report.FailedOutput))
		return nil
	}
	return cmd
}
