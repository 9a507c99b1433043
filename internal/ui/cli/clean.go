package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

func (a *app) cleanCommand() *cobra.Command {
	var force bool
	var olderThan age
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove idle worktrees and the branches of finished runs",
		Long: `Remove the worktrees that no run is using, and the branches of runs that have
ended. A branch with work that has not landed stays, unless you pass --force.
Live runs are never touched.

Logs and the record of runs stay, unless you pass --older-than. That removes them
for the runs that ended so long ago and have no branch left. What a plan has
landed is still known, and does not run again. With --older-than, --force applies
to those old runs only.`,
		Example: "  ralph squad clean\n  ralph squad clean --older-than 30d\n  ralph squad clean --force",
		Args:    arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			sq, err := a.openToRead()
			if err != nil {
				return err
			}
			defer sq.Close()
			var cleaned squad.Cleaned
			if olderThan.given == "" {
				cleaned, err = sq.Clean(force)
			} else {
				cleaned, err = sq.CleanOlderThan(olderThan.duration, force)
			}
			if err != nil {
				return exitWith(exitFailed, err)
			}
			if a.json {
				return a.writeJSON(cleaned)
			}
			a.printCleaned(cleaned, force && olderThan.given == "")
			if olderThan.given != "" {
				a.printOldRuns(cleaned, olderThan.given)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "also remove work that has not landed")
	cmd.Flags().Var(&olderThan, "older-than", "also remove the logs and records of runs older than `D`, such as 30d")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) printOldRuns(cleaned squad.Cleaned, age string) {
	a.printf("Removed the logs and records of %s older than %s.\n", text.Count(len(cleaned.Runs), "run"), age)
	if len(cleaned.KeptRuns) > 0 {
		a.printf("Kept %s that may go on, or with work that has not landed: %s\n",
			text.Count(len(cleaned.KeptRuns), "old run"), text.List(cleaned.KeptRuns, 5))
	}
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
