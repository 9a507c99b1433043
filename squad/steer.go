package squad

import (
	"context"
	"fmt"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// Command is an instruction to a run, for Do and Send.
type Command struct {
	Verb  Verb
	Steps []string
	// Asked, if set, holds each step's StepStatus.Asked from when a person read it.
	// The command is refused if a step has other work or another question by now.
	Asked []string
	// Text is the answer of a VerbAnswer, the note of a VerbReject, or the hint of a VerbRetry.
	Text string
}

// Verb is what a Command asks for. Each does what the method of its name does.
type Verb string

// The verbs of a Command.
const (
	VerbAnswer  Verb = "answer"
	VerbApprove Verb = "approve"
	VerbReject  Verb = "reject"
	VerbRetry   Verb = "retry"
	VerbCancel  Verb = "cancel"
	VerbLand    Verb = "land"
)

// Answer answers a step's question, and has the step dispatched again.
//
// If the run is still going, the command is passed to it, and Answer returns once
// it has been applied. If the run has stopped, Answer resumes it, and ends as Run
// does. The same goes for Approve, Reject and Retry.
func (s *Squad) Answer(ctx context.Context, run, step, answer string) (*Status, error) {
	return s.steer(ctx, run, stored.Command(sched.AnswerQuestion, answer, step))
}

// Approve lets held work merge. It also lets steps that need approval start, now
// or when their turn comes.
func (s *Squad) Approve(ctx context.Context, run string, steps ...string) (*Status, error) {
	return s.steer(ctx, run, stored.Command(sched.Approve, "", steps...))
}

// ApproveWork is Approve for held work that a person has read. It is refused if the
// step's StepStatus.Snapshot is no longer the one given.
func (s *Squad) ApproveWork(ctx context.Context, run, step, snapshot string) (*Status, error) {
	command := Command{Verb: VerbApprove, Steps: []string{step}}
	if snapshot != "" {
		command.Asked = []string{snapshot}
	}
	return s.Do(ctx, run, command)
}

// Reject sends a step's held work back to its agent with a note, at no attempt. A
// step that has no agent is canceled.
func (s *Squad) Reject(ctx context.Context, run, step, note string) (*Status, error) {
	return s.steer(ctx, run, stored.Command(sched.Reject, note, step))
}

// Retry gives failed, canceled or taken steps their attempts anew, and revives the
// steps that were skipped for them. Commits that a person has added to a step's
// branch are verified first. If the target has come to pass a step's acceptance,
// no agent is called.
func (s *Squad) Retry(ctx context.Context, run string, steps ...string) (*Status, error) {
	return s.RetryWith(ctx, run, RetryOptions{}, steps...)
}

// RetryOptions changes how the steps that a retry names are tried.
type RetryOptions struct {
	// Hint is added to each later prompt of the steps.
	Hint string
	// Fresh starts without their earlier work.
	Fresh bool
	// Provider names the agent that is to have them from now on.
	Provider string
}

// RetryWith is Retry with options. With any, a worker is always started.
func (s *Squad) RetryWith(ctx context.Context, run string, options RetryOptions, steps ...string) (*Status, error) {
	details := stored.CommandDetails{Details: sched.Details{Retry: sched.RetryOptions(options)}}
	return s.steer(ctx, run, stored.Command(sched.Retry, details.Encode(), steps...))
}

// Cancel gives up steps or, with none named, the whole run. Their work stays on
// their branches. It starts no work.
func (s *Squad) Cancel(ctx context.Context, run string, steps ...string) (*Status, error) {
	return s.steer(ctx, run, stored.Command(sched.Cancel, "", steps...))
}

// Land moves the target to what a run has completed, after checking it again if
// the target has moved. It lifts Config.NoLand, and starts no work.
func (s *Squad) Land(ctx context.Context, run string) (*Status, error) {
	return s.steer(ctx, run, stored.Command(sched.Land, ""))
}

// Send passes a command to the process that drives a run, and returns once it has
// been applied. It never drives the run itself: if no process does, the command is
// dropped, and the error is ErrNotRunning.
func (s *Squad) Send(ctx context.Context, run string, command Command) (*Status, error) {
	row, err := command.row()
	if err != nil {
		return nil, err
	}
	return s.statusAfter(s.control.Send(ctx, run, row))
}

// Do carries out a command as the method of its verb does.
func (s *Squad) Do(ctx context.Context, run string, command Command) (*Status, error) {
	row, err := command.row()
	if err != nil {
		return nil, err
	}
	return s.steer(ctx, run, row)
}

func (c Command) row() (store.Command, error) {
	row := stored.Command(sched.Verb(c.Verb), "", c.Steps...)
	row.Asked = c.Asked
	if len(c.Asked) > 0 && len(c.Asked) != len(c.Steps) {
		return row, fmt.Errorf("the command names %d steps, and has %d entries in Asked", len(c.Steps), len(c.Asked))
	}
	switch c.Verb {
	case VerbAnswer, VerbReject:
		row.Text = c.Text
	case VerbRetry:
		row.Text = stored.CommandDetails{Details: sched.Details{Retry: sched.RetryOptions{Hint: c.Text}}}.Encode()
	case VerbApprove, VerbCancel, VerbLand:
	default:
		return row, fmt.Errorf("there is no command %q", c.Verb)
	}
	return row, nil
}

func (s *Squad) steer(ctx context.Context, run string, command store.Command) (*Status, error) {
	return s.statusAfter(s.control.Steer(ctx, run, command))
}

// Take stops a step's worker, and makes a worktree with the step's work for a
// person. No run touches that worktree. The step waits until Submit, Retry or
// Cancel. Taking it again returns the same worktree. Take starts no work.
func (s *Squad) Take(ctx context.Context, run, step string) (Taken, error) {
	return s.control.Take(ctx, run, step)
}

// Submit sends what the worktree of a taken step holds, committed or not, through
// the same checks and merge queue as any other work. Work that fails goes back to
// the person, and to no agent. Submit returns as Answer does.
func (s *Squad) Submit(ctx context.Context, run, step string) (*Status, error) {
	return s.statusAfter(s.control.Submit(ctx, run, step))
}

// Undo reverts steps that a run has completed or, with none named, all of them.
// It adds a step to the run whose work is the revert, and which goes through the
// same checks and merge queue as any other. The reverted steps then count as not
// done: the next run of the plan does them again.
//
// Undo returns as Answer does, but on a stopped run it starts no other work.
func (s *Squad) Undo(ctx context.Context, run string, steps ...string) (*Status, error) {
	return s.statusAfter(s.control.Undo(ctx, run, steps...))
}
