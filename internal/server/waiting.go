package server

import (
	"context"
	"regexp"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
)

var (
	approves = regexp.MustCompile(`(?i)^\W*(approved?|yes|y|ok|okay|go ahead)\W*$`)
	// rejects captures the note for the worker.
	rejects = regexp.MustCompile(`(?is)^\s*reject(?:ed)?[\s:,.]+([^\s:,.].*)$`)
)

const howToJudge = `send "approve" to merge it, or "reject: " and what to change`

// asksCaller reports whether a step waits for an answer, an approval or a verdict on its
// held work. A step that the operator has taken waits too, but for the operator.
func asksCaller(step squad.StepStatus) bool {
	return step.State == squad.StateInputRequired && !step.Taken
}

// waitingStep returns the step that the caller was last asked about, and whether
// it still waits for the answer to that same question.
func (s *Server) waitingStep(r store.Request) (step squad.StepStatus, waits bool) {
	if r.Step == "" {
		return step, false
	}
	run, err := s.Engine.Status(r.ID)
	if err != nil {
		return step, false
	}
	at := slices.IndexFunc(run.Steps, func(step squad.StepStatus) bool { return step.ID == r.Step })
	// The attempt is read last, so that the step cannot be newer than it.
	task, err := s.DB.FindTask(r.ID, r.Step)
	if err != nil || at < 0 {
		return step, false
	}
	step = run.Steps[at]
	return step, asksCaller(step) && task.Attempt == r.Attempt
}

// checkAnswer refuses a text that does not answer what a waiting step asks.
func checkAnswer(step squad.StepStatus, text string) error {
	switch {
	case step.Question != "" || approves.MatchString(text):
		return nil
	case !step.Held:
		return refuse(a2a.ErrInvalidParams, `step %s waits for approval: send "approve", or cancel the task`, step.ID)
	case !rejects.MatchString(text):
		return refuse(a2a.ErrInvalidParams, "the work of step %s is held: %s", step.ID, howToJudge)
	}
	return nil
}

// answer gives a waiting step the caller's text, and drives the run on.
func (s *Server) answer(ctx context.Context, run string, step squad.StepStatus, text string) error {
	if err := checkAnswer(step, text); err != nil {
		return err
	}
	// The operator may move the step on at any moment. The run then refuses the command.
	command := squad.Command{Verb: squad.VerbApprove, Steps: []string{step.ID}, Asked: []string{step.Asked()}}
	if step.Question != "" {
		command.Verb = squad.VerbAnswer
		command.Text = text
	} else if rejection := rejects.FindStringSubmatch(text); rejection != nil {
		command.Verb = squad.VerbReject
		command.Text = rejection[1]
	}
	_, err := s.Engine.Do(ctx, run, command)
	return err
}
