package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// records is one run in the store and in git, for the views that show more
// than its status.
type records struct {
	repo *worktree.Repo
	db   *store.Store
	run  store.Run
}

// openRecords opens a run as the user names it. Empty means the latest.
func openRecords(run string) (*records, error) {
	repo, err := worktree.Open("")
	if err != nil {
		return nil, err
	}
	db, err := store.OpenOutside("", repo.Contains)
	if err != nil {
		return nil, err
	}
	r := &records{repo: repo, db: db}
	if r.run, err = db.FindRun(repo.Common, run); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *records) close() { _ = r.db.Close() } // it was only read

func runFlag(cmd *cobra.Command) *string {
	run := cmd.Flags().String("run", "", "the `RUN` that the step belongs to (default: the latest)")
	_ = cmd.RegisterFlagCompletionFunc("run", completeRuns) // the flag exists
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
		if r, err := openRecords(*run); err == nil {
			defer r.close()
			tasks, _ := r.db.Tasks(r.run.ID) // completion has no way to complain
			for _, task := range slices.DeleteFunc(tasks, func(task store.Task) bool { return slices.Contains(args, task.ID) }) {
				ids = append(ids, cobra.CompletionWithDesc(text.Line(task.ID, 200), text.Line(task.Title, 60)))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
	return run
}

func completeRuns(*cobra.Command, []string, string) (ids []string, _ cobra.ShellCompDirective) {
	_ = withSquad(func(sq *squad.Squad) error { // completion has no way to complain
		runs, err := sq.List()
		for i := 0; err == nil && i < len(runs); i++ {
			ids = append(ids, cobra.CompletionWithDesc(runs[i].Run, text.Line(runs[i].Title, 60)))
		}
		return err
	})
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// withStep opens the records of a step.
func withStep(run, id string, use func(*records, store.Task) error) error {
	r, err := openRecords(run)
	if err != nil {
		return err
	}
	defer r.close()
	task, err := r.db.FindTask(r.run.ID, id)
	if err != nil {
		return err
	}
	return use(r, task)
}
