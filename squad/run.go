package squad

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/control"
	"github.com/ralph-squad/ralph/squad/plan"
)

// Run runs a plan until nothing more can be done without a person, or until ctx
// ends, which interrupts the run and saves its work. A step that fails is no
// error: the Status tells. With an error, a nil Status means that nothing ran.
//
// If the latest run of the same Source is unfinished and has the same plan and
// settings, Run resumes it. If that run is still going, Run gives it the plan's
// edit and returns at once; with no edit, the error is ErrRunning.
func (s *Squad) Run(ctx context.Context, job Job) (*Status, error) {
	return s.statusAfter(s.control.Run(ctx, job))
}

// Resume goes on with a run that was interrupted, that crashed or that waits.
// It ends and returns as Run does.
func (s *Squad) Resume(ctx context.Context, run string, limits Limits) (*Status, error) {
	return s.statusAfter(s.control.Resume(ctx, run, limits))
}

// SetLimits changes the limits of a run that has stopped, for when a command such
// as Retry resumes it. It starts no work.
func (s *Squad) SetLimits(run string, limits Limits) error {
	return s.control.SetLimits(run, limits)
}

// Try runs set-up, the gate and each step's acceptance on the job's target, in the
// clean room. No worker starts, and no run is stored.
func (s *Squad) Try(ctx context.Context, job Job) (*Trial, error) {
	return s.control.Try(ctx, job)
}

// FirstRound runs the Findings command of the job's first step on the target, in the clean room, and
// returns the steps that would mend what it reports. The warning names the files that would get none.
func (s *Squad) FirstRound(ctx context.Context, job Job) (steps []plan.Step, warning string, _ error) {
	return s.control.FirstRound(ctx, job)
}

// statusAfter returns the status of the run that a call has acted on, with the call's error.
func (s *Squad) statusAfter(result *control.Result, err error) (*Status, error) {
	if result == nil {
		return nil, err
	}
	status, readErr := s.Status(result.Run)
	if readErr != nil {
		return &Status{Run: result.Run, State: RunInterrupted}, cmp.Or(err, readErr)
	}
	status.UpToDate = result.UpToDate
	status.Reverted = result.Reverted
	status.Added = result.Added
	status.Edited = result.Edited
	for _, warning := range result.Warnings {
		if !slices.Contains(status.Warnings, warning) {
			status.Warnings = append(status.Warnings, warning)
		}
	}
	return status, err
}
