package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/plangen/each"
	"github.com/ralph-squad/ralph/squad"
)

func (a *app) fixCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix CMD",
		Short: "Mend all that a compiler or a linter reports",
		Long: `Run CMD in the clean room, and make a step for each file that it complains of.
The findings are in the step's prompt, and as JSON at $RALPH_FINDINGS. A step is
done when its file has none. Rounds follow until CMD passes, or one mends nothing.

It reads tsc, ESLint, Go, golangci-lint, mypy, Ruff, cargo, gcc, clang, SARIF, and
any line of the form FILE:LINE: MESSAGE. The flags are those of each.

Running it again does only what is left.`,
		Example: `  ralph squad fix 'npx tsc --noEmit --strict' --canary 3
  ralph squad fix 'go vet ./...' --by dir
  ralph squad fix 'ruff check' --run 'ruff check --fix {}'`,
		Args: arguments(1, 1),
	}
	flags := a.addSweepFlags(cmd)
	by := cmd.Flags().String("by", "file", "make a step for each `UNIT`: file or dir")
	completeWords(cmd, "by", "file", "dir")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.sweep(flags, func(in each.Setting) (each.Planned, error) {
			return flags.spec.Fix(cmd.Context(), in, args[0], *by)
		})
	}
	return cmd
}

// addFirstRound puts the steps of its first round before the one step of a job's plan.
func (a *app) addFirstRound(ctx context.Context, job squad.Job) error {
	sq, err := a.open(squad.Options{})
	if err != nil {
		return err
	}
	defer sq.Close()
	steps, warning, err := sq.FirstRound(ctx, job)
	if err != nil {
		return err
	}
	if warning != "" {
		a.warn(warning)
	}
	last := job.Plan.Steps[0]
	last.Fix = nil
	for _, step := range steps {
		last.After = append(last.After, step.ID)
	}
	steps = append(steps, last)
	job.Plan.Steps = steps
	return nil
}
