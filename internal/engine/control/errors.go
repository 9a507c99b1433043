package control

import (
	"errors"

	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
)

// Errors that callers can tell apart with errors.Is. The error itself says more.
var (
	// ErrNoRun means that the repository has no such run, or none at all.
	ErrNoRun = errors.New("no such run")
	// ErrNoStep means that the run has no such step.
	ErrNoStep = errors.New("no such step")
	// ErrRunning means that another process is driving the run or its plan.
	ErrRunning = rerun.ErrRunning
	// ErrNotRunning means that no process is driving the run.
	ErrNotRunning = errors.New("not running")
	// ErrRedBase means that set-up or the gate fails on the run's base.
	ErrRedBase = driver.ErrRedBase
	// ErrRefused means that a command does not fit the state of its run or step.
	ErrRefused = errors.New("the command is refused")
)

// markedError is an error that also matches one of the errors above.
type markedError struct {
	error
	mark error
}

func (e markedError) Unwrap() []error { return []error{e.error, e.mark} }

func marked(mark, err error) error { return markedError{error: err, mark: mark} }
