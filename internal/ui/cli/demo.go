package cli

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/project/checkout"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
)

//go:embed demo
var demoFiles embed.FS

func (a *app) demoCommand() *cobra.Command {
	var keep bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a small run in a temporary repository",
		Long: `Run a plan of three steps through the real engine, in a temporary repository.
A script stands in for the agent, so it needs no key or model. One step breaks
the gate although its worker reports success, so it is not merged.`,
		Example: "  ralph squad demo\n  ralph squad demo --keep",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "ralph-demo-")
			if err != nil {
				return err
			}
			if !keep {
				defer os.RemoveAll(dir)
			}
			opts := squad.Options{Dir: filepath.Join(dir, "calculator"), Home: filepath.Join(dir, "state")}
			if err := a.demo(cmd.Context(), opts); err != nil || a.json {
				return err
			}
			if keep {
				a.printf("\nTo look around:\n")
				a.printf("  cd %s && export RALPH_HOME=%s\n", text.Quote(opts.Dir), text.Quote(opts.Home))
				a.printf("  ralph squad evidence 1.3\n")
			} else {
				a.printf("\nThe demo's repository is gone (--keep keeps it). " +
					"In one of yours, start with `ralph squad init`.\n")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&keep, "keep", false, "keep the repository and its state")
	a.jsonFlag(cmd)
	return cmd
}

// createDemo makes the demo's repository in dir. It returns the job to run
// there, and the text of its plan.
func createDemo(dir string) (job squad.Job, planText string, err error) {
	files, err := fs.Sub(demoFiles, "demo")
	if err != nil {
		return squad.Job{}, "", err
	}
	source, err := fs.ReadFile(files, "plan.md")
	if err != nil {
		return squad.Job{}, "", err
	}
	p, err := plan.Parse("plan.md", source, plan.Options{})
	if err != nil {
		return squad.Job{}, "", err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return squad.Job{}, "", err
	}
	if err := checkout.Create(dir, "Start the calculator"); err != nil {
		return squad.Job{}, "", err
	}
	cfg := squad.DefaultConfig()
	cfg.Gate = []string{"sh test.sh"}
	cfg.Attempts = 2
	cfg.Provider = []string{"script"}
	cfg.Providers = map[string]provider.Config{"script": {Command: []string{"sh", "agent.sh"}}}
	return squad.Job{Plan: p, Config: cfg}, string(source), nil
}

func (a *app) demo(ctx context.Context, opts squad.Options) error {
	job, planText, err := createDemo(opts.Dir)
	if err != nil {
		return err
	}
	// The run is too short for the live view. Plain lines stay on the screen.
	a.plain = true
	if !a.json {
		a.printf("The plan, with the gate `%s`:\n\n%s\n", job.Config.Gate[0], report.Indent("  | ", planText))
	}
	s, err := a.openScreen(ctx, opts)
	if err != nil {
		return err
	}
	defer s.close()
	status, err := s.run(func(ctx context.Context, sq *squad.Squad) (*squad.Status, error) {
		return sq.Run(ctx, job)
	})
	if err != nil || ctx.Err() != nil {
		return a.conclude(s.sq, status, err)
	}
	if a.json {
		err = a.writeJSON(status)
	} else {
		a.printf("\n%s", summary{Status: status, noCommands: true})
	}
	var outcomes []squad.Outcome
	for _, step := range status.Steps {
		outcomes = append(outcomes, step.Outcome)
	}
	expected := []squad.Outcome{squad.OutcomeLanded, squad.OutcomeLanded, squad.OutcomeFailed}
	if !slices.Equal(outcomes, expected) {
		return exitWith(exitFailed, errors.New("the demo should have landed two steps and held one back: "+
			"`ralph squad doctor` may say why it did not"))
	}
	if !a.json {
		a.printf("\nEvery worker said \"Done. All tests pass.\" " +
			"Step 1.3 broke the gate, so it was held back, and main was never red.\n")
	}
	return err
}
