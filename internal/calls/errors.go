package calls

import (
	"errors"

	"github.com/ralph-squad/ralph/internal/project/machines"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
)

// causes holds the errors that a caller tells apart, by the names under which they are stored.
var causes = map[string]error{
	"red-base":    squad.ErrRedBase,
	"unavailable": machines.ErrUnavailable,
	"blocked":     squad.ErrBlocked,
}

// setError stores with a call what has stopped its run.
func setError(call *store.Call, err error) {
	call.Error = err.Error()
	for name, cause := range causes {
		if errors.Is(err, cause) {
			call.Cause = name
		}
	}
}

// callError is that error as a caller gets it.
type callError struct{ call store.Call }

func (e callError) Error() string { return e.call.Error }
func (e callError) Unwrap() error { return causes[e.call.Cause] }
