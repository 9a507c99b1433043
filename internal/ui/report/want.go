package report

import "github.com/ralph-squad/ralph/squad"

// Want is what a person can do for a step, besides canceling it.
type Want string

// What a step can want. The web page's templates use these strings.
const (
	WantsNothing Want = ""
	// WantsReview means that its held work is to be approved or rejected.
	WantsReview Want = "review"
	// WantsSubmit means that a person has taken it.
	WantsSubmit Want = "submit"
	WantsAnswer Want = "answer"
	// WantsStart means that it needs approval before its worker starts.
	WantsStart Want = "start"
	WantsRetry Want = "retry"
)

// WantOf says what a step wants from a person, in a run of this state.
func WantOf(run squad.RunState, step squad.StepStatus) Want {
	switch {
	case run == squad.RunReplaced, step.Undone:
		return WantsNothing
	case step.Held:
		return WantsReview
	case step.Taken:
		return WantsSubmit
	case step.Question != "":
		return WantsAnswer
	case step.State == squad.StateInputRequired:
		return WantsStart
	case len(step.Undoes) > 0:
		return WantsNothing // one that has failed cannot be retried
	case step.State == squad.StateFailed, step.State == squad.StateCanceled:
		return WantsRetry
	}
	return WantsNothing
}

// NeedsPerson reports whether a step waits for a person, or has failed. One that
// was canceled or skipped can be retried, but does not ask for it.
func NeedsPerson(run squad.RunState, step squad.StepStatus) bool {
	return WantOf(run, step) != WantsNothing && step.State != squad.StateCanceled
}

// MayCancel reports whether a step has yet to end, in a run that can go on.
func MayCancel(run squad.RunState, step squad.StepStatus) bool {
	switch step.State {
	case squad.StateSubmitted, squad.StateWorking, squad.StateInputRequired:
		return run != squad.RunReplaced
	}
	return false
}
