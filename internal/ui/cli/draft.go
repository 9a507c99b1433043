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
	var output, from string
	var try bool
	cmd := &cobra.Command{
		Use:   "draft [GOAL]",
		Short: "Have an agent write a plan for you to read",
		Long: `Have an agent read the repository and write a plan in which every step has a
check. If the plan has an error, the agent is asked to correct it. The plan is
not run. Read it before you run it, because its commands run as you.

With --from, the agent turns a document into a plan, and GOAL may be left out.

With --try, or with try_drafts in the config, set-up and the plan's checks run in
the clean room before you have read them. The agent is asked to replace those that
pass already. --try=false overrides the key.`,
		Example: `  ralph squad draft "Replace the logger with slog"
  ralph squad draft "Split the parser package" -o split.md --provider codex
  ralph squad draft --from design.md "Only the server's part"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("from") {
				return nil
			}
			return arguments(1, unlimited)(cmd, args)
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "make the plan from the document in `FILE`, or - for stdin")
	cmd.Flags().StringVarP(&output, "output", "o", "",
		"write the plan to the new `FILE`, or - for stdout (default: plan.md, or the next free name)")
	cmd.Flags().BoolVar(&try, "try", false, "run the plan's checks, and ask again for any that pass already")
	settings := addSettingsFlags(cmd)
	hideFlags(cmd, "on-doubt", "jobs", "check-jobs", "no-land", "fanout", "check-timeout", "strict", "allow-red-base")
	hideFlags(cmd, "check-retries", "merge-gate", "allow-known-failures")
	cmd.Flags().Lookup("attempts").Usage = "give the agent `N` tries"
	cmd.Flags().Lookup("into").Usage = "read `BRANCH` (default: the current branch)"
	a.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := settings.load()
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("try") {
			cfg.TryDrafts = try
		}
		if output == "-" && a.json {
			return usageError(cmd, errors.New("stdout holds one thing: pass -o - or --json, not both"))
		}
		_, err = os.Lstat(output)
		if err == nil && output != "-" {
			return fmt.Errorf("%s exists, and a draft replaces nothing: name a new file", output)
		}
		goal := strings.Join(args, " ")
		if cmd.Flags().Changed("from") {
			document, err := a.readDocument(cmd.Context(), from)
			if err != nil {
				return err
			}
			goal = squad.GoalFromDocument(goal, document)
		}
		return a.draft(cmd.Context(), goal, cfg, output)
	}
	return cmd
}

// maxDocumentSize keeps a document well within what a model can read at once.
const maxDocumentSize = 256 << 10

// readDocument returns the text of a file, or of stdin if path is "-".
func (a *app) readDocument(ctx context.Context, path string) (string, error) {
	name := "stdin"
	input := a.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", fmt.Errorf("--from: %w", err)
		}
		defer file.Close()
		name = path
		input = file
	}
	content, err := readAtMost(ctx, input, maxDocumentSize+1)
	if err != nil {
		return "", fmt.Errorf("--from: %w", err)
	}
	if len(content) > maxDocumentSize {
		const advice = "split it, or commit it and name it in the goal"
		return "", fmt.Errorf("%s is larger than %d KB: %s", name, maxDocumentSize>>10, advice)
	}
	document, err := text.Decode(name, content)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(document) == "" {
		return "", fmt.Errorf("%s is empty: name a document that describes the work", name)
	}
	return document, nil
}

func (a *app) draft(ctx context.Context, goal string, cfg squad.Config, output string) error {
	// If the plan goes to stdout, progress must not.
	progress := *a
	if output == "-" {
		progress.stdout = a.stderr
	}
	sq, err := a.open(squad.Options{OnEvent: progress.printEvent})
	if err != nil {
		return err
	}
	defer sq.Close()
	draft, draftErr := sq.Draft(ctx, goal, cfg)
	if len(draft.PassAlready) > 0 {
		a.warn("the checks of " + text.List(draft.PassAlready, 20) +
			" pass already, so they cannot show that work was done")
	}
	switch {
	case draft.Attempts == 0:
		return draftErr // no agent was started
	case ctx.Err() != nil && draft.Plan == nil:
		return draftErr
	case draft.Text == "":
		return exitWith(exitFailed, draftErr)
	case output == "-":
		a.printf("%s", draft.Text)
		if draftErr != nil {
			return exitWith(exitFailed, draftErr)
		}
		return nil
	}
	path, err := saveDraft(output, draft.Text)
	switch {
	case err != nil:
		fmt.Fprint(a.stderr, text.Safe(draft.Text)) // do not lose what has been paid for
		return exitWith(exitFailed, errors.Join(draftErr, err))
	case draftErr != nil:
		advice := "The last try is in " + path + ": mend it, and check it with `ralph squad plan`"
		return exitWith(exitFailed, fmt.Errorf("%w\n%s", draftErr, advice))
	case a.json:
		return a.writeJSON(draftJSON{
			File:        path,
			planJSON:    planToJSON(draft.Plan, draft.Plan.Warnings()),
			PassAlready: draft.PassAlready,
			Spending:    draft.Spending,
		})
	}
	for _, warning := range draft.Plan.Warnings() {
		a.warn(warning)
	}
	a.printf("\n%s\nWrote %s; cost %s. Read it, and then:\n  > ralph squad run %s\n",
		describePlan(draft.Plan, cfg), path, report.Cost(draft.Spending), text.Quote(path))
	return nil
}

// draftJSON is the output of `draft --json`.
type draftJSON struct {
	File string `json:"file"`
	planJSON
	PassAlready []string `json:"pass_already,omitempty"`
	squad.Spending
}

// saveDraft writes a new file and returns its path. If none is named, it takes
// the first of plan.md, plan-2.md and so on that does not exist.
func saveDraft(named, content string) (string, error) {
	if named != "" {
		return named, createFile(named, content)
	}
	path := "plan.md"
	for next := 2; ; next++ {
		err := createFile(path, content)
		if !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		path = fmt.Sprintf("plan-%d.md", next)
	}
}
