package squad

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/store"
)

// commandPoll is how often a sender looks whether its command has been applied.
const commandPoll = 50 * time.Millisecond

// Command is an instruction to a run, for Send.
type Command struct {
	Verb  Verb
	Steps []string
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
	return s.steer(ctx, run, storedCommand(sched.AnswerQuestion, answer, step), s.driveForCommand)
}

// Approve lets held work merge. It also lets steps that need approval start, now
// or when their turn comes.
func (s *Squad) Approve(ctx context.Context, run string, steps ...string) (*Status, error) {
	return s.steer(ctx, run, storedCommand(sched.Approve, "", steps...), s.driveForCommand)
}

// ApproveWork is Approve for held work that a person has read. It is refused if the
// step's StepStatus.Snapshot is no longer the one given.
func (s *Squad) ApproveWork(ctx context.Context, run, step, snapshot string) (*Status, error) {
	details := commandDetails{Details: sched.Details{Snapshot: snapshot}}
	return s.steer(ctx, run, storedCommand(sched.Approve, details.encode(), step), s.driveForCommand)
}

// Reject sends a step's held work back to its agent with a note, at no attempt. A
// step that has no agent is canceled.
func (s *Squad) Reject(ctx context.Context, run, step, note string) (*Status, error) {
	return s.steer(ctx, run, storedCommand(sched.Reject, note, step), s.driveForCommand)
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
	details := commandDetails{Details: sched.Details{Retry: sched.RetryOptions(options)}}
	return s.steer(ctx, run, storedCommand(sched.Retry, details.encode(), steps...), s.driveForCommand)
}

// Cancel gives up steps or, with none named, the whole run. Their work stays on
// their branches. It starts no work.
func (s *Squad) Cancel(ctx context.Context, run string, steps ...string) (*Status, error) {
	return s.steer(ctx, run, storedCommand(sched.Cancel, "", steps...), s.driveForCommand)
}

// Land moves the target to what a run has completed, after checking it again if
// the target has moved. It lifts Config.NoLand, and starts no work.
func (s *Squad) Land(ctx context.Context, run string) (*Status, error) {
	return s.steer(ctx, run, storedCommand(sched.Land, ""), s.driveForCommand)
}

// Send passes a command to the process that drives a run, and returns once it has
// been applied. It never drives the run itself: if no process does, the command is
// dropped, and the error is ErrNotRunning.
func (s *Squad) Send(ctx context.Context, run string, command Command) (*Status, error) {
	row := storedCommand(sched.Verb(command.Verb), "", command.Steps...)
	switch command.Verb {
	case VerbAnswer, VerbReject:
		row.Text = command.Text
	case VerbRetry:
		row.Text = commandDetails{Details: sched.Details{Retry: sched.RetryOptions{Hint: command.Text}}}.encode()
	case VerbApprove, VerbCancel, VerbLand:
	default:
		return nil, fmt.Errorf("there is no command %q", command.Verb)
	}
	return s.steer(ctx, run, row, func(_ context.Context, row store.Command, _ *lock.Lock) (*Status, error) {
		return nil, s.withdraw(row, fmt.Errorf("run %s is %w", row.Run, ErrNotRunning))
	})
}

func storedCommand(verb sched.Verb, text string, steps ...string) store.Command {
	return store.Command{Verb: store.Verb(verb), Tasks: steps, Text: text}
}

// ifStopped deals with a stored command whose run has no driver. It has the run's lock.
type ifStopped func(context.Context, store.Command, *lock.Lock) (*Status, error)

// steer stores a command for the run's driver, and waits until it has been applied.
func (s *Squad) steer(ctx context.Context, run string, command store.Command, stopped ifStopped) (*Status, error) {
	row, err := s.storeCommand(run, command)
	if err != nil {
		return nil, err
	}
	for {
		// The lock comes first. Once we hold it, nobody else can close the command.
		held, lockErr := lock.Try(s.db.LockPath(row.Run))
		row, err = s.db.Command(row.Seq)
		if err != nil || row.Done {
			held.Release()
		}
		switch {
		case err != nil:
			return nil, err
		case row.Refusal != "":
			return nil, marked(ErrRefused, errors.New(row.Refusal))
		case row.Done:
			return s.Status(row.Run)
		case lockErr == nil:
			defer held.Release()
			return stopped(ctx, row, held)
		case !errors.Is(lockErr, lock.ErrHeld):
			return nil, s.withdraw(row, lockErr)
		}
		select {
		case <-ctx.Done():
			return nil, s.withdraw(row, context.Cause(ctx))
		case <-time.After(commandPoll):
		}
	}
}

func (s *Squad) storeCommand(run string, row store.Command) (store.Command, error) {
	switch verb, isBlank := sched.Verb(row.Verb), strings.TrimSpace(row.Text) == ""; {
	case verb == sched.AnswerQuestion && isBlank:
		return row, errors.New("the answer is empty")
	case verb == sched.Reject && isBlank:
		return row, errors.New("the note is empty: say what is wrong with the work")
	}
	found, err := s.find(run)
	if err != nil {
		return store.Command{}, err
	}
	if err := s.refuseCommand(found, row.Verb); err != nil {
		return store.Command{}, marked(ErrRefused, err)
	}
	for _, id := range row.Tasks {
		if _, err := s.findStep(found.ID, id); err != nil {
			return store.Command{}, err
		}
	}
	row.Run = found.ID
	err = s.db.Write(func(tx *store.Tx) (err error) {
		row.Seq, err = tx.AddCommand(row)
		return err
	})
	return row, err
}

// driveForCommand becomes the driver of a stopped run, if the run accepts the command.
func (s *Squad) driveForCommand(ctx context.Context, row store.Command, held *lock.Lock) (*Status, error) {
	verb := sched.Verb(row.Verb)
	run, err := s.db.Run(row.Run)
	if err != nil {
		return nil, s.withdraw(row, err)
	}
	if verb != sched.Cancel {
		planLock, err := rerun.LockPlan(ctx, s.db, run)
		if err != nil {
			return nil, s.withdraw(row, err)
		}
		defer planLock.Release()
		// The lock's last holder may have replaced the run.
		run, err = s.db.Run(row.Run)
		if err != nil {
			return nil, s.withdraw(row, err)
		}
	}
	var onlyCommand sched.Verb
	greeting := "run " + run.ID + " goes on"
	if slices.Contains([]sched.Verb{sched.Cancel, sched.Land, sched.Take, sched.Undo}, verb) {
		onlyCommand = verb
		greeting = fmt.Sprintf("run %s is opened to %s", run.ID, verb)
	}
	d, err := s.reopen(ctx, run, Limits{}, held, onlyCommand)
	if err != nil {
		return nil, s.withdraw(row, err)
	}
	command, err := d.readCommand(row)
	if err != nil {
		return nil, d.closeAfter(s.withdraw(row, err))
	}
	if refusal := d.state.ValidateCommand(command); refusal != "" {
		return nil, d.closeAfter(s.withdraw(row, marked(ErrRefused, errors.New(refusal))))
	}
	return d.drive(ctx, greeting, nil)
}

// withdraw closes a command that will not be applied, and returns why.
func (s *Squad) withdraw(row store.Command, why error) error {
	return errors.Join(why, s.db.Write(func(tx *store.Tx) error { return tx.FinishCommand(row.Seq, why.Error()) }))
}
