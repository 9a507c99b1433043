package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff STEP",
		Short:   "Show what a step changed",
		Long:    "Show the patch of a step's commit or, if it has none, of its latest attempt.\nPiped, the patch is exact, and fit for `git apply`.",
		Example: "  ralph squad diff 1.2\n  ralph squad diff 1.2 | git apply",
		Args:    arguments(1, 1),
	}
	run := runFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return withStep(*run, args[0], func(r *records, task store.Task) error {
			from, to := task.Change()
			if to == "" {
				fmt.Fprintf(a.stderr, "Step %s has no saved work: it is %s.\n", text.Safe(task.ID), task.Outcome)
				return nil
			}
			fix, fixed, err := r.db.FixIn(task.Run, task.ID, task.Commit)
			if err != nil {
				return err
			}
			if fixed {
				from += "^" // the merge of the branch lies below the fix
				// As a comment, which `git apply` skips: the patch below includes it.
				a.printf("# The agent's fix to the branch, commit %s:\n%s\n",
					worktree.Short(fix.Commit), indented("# ", fix.Diff))
			}
			if !isTerminal(a.stdout) {
				return r.repo.WriteExactDiff(a.stdout, from, to)
			}
			out := text.SafeWriter(a.stdout)
			defer out.Close()
			return r.repo.WriteDiff(out, from, to)
		})
	}
	return cmd
}
