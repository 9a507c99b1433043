package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

func (a *app) cleanCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove idle worktrees and the branches of finished runs",
		Long: `Remove the worktrees that no run is using, and the branches of runs that have
ended. A branch with work that has not landed stays, unless you pass --force.
Live runs, logs and the record of runs are never touched.`,
		Example: "  ralph squad clean\n  ralph squad clean --force",
		Args:    arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			sq, err := a.openToRead()
			if err != nil {
				return err
			}
			defer sq.Close()
			cleaned, err := sq.Clean(force)
			if err != nil {
				return exitWith(exitFailed, err)
			}
			if a.json {
				return a.writeJSON(cleaned)
			}
			a.printCleaned(cleaned, force)
			return nil
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "also remove work that has not landed")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) printCleaned(cleaned squad.Cleaned, force bool) {
	a.printf("Removed %s and %s.\n",
		text.Count(cleaned.Worktrees, "worktree"), text.Count(len(cleaned.Branches), "branch"))
	for _, branch := range cleaned.Saved {
		a.printf("Files that were changed in an idle worktree are saved on the branch %s.\n", branch)
	}
	if len(cleaned.Kept) == 0 {
		return
	}
	why := "with work that has not landed, or of a run that may go on (--force removes those too)"
	if force {
		why = "of a live run, or checked out"
	}
	a.printf("Kept %s %s:\n", text.Count(len(cleaned.Kept), "branch"), why)
	for _, branch := range cleaned.Kept {
		a.printf("  %s\n", branch)
	}
}
