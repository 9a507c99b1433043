package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/project/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var fleet, try bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check git, the repository, the config, the store and each agent",
		Long: `Look for what would stop a run, and give the fix for each finding. No agent is
started, so no tokens are spent. The exit code is 2 if there is a problem.

With --try, set-up and the gate run in a fresh clone of the target, and you are told
if they ran no test.`,
		Example: "  ralph squad doctor",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings := doctor.Examine(cmd.Context(), try)
			if fleet {
				findings = append(findings, doctor.ExamineFleet(cmd.Context())...)
			}
			problems := 0
			for _, f := range findings {
				if f.Level == doctor.Problem {
					problems++
				}
				if !a.json {
					a.printf("%-8s %-12s %s\n", f.Level, f.Subject, f.Text)
				}
			}
			if a.json {
				if err := a.writeJSON(map[string][]doctor.Finding{"findings": findings}); err != nil {
					return err
				}
			}
			if problems > 0 {
				return fmt.Errorf("%s to mend", text.Count(problems, "problem"))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&fleet, "fleet", false, "also try the Temporal server, the fleet's git remote and its workers")
	cmd.Flags().BoolVar(&try, "try", false, "also run set-up and the gate")
	a.jsonFlag(cmd)
	return cmd
}
