package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/internal/project/machines"
	"github.com/ralph-squad/ralph/squad"
)

// The exit codes.
const (
	exitDone        = 0
	exitFailed      = 1
	exitRefused     = 2
	exitWaiting     = 3
	exitInterrupted = 130
)

// exitError is an error that chooses the exit code. A command returns any other
// error to say that it was refused and nothing ran.
type exitError struct {
	code int
	// cause is the message to print, or nil if the command's output says enough.
	cause error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit %d: %v", e.code, e.cause) }

// exitWith returns an error that ends the program with code. The cause may be nil.
func exitWith(code int, cause error) error { return &exitError{code: code, cause: cause} }

// exitCodeOfError turns what a command returned into the exit code, and the
// message to print, if any.
func exitCodeOfError(ctx context.Context, err error) (code int, message error) {
	if err == nil {
		return exitDone, nil
	}
	if chosen, ok := errors.AsType[*exitError](err); ok {
		return chosen.code, chosen.cause
	}
	if ctx.Err() != nil {
		return exitInterrupted, errors.New("interrupted")
	}
	if waitsForOutside(err) {
		return exitWaiting, err
	}
	return exitRefused, err
}

// waitsForOutside reports whether a run has stopped for want of its fleet or its remote.
func waitsForOutside(err error) bool {
	return errors.Is(err, machines.ErrUnavailable) || errors.Is(err, squad.ErrBlocked)
}

func exitCodeOfRun(state squad.RunState) int {
	switch state {
	case squad.RunFinished, squad.RunRunning:
		return exitDone
	case squad.RunRefused:
		return exitRefused
	case squad.RunWaiting:
		return exitWaiting
	case squad.RunInterrupted, squad.RunCanceled:
		return exitInterrupted
	}
	return exitFailed
}
