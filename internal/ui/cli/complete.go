package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/project/checkout"
)

// The functions in this file serve the shell's completion. It has no way to show
// an error, so they offer nothing if they meet one.

// runFlag adds --run to a command whose arguments are steps, and has the shell
// complete both.
func (a *app) runFlag(cmd *cobra.Command) *string {
	run := cmd.Flags().String("run", "", "the `RUN` that the step belongs to (default: this worktree's latest)")
	_ = cmd.RegisterFlagCompletionFunc("run", a.completeRuns) // the flag exists
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		return a.stepCompletions(*run, args), cobra.ShellCompDirectiveNoFileComp
	}
	return run
}

// stepCompletions returns the steps of a run that the user has not yet typed.
func (a *app) stepCompletions(run string, typed []string) []string {
	sq, err := a.openToRead()
	if err != nil {
		return nil
	}
	defer sq.Close()
	status, err := sq.Status(run)
	if err != nil {
		return nil
	}
	var ids []string
	for _, step := range status.Steps {
		if !slices.Contains(typed, step.ID) {
			ids = append(ids, cobra.CompletionWithDesc(text.Line(step.ID, 200), text.Line(step.Title, 60)))
		}
	}
	return ids
}

// completeRuns offers the newest runs whose ids start with what the user has typed.
func (a *app) completeRuns(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	sq, err := a.openToRead()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer sq.Close()
	const maxOffered = 100
	runs, _ := sq.Outlines(typed, maxOffered)
	var ids []string
	for _, run := range runs {
		ids = append(ids, cobra.CompletionWithDesc(run.Run, text.Line(run.Title, 60)))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func completeBranches(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	here, err := checkout.Open("")
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	names, _ := here.Branches()
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeWords has the shell offer a fixed list of values for a flag.
func completeWords(cmd *cobra.Command, flag string, words ...string) {
	complete := cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // the flag exists
}
