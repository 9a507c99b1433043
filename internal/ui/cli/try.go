package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// tryPlan runs a plan's checks on the target.
func (a *app) tryPlan(ctx context.Context, job squad.Job) (*squad.Trial, error) {
	sq, err := a.open(squad.Options{})
	if err != nil {
		return nil, err
	}
	defer sq.Close()
	return sq.Try(ctx, job)
}

// describeTrial returns the result of `plan --try` for a person to read.
func describeTrial(trial *squad.Trial) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\nOn %s (%s), before any work:\n", text.Line(trial.Target, 100), text.ShortCommit(trial.Commit))
	counts := map[squad.Proof]int{}
	for _, step := range trial.Steps {
		counts[step.Proof]++
		verdict := "has no acceptance"
		switch step.Proof {
		case squad.ProofFixed:
			summary, _, _ := strings.Cut(step.Failure, "\n")
			verdict = "fails: " + summary
		case squad.ProofKept:
			verdict = "passes already, so a pass would not show that the step is done"
		}
		fmt.Fprintf(&out, "  %s  %s\n", text.Line(step.ID, 40), text.Line(verdict, 400))
	}
	fmt.Fprintf(&out, "%s would turn a check green, and %d would only keep it green.\n",
		text.Count(counts[squad.ProofFixed], "step"), counts[squad.ProofKept])
	return out.String()
}
