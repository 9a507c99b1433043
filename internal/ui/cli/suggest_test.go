package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/squad"
)

var suggested = regexp.MustCompile(`(?m)> ralph (.*)$`)

func TestTheSummaryHasACommandThatExistsForEachAction(t *testing.T) {
	t.Parallel()
	ofStep := func(step squad.StepStatus, actions ...squad.Action) squad.Status {
		step.ID = "-a"
		step.Actions = actions
		status := squad.Status{Steps: []squad.StepStatus{step}}
		if step.State == squad.StateFailed {
			status.Causes = []squad.Cause{{Text: "red", Steps: []string{step.ID}}}
		}
		return status
	}
	ofRun := func(actions ...squad.Action) squad.Status { return squad.Status{Actions: actions} }
	waits := squad.StepStatus{State: squad.StateInputRequired}
	held := squad.StepStatus{State: squad.StateInputRequired, Held: true}
	failed := squad.StepStatus{State: squad.StateFailed}
	for _, c := range []struct {
		status squad.Status
		want   string
	}{
		{ofStep(waits, squad.ActionAnswer, squad.ActionCancel), "answer"},
		{ofStep(waits, squad.ActionApprove, squad.ActionCancel), "approve"},
		{ofStep(waits, squad.ActionSubmit), "submit"},
		{ofStep(held, squad.ActionApprove, squad.ActionReject, squad.ActionTake, squad.ActionCancel), "diff approve reject"},
		{ofStep(held, squad.ActionApprove, squad.ActionTake, squad.ActionCancel), "diff approve cancel"},
		{ofStep(failed, squad.ActionRetry, squad.ActionHint, squad.ActionTake), "logs retry retry take"},
		{ofStep(failed), ""},
		{ofStep(squad.StepStatus{State: squad.StateCompleted, Broken: true}, squad.ActionRedo), "run"},
		{ofRun(squad.ActionWatch, squad.ActionCancel), "watch"},
		{ofRun(squad.ActionResume), "resume"},
		{ofRun(squad.ActionRaiseBudget), "resume"},
		{ofRun(squad.ActionOpenPullRequest), "resume"},
		{ofRun(squad.ActionLand, squad.ActionRunAgain), "land"},
	} {
		shown := summary{Status: &c.status}.String()
		var names []string
		for _, match := range suggested.FindAllStringSubmatch(shown, -1) {
			command, args, err := Root().Find(strings.Fields(strings.Replace(match[1], "USD", "5", 1)))
			if err == nil {
				err = command.ParseFlags(args)
			}
			if err != nil {
				t.Errorf("%s: %v", match[1], err)
			}
			names = append(names, command.Name())
		}
		if !slices.Equal(names, strings.Fields(c.want)) {
			t.Errorf("the commands are %q, want %q:\n%s", names, c.want, shown)
		}
	}
}
