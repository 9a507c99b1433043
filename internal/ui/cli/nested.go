package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/project/nested"
)

// notForWorkers makes a command that starts runs or agents refuse a run's own agents.
func notForWorkers(cmd *cobra.Command) *cobra.Command {
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("print") {
			return nil // it only prints a plan
		}
		return nested.Refuse()
	}
	return cmd
}
