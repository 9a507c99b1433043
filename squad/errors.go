package squad

import (
	"github.com/ralph-squad/ralph/internal/engine/control"
	"github.com/ralph-squad/ralph/worktree"
)

// Errors that callers can tell apart with errors.Is. The error itself says more.
var (
	// ErrNoRun means that the repository has no such run, or none at all.
	ErrNoRun = control.ErrNoRun
	// ErrNoStep means that the run has no such step.
	ErrNoStep = control.ErrNoStep
	// ErrRunning means that another process is driving the run or its plan.
	ErrRunning = control.ErrRunning
	// ErrNotRunning means that no process is driving the run.
	ErrNotRunning = control.ErrNotRunning
	// ErrRedBase means that set-up or the gate fails on the run's base. If work had
	// started by then, the run waits, and can be resumed once the target is mended.
	ErrRedBase = control.ErrRedBase
	// ErrBlocked means that the target is a remote's branch, which cannot say yet what a push has done.
	ErrBlocked = worktree.ErrBlocked
	// ErrRefused means that a command does not fit the state of its run or step.
	ErrRefused = control.ErrRefused
)
