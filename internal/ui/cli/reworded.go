package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/plangen/each"
	"github.com/ralph-squad/ralph/squad"
)

// recentRuns is how many runs are searched for one that an `each` only rewords.
const recentRuns = 20

// refuseRewording returns an error if an `each` differs only in its prompt from a run that is
// unfinished. It would be a new change, and so do the items again that have landed.
func refuseRewording(sq *squad.Squad, spec each.Spec, planned each.Planned) error {
	if spec.Prompt == "" || !strings.HasPrefix(planned.Source, each.SourcePrefix) {
		return nil
	}
	runs, err := sq.Outlines("", recentRuns)
	if err != nil {
		return err
	}
	var latest *squad.Status
	for _, run := range runs {
		settings, err := sq.Settings(run.Run)
		if err != nil {
			return err
		}
		if !strings.HasPrefix(settings.Source, each.SourcePrefix) || run.Target != planned.Target {
			continue
		}
		if settings.Source == planned.Source {
			return nil // the `each` goes on from there
		}
		earlier, err := sq.Plan(run.Run)
		if err != nil {
			return err
		}
		if latest == nil && spec.Rewords(earlier, planned.Plan) {
			latest = run
		}
	}
	unfinished := []squad.RunState{squad.RunRunning, squad.RunInterrupted, squad.RunWaiting, squad.RunFailed}
	if latest == nil || !slices.Contains(unfinished, latest.State) {
		return nil
	}
	return fmt.Errorf("run %s is unfinished, and differs only in its prompt: this would do its finished items again\n"+
		"To tell only the failed steps more, use `ralph squad retry --failed --run %[1]s --hint TEXT`\n"+
		"To run the new prompt on every item, pass --again", latest.Run)
}
