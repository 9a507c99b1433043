package plan

import (
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// Error is a mistake in a plan.
type Error struct {
	// File is empty for a plan that was built in Go.
	File string
	// Line counts from 1. It is 0 for a mistake in the plan as a whole.
	Line  int
	Cause string
	Fix   string
}

// Error returns "file:line: cause; fix", without the parts that are unknown.
func (e *Error) Error() string {
	msg := e.Cause
	if e.Fix != "" {
		msg += "; " + e.Fix
	}
	switch {
	case e.File != "" && e.Line > 0:
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, msg)
	case e.File != "":
		return e.File + ": " + msg
	case e.Line > 0:
		return fmt.Sprintf("line %d: %s", e.Line, msg)
	}
	return msg
}

// errorAt returns an *Error. The cause is a format string for the arguments.
func errorAt(line int, fix, cause string, args ...any) error {
	return &Error{Line: line, Cause: fmt.Sprintf(cause, args...), Fix: fix}
}

// suggest returns fix, after a "did you mean" if one of the options is close to word.
func suggest(word string, options []string, fix string) string {
	if near := text.Nearest(word, options); near != "" {
		return fmt.Sprintf("did you mean %q? Otherwise %s", near, fix)
	}
	return fix
}

// clip shortens the user's text for a message.
func clip(s string) string {
	if len(s) <= 80 {
		return s
	}
	return strings.ToValidUTF8(s[:77], "") + "..."
}
