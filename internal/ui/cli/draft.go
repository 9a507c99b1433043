package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

func (a *app) draftCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "draft GOAL",
		Short: "Have an agent write a plan for you to read",
		Long: `Have an agent read the repository and write a plan in which every step has a
check. A plan with an error goes back to the agent. Nothing is run: read the plan
first, since its commands will run with your rights.`,
		Example: `  ralph squad draft "Replace the logger with slog"
  ralph squad draft "Split the parser package" -o split.md --provider codex`,
		Args: arguments(1, -1),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the plan to the new `FILE`, or - for stdout (default: plan.md, or the next free name)")
	settings := settingsFlags(cmd)
	for _, idle := range []string{"jobs", "check-jobs", "no-land", "fanout", "check-timeout", "strict", "allow-red-base"} {
		cmd.Flags().Lookup(idle).Hidden = true
	}
	cmd.Flags().Lookup("attempts").Usage = "give the agent `N` tries"
	cmd.Flags().Lookup("into").Usage = "read `BRANCH` (default: the current branch)"
	a.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := settings.load()
		if err != nil {
			return err
		}
		if output == "-" && a.json {
			return usageError(cmd, errors.New("stdout holds one thing: pass -o - or --json, not both"))
		} else if _, err := os.Lstat(output); err == nil && output != "-" {
			return fmt.Errorf("%s exists, and a draft replaces nothing: name a new file", output)
		}
		return a.draft(cmd.Context(), strings.Join(args, " "), cfg, output)
	}
	return cmd
}

func (a *app) draft(ctx context.Context, goal string, cfg squad.Config, output string) error {
	narrator := *a
	if output == "-" {
		narrator.stdout = a.stderr
	}
	sq, err := a.open(squad.Options{OnEvent: narrator.printEvent})
	if err != nil {
		return err
	}
	defer sq.Close()
	draft, flaw := sq.Draft(ctx, goal, cfg)
	switch {
	case draft.Attempts == 0 || ctx.Err() != nil && draft.Plan == nil:
		return flaw
	case draft.Text == "":
		return &exit{exitFailed, flaw}
	case output == "-":
		if a.printf("%s", draft.Text); flaw != nil {
			return &exit{exitFailed, flaw}
		}
		return nil
	}
	path, err := saveDraft(output, draft.Text)
	switch {
	case err != nil:
		fmt.Fprint(a.stderr, text.Safe(draft.Text)) // it has been paid for
		return &exit{exitFailed, errors.Join(flaw, err)}
	case flaw != nil:
		return &exit{exitFailed, fmt.Errorf("%w\nThe last try is in %s: mend it, and check it with `ralph squad plan`", flaw, path)}
	case a.json:
		return a.writeJSON(struct {
			File string `json:"file"`
			shownPlan
			squad.Spending
		}{path, planJSON(draft.Plan, draft.Plan.Warnings()), draft.Spending})
	}
	for _, warning := range draft.Plan.Warnings() {
		a.warn(warning)
	}
	a.printf("\n%s\nWrote %s; cost %s. Read it, and then:\n  > ralph squad run %s\n",
		describePlan(draft.Plan, cfg), path, report.Cost(draft.Spending), text.Quote(path))
	return nil
}

// saveDraft writes a new file: the one named, or else the first free one.
func saveDraft(named, content string) (string, error) {
	if named != "" {
		return named, create(named, content)
	}
	for path, n := "plan.md", 2; ; path, n = fmt.Sprintf("plan-%d.md", n), n+1 {
		if err := create(path, content); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
	}
}
