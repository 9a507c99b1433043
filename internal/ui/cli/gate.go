package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/plangen/gate"
)

func (a *app) gateCommand() *cobra.Command {
	var fix bool
	cmd := &cobra.Command{
		Use:   "gate BRANCH...",
		Short: "Verify existing branches, alone and together, and merge those that pass",
		Long: `Run the gate on each branch as merged with the target, then on all of them
together, and merge those that pass. If two branches conflict, or fail only
together, the one that you named first is merged.

A BRANCH may be a glob, a remote-tracking branch or any commit. It is never
changed, and its commits are kept. No agent is used without --fix.`,
		Example: `  ralph squad gate feat/a feat/b --gate 'make test'
  ralph squad gate 'origin/dependabot/*' --no-land
  ralph squad gate 'feat/*' --fix`,
		Args:              arguments(1, unlimited),
		ValidArgsFunction: completeBranches,
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "have an agent fix a copy of each branch that fails or conflicts")
	start := a.addStartFlags(cmd)
	cmd.Flags().Lookup("attempts").Usage = "with --fix, give the agent `N` tries at a branch"
	hideFlags(cmd, "again", "fanout", "strict", "together")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := start.load()
		if err != nil {
			return err
		}
		if !fix && cmd.Flags().Changed("attempts") && cfg.Attempts != 1 {
			return usageError(cmd, errors.New("--attempts needs --fix: without an agent, a branch is verified once"))
		}
		job, err := gate.JobHere(args, cfg, fix)
		if err != nil {
			return err
		}
		return a.start(cmd.Context(), start, job)
	}
	return cmd
}
