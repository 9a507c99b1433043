package cli

import (
	"cmp"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [RUN]",
		Short: "Show a run",
		Long: `Show what has become of each step of a run, why, and what to type next.
RUN is a run's id, or the start or end of one. The default is this
worktree's latest.
The exit code is 0 whatever state the run is in.`,
		Example:           "  ralph squad status\n  ralph squad status --json",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(_ *cobra.Command, args []string) error {
			sq, err := a.openToRead()
			if err != nil {
				return err
			}
			defer sq.Close()
			status, err := sq.Status(firstArgument(args))
			if err != nil {
				return err
			}
			if a.json {
				return a.writeJSON(status)
			}
			a.printf("%s", summarize(sq, status, len(args) > 0))
			return nil
		},
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) listCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the repository's runs, newest first",
		Example: "  ralph squad list\n  ralph squad list --limit 10",
		Args:    arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			sq, err := a.openToRead()
			if err != nil {
				return err
			}
			defer sq.Close()
			read := sq.Outlines
			if a.json {
				read = sq.Recent
			}
			runs, err := read("", limit)
			switch {
			case err != nil:
				return err
			case a.json:
				return a.writeJSON(map[string][]*squad.Status{"runs": runs})
			case len(runs) == 0:
				a.printf("This repository has no runs yet. Start one with `ralph squad run PLAN`.\n")
				return nil
			}
			return a.printRuns(runs)
		},
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 0, "list only the newest `N` runs")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) printRuns(runs []*squad.Status) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSTATE\tTARGET\tSTEPS\tCOST\tPLAN")
	for _, run := range runs {
		title := cmp.Or(run.Title, run.Steps[0].Title)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			run.Run,
			run.State,
			text.Line(run.Target, 30),
			report.Tally(run.Steps),
			report.Cost(run.Spending),
			text.Line(title, 50),
		)
	}
	return table.Flush()
}
