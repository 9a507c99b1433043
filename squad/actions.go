package squad

import (
	"cmp"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// Action is something that a person can do next, for a run or a step. More may be added.
type Action string

// The actions of a step. Most do what the method of their name does.
const (
	ActionAnswer  Action = "answer"
	ActionApprove Action = "approve"
	ActionReject  Action = "reject"
	ActionSubmit  Action = "submit"
	ActionRetry   Action = "retry"
	// ActionHint is a retry with a hint or another provider. It needs an agent.
	ActionHint Action = "hint"
	ActionTake Action = "take"
	// ActionRedo is to run the plan again with the step in Job.Redo.
	ActionRedo Action = "redo"
	// ActionCancel is an action of a whole run too.
	ActionCancel Action = "cancel"
)

// The actions of a run.
const (
	ActionWatch  Action = "watch"
	ActionResume Action = "resume"
	// ActionRaiseBudget is a resume with a higher Limits.Budget.
	ActionRaiseBudget Action = "raise-budget"
	ActionLand        Action = "land"
	// ActionOpenPullRequest is `ralph squad resume` for a run whose pull request is overdue.
	ActionOpenPullRequest Action = "open-pull-request"
	// ActionRunAgain is to start a new run of the plan, which keeps what has landed.
	ActionRunAgain Action = "run-again"
)

// Can reports whether an action is open for the run.
func (s Status) Can(action Action) bool { return slices.Contains(s.Actions, action) }

// Can reports whether an action is open for the step.
func (s StepStatus) Can(action Action) bool { return slices.Contains(s.Actions, action) }

// NeedsPerson reports whether the step waits for a person's word, or has failed.
// One that was canceled can be retried, but does not ask for it.
func (s StepStatus) NeedsPerson() bool {
	hasStopped := s.State == StateInputRequired || s.State == StateFailed || s.Broken
	return hasStopped && len(s.Actions) > 0 && s.Requested == ""
}

// Asked stands for what the step puts before a person now: see Command.Asked.
func (s StepStatus) Asked() string { return sched.Asked(s.Held, s.Snapshot, s.Question) }

// addActions says what is open for a run and its steps, and what has been asked for already.
func (s *Squad) addActions(status *Status) error {
	status.Actions = []Action{} // in JSON, [] and never null
	for i := range status.Steps {
		status.Steps[i].Actions = []Action{}
	}
	run, err := s.find(status.Run)
	isDone := status.State == RunFinished && !slices.ContainsFunc(status.Steps, isReady)
	switch {
	case err != nil || isDone || status.State == RunReplaced:
		return err
	case run.Pruned || status.State == RunRefused:
		status.Actions = []Action{ActionRunAgain}
		return nil
	}
	steps, err := stored.Steps(s.db, run.ID)
	if err != nil {
		return err
	}
	cfg, _ := stored.Config(run) // a run with unreadable settings is still shown
	stopped := sched.RunState(status.State)
	if status.State == RunRunning {
		stopped = ""
		status.Actions = append(status.Actions, ActionWatch)
	}
	open := sched.OpenActions(sched.Settings{MaxFailures: cfg.Attempts}, stored.Progress(run), steps, stopped)
	for i := range status.Steps {
		step := &status.Steps[i]
		for _, action := range open.Steps[step.ID] {
			step.Actions = append(step.Actions, Action(action))
		}
	}
	for _, action := range open.Run {
		if fitting := s.fitToSettings(Action(action), status, cfg); fitting != "" {
			status.Actions = append(status.Actions, fitting)
		}
	}
	if status.State == RunFailed || status.State == RunCanceled {
		status.Actions = append(status.Actions, ActionRunAgain)
	}
	return s.addRequests(status)
}

func isReady(step StepStatus) bool { return step.Outcome == OutcomeReady }

// fitToSettings returns the form that an action of a run takes under its budget and
// its way to land. It is empty if the action cannot be taken under them.
func (s *Squad) fitToSettings(action Action, status *Status, cfg Config) Action {
	lacksWorker := func(step StepStatus) bool { return step.Outcome == OutcomeWaiting && step.State == StateSubmitted }
	isSpent := cfg.Budget > 0 && status.KnownCostUSD >= cfg.Budget
	switch {
	case action == ActionResume && isSpent && slices.ContainsFunc(status.Steps, lacksWorker):
		return ActionRaiseBudget
	case action != ActionLand:
		return action
	case cfg.PullRequest && cfg.NoLand && status.Reason != "" && status.State != RunCanceled:
		return ActionResume
	case cfg.PullRequest && cfg.NoLand && status.State != RunCanceled:
		if status.PullRequest != "" || status.State == RunWaiting {
			return ""
		}
		return ActionOpenPullRequest
	case status.Reason == "" && !s.canLandOn(status.Target):
		return ""
	}
	return action
}

// canLandOn leaves out a remote's branch: a run that was only to check against one invites no push.
func (s *Squad) canLandOn(target string) bool {
	isBranch, err := s.HasBranch(target)
	return isBranch || err != nil // Land reports the error
}

// addRequests marks the steps whose command the driver has yet to apply.
func (s *Squad) addRequests(status *Status) error {
	if status.State != RunRunning {
		return nil
	}
	commands, err := s.db.PendingCommands(status.Run)
	requested := map[string]Action{}
	var ofAll Action
	for _, command := range commands {
		if command.Verb == store.VerbCancel && len(command.Tasks) == 0 {
			ofAll = ActionCancel
		}
		for _, id := range command.Tasks {
			requested[id] = Action(command.Verb)
		}
	}
	for i, step := range status.Steps {
		if step.Can(ofAll) || requested[step.ID] != "" {
			status.Steps[i].Requested = cmp.Or(requested[step.ID], ofAll)
		}
	}
	return err
}
