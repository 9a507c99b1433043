package live

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

func TestTheViewHasAKeyOrACommandForEachAction(t *testing.T) {
	t.Parallel()
	check := func(want string, step squad.StepStatus, ofRun ...squad.Action) {
		m := newModel(View{})
		m.status = &squad.Status{Run: "r", Actions: ofRun, Steps: []squad.StepStatus{step}}
		if shown := strings.Join(m.overview(), "\n"); !strings.Contains(shown, want) {
			t.Errorf("the view lacks %q:\n%s", want, shown)
		}
	}
	for action, want := range map[squad.Action]string{
		squad.ActionAnswer:  "a answer",
		squad.ActionApprove: "a approve",
		squad.ActionRetry:   "r retry",
		squad.ActionSubmit:  "ralph squad submit --run r a",
		squad.ActionRedo:    "--redo a",
	} {
		check(want, squad.StepStatus{ID: "a", State: squad.StateInputRequired, Actions: []squad.Action{action}})
	}
	for action, want := range map[squad.Action]string{
		squad.ActionResume:          "R resume",
		squad.ActionRaiseBudget:     "R raise the budget",
		squad.ActionLand:            "R land",
		squad.ActionOpenPullRequest: "ralph squad resume r",
		squad.ActionRunAgain:        report.RunAgain,
	} {
		check(want, squad.StepStatus{ID: "a"}, action)
	}
}
