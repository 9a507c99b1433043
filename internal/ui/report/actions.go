package report

import (
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// RunAgain words squad.ActionRunAgain, which has no command of its own.
const RunAgain = "To change the plan or a setting, run it again: what has landed is kept."

// Commands words actions as commands to type. A view that has no key or button for an
// action shows its command, so that none is a dead end.
type Commands struct {
	// Run is the id to name. It is empty for the run that a command means by default.
	Run string
}

// placeholders holds what follows the steps in the command of an action.
var placeholders = map[squad.Action]string{
	squad.ActionAnswer: " 'YOUR ANSWER'",
	squad.ActionReject: " 'WHAT IS WRONG'",
}

// ForRun returns the command for one of a run's actions, or "" if it has none.
func (c Commands) ForRun(action squad.Action) string {
	command := func(name string) string { return strings.TrimSpace("ralph squad " + name + " " + c.Run) }
	switch action {
	case squad.ActionRunAgain:
		return ""
	case squad.ActionRaiseBudget:
		return command("resume") + " --budget USD"
	case squad.ActionOpenPullRequest:
		return command("resume")
	case squad.ActionCancel:
		return c.Named("cancel")
	}
	return command(string(action))
}

// ForSteps returns the command for an action on some steps.
func (c Commands) ForSteps(action squad.Action, ids ...string) string {
	switch {
	case action == squad.ActionRedo:
		return "ralph squad run PLAN --redo " + text.Quote(ids[0])
	case action == squad.ActionHint && slices.ContainsFunc(ids, looksLikeFlag):
		return c.Named("retry "+HintFlag, ids...)
	case action == squad.ActionHint:
		return c.Named("retry", ids...) + " " + HintFlag
	}
	return c.Named(string(action), ids...) + placeholders[action]
}

// HintFlag makes a retry a squad.ActionHint.
const HintFlag = "--hint 'WHAT TO DO'"

// Named returns a command that takes --run, with the ids of steps as its arguments.
func (c Commands) Named(name string, ids ...string) string {
	words := []string{"ralph squad", name}
	if c.Run != "" {
		words = append(words, "--run", c.Run)
	}
	if slices.ContainsFunc(ids, looksLikeFlag) {
		words = append(words, "--")
	}
	for _, id := range ids {
		words = append(words, text.Quote(id))
	}
	return strings.Join(words, " ")
}

func looksLikeFlag(id string) bool { return strings.HasPrefix(id, "-") }

// WayOn returns the action by which a stopped run as a whole goes on, or "" if it
// needs none but its steps'.
func WayOn(run squad.Status) squad.Action {
	for _, action := range run.Actions {
		if action != squad.ActionWatch && action != squad.ActionCancel && action != squad.ActionRunAgain {
			return action
		}
	}
	return ""
}

// CauseHeading names the steps of a cause.
func CauseHeading(cause squad.Cause) string {
	if len(cause.Steps) == 1 {
		return "Step " + cause.Steps[0] + " failed"
	}
	return text.Count(len(cause.Steps), "step") + " failed alike: " + text.List(cause.Steps, 5)
}
