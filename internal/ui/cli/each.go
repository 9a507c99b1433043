package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/plangen/each"
	"github.com/ralph-squad/ralph/squad"
)

func (a *app) eachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "each PATTERN...",
		Short: "Run one step for each matching file or folder",
		Long: `Make one change across a repository: one step for each item. The items are the
committed files that a PATTERN matches, or folders if the PATTERN ends in a slash.
A step may change only its item and what --paths allows.

{} is replaced by the item, and needs no quotes in a command. For a literal {},
write {{}}. The {} in interface{} and struct{} is never replaced.

Running it again leaves out the items that have landed and not changed since.`,
		Example: `  ralph squad each 'pkg/*/' --prompt 'Move {} to slog' --accept 'go test ./{}...' --canary 2
  ralph squad each '**/*.go' --grep 'interface\{\}' --run "gofmt -r 'interface{} -> any' -w {}"
  ralph squad each --from 'git grep -l TODO' --prompt 'Resolve the TODOs in {}' --print`,
	}
	flags := a.addSweepFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags.spec.Patterns = args
		return a.sweep(flags, func(in each.Setting) (each.Planned, error) { return flags.spec.Each(cmd.Context(), in) })
	}
	return cmd
}

// sweepFlags holds the flags that `each` and `fix` share.
type sweepFlags struct {
	*startFlags
	spec      each.Spec
	printOnly bool
}

func (a *app) addSweepFlags(cmd *cobra.Command) *sweepFlags {
	flags := &sweepFlags{}
	spec := &flags.spec
	f := cmd.Flags()
	f.StringVar(&spec.Prompt, "prompt", "", "have an agent do `TEXT`")
	f.StringVar(&spec.Run, "run", "", "have `CMD` do the work, with no agent")
	f.StringVar(&spec.Title, "title", "", "use `TEXT` as each step's title")
	f.StringArrayVar(&spec.Accept, "accept", nil, "`CMD` must pass for the item (repeats)")
	f.StringArrayVar(&spec.AcceptFiles, "accept-file", nil, "`PATH` must exist (repeats)")
	f.StringArrayVar(&spec.Paths, "paths", nil, "a step may also change what `GLOB` matches (repeats)")
	f.StringVar(&spec.From, "from", "", "take the items from the lines that `CMD` prints")
	f.StringVar(&spec.Grep, "grep", "", "keep the items whose content matches `RE`")
	f.StringArrayVar(&spec.Exclude, "exclude", nil, "leave out the items in `GLOB` (repeats)")
	f.IntVar(&spec.Batch, "batch", 1, "give each step `N` items")
	f.IntVar(&spec.Canary, "canary", 0, "run `N` steps first, and the rest only if they all pass")
	f.StringVar((*string)(&spec.Order), "order", "parallel", "the steps' `ORDER`: parallel or serial")
	f.BoolVar(&flags.printOnly, "print", false, "print the plan, and run no step")
	completeWords(cmd, "order", "parallel", "serial")
	flags.startFlags = a.addStartFlags(cmd)
	return flags
}

// sweep makes the plan of `each` or `fix`, and runs or prints it.
func (a *app) sweep(flags *sweepFlags, makePlan func(each.Setting) (each.Planned, error)) error {
	cmd := flags.cmd
	if flags.printOnly && a.json {
		err := errors.New("--print writes Markdown: for JSON, pipe that to `ralph squad plan - --json`")
		return usageError(cmd, err)
	}
	cfg, err := flags.load()
	if err != nil {
		return err
	}
	planned, err := makePlan(each.Setting{Into: cfg.Into, CheckTimeout: cfg.CheckTimeout})
	if err != nil {
		return err
	}
	a.warnOfPlan(planned.Warnings)
	job := squad.Job{Plan: planned.Plan, Config: cfg, Source: planned.Source, Outdated: planned.Outdated}
	if !flags.printOnly {
		flags.admit = func(sq *squad.Squad) error { return refuseRewording(sq, flags.spec, planned) }
		return a.start(cmd.Context(), flags.startFlags, job)
	}
	if job.Plan.Steps[0].Findings != "" {
		if err := a.addFirstRound(cmd.Context(), job); err != nil {
			return err
		}
	}
	if cmd.Flags().Changed("gate") {
		a.warn("a plan holds no gate: pass --gate again when you run it")
	}
	flags.applyTogether(planned.Plan)
	_, err = io.WriteString(a.stdout, planned.Plan.Markdown())
	return err
}
