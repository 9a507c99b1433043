package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PLAN",
		Short: "Run a plan",
		Long: `Run the steps of a plan, each in a worktree of its own, and land those that pass
their checks alone and merged. A PLAN of "-" is read from stdin.

Running a plan again continues where it stopped: a step that has landed does not
run twice, unless you pass --again. While the plan is still running, that run takes
the edit.`,
		Example: `  ralph squad run plan.md
  ralph squad run plan.md --gate 'go test ./...' --jobs 8 --budget 20
  ralph squad run tasks.md --no-land --json`,
		Args: arguments(1, 1),
	}
	readOptions := addPlanFlags(cmd)
	start := a.addStartFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, source, err := a.readPlan(cmd.Context(), args[0], *readOptions)
		if err != nil {
			return err
		}
		cfg, err := start.load()
		if err != nil {
			return err
		}
		if len(p.Guesses()) > 0 {
			fmt.Fprintln(a.stderr, describePlan(p, cfg))
			return guessError(args[0], p)
		}
		a.warnOfPlan(p.Warnings())
		return a.start(cmd.Context(), start, squad.Job{Plan: p, Config: cfg, Source: source})
	}
	return cmd
}

// startFlags holds the flags of the commands that start a run.
type startFlags struct {
	*settingsFlags
	again    bool
	hold     bool
	pr       bool
	fleet    bool
	redo     []string
	together bool
	// admit, if set, may refuse a job for what earlier runs have done, unless again is set.
	admit func(*squad.Squad) error
}

func (a *app) addStartFlags(cmd *cobra.Command) *startFlags {
	s := &startFlags{settingsFlags: addSettingsFlags(cmd)}
	cmd.Flags().BoolVar(&s.again, "again", false, "run every step, even those that earlier runs have landed")
	cmd.Flags().StringArrayVar(&s.redo, "redo", nil, "run `STEP` again although it has landed (repeats)")
	cmd.Flags().BoolVar(&s.hold, "hold", false, "hold each step's verified work until you approve it")
	cmd.Flags().BoolVar(&s.together, "together", false,
		"have the steps pass the gate only as a whole, and land as one commit or not at all")
	cmd.Flags().BoolVar(&s.pr, "pr", false,
		"push the run's branch and open a pull request with gh or glab, instead of landing")
	cmd.Flags().BoolVar(&s.fleet, "fleet", false, "run the agents and checks on other machines: see the command worker")
	a.driveFlags(cmd)
	return s
}

// applyTogether makes one section of a plan, if the flag asks for that. Its name is the subject of the commit.
func (s *startFlags) applyTogether(p *plan.Plan) {
	for i := range p.Steps {
		override(s.together, &p.Steps[i].Together, cmp.Or(p.Title, p.Steps[0].Title))
	}
}

// start runs a job.
func (a *app) start(ctx context.Context, flags *startFlags, job squad.Job) error {
	if err := a.applyStartFlags(ctx, flags, &job); err != nil {
		return err
	}
	return a.driveJob(ctx, flags, job)
}

func (a *app) applyStartFlags(ctx context.Context, flags *startFlags, job *squad.Job) error {
	flags.applyTogether(job.Plan)
	job.Again = flags.again
	job.Redo = flags.redo
	override(flags.cmd.Flags().Changed("hold"), &job.Config.Hold, flags.hold)
	job.Config.Fleet.Enabled = flags.fleet
	if flags.pr {
		return a.requestPullRequest(ctx, &job.Config)
	}
	return nil
}

func (a *app) driveJob(ctx context.Context, flags *startFlags, job squad.Job) error {
	return a.drive(ctx, func(ctx context.Context, sq *squad.Squad) (*squad.Status, error) {
		if flags.admit != nil && !job.Again {
			if err := flags.admit(sq); err != nil {
				return nil, err
			}
		}
		return sq.Run(ctx, job)
	})
}
