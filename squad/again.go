package squad

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/store"
)

// This file decides what it means to run a plan that has been run before.

// buildOnEarlierRuns gives the new run's steps what earlier runs have done. It
// returns a Status if no new run is needed: the latest one has been resumed, or
// had done everything.
func (s *Squad) buildOnEarlierRuns(ctx context.Context, next *newRun) (*Status, error) {
	job := next.job
	latest, found := next.history.Latest()
	if !found {
		return nil, nil
	}
	same := s.isSameJob(latest, job)
	if same && job.ID == "" && len(job.Redo) == 0 {
		canGoOn, err := next.history.CanGoOn(latest)
		if err != nil {
			return nil, err
		}
		if canGoOn {
			limits := Limits{Budget: &job.Config.Budget, Jobs: job.Config.Jobs, CheckJobs: job.Config.CheckJobs}
			status, err := s.resume(ctx, latest.ID, limits)
			next.addWarningsTo(status)
			return status, err
		}
	}

	carried, err := next.history.Carry(next.steps, rerun.Wishes{Redo: job.Redo, Outdated: job.Outdated})
	if err != nil {
		return nil, err
	}
	next.warnings = append(next.warnings, carried.Warnings...)
	if latest.State != store.RunFinished || carried.Rewritten || len(job.Redo) > 0 {
		return nil, nil
	}
	allLanded := len(next.doneBefore()) == len(next.steps)
	stillOnItsBranch := job.Config.NoLand && same && latest.Base == next.row.Base && s.branchIsAtTip(latest)
	if !allLanded && !stillOnItsBranch {
		return nil, nil
	}
	return s.upToDateStatus(latest, next)
}

// isSameJob reports whether a run had the job's plan and settings, limits apart.
func (s *Squad) isSameJob(run store.Run, job Job) bool {
	var then Config
	if json.Unmarshal([]byte(run.Config), &then) != nil {
		return false
	}
	now := job.Config
	now.Budget = then.Budget
	now.Jobs = then.Jobs
	now.CheckJobs = then.CheckJobs
	if len(now.Provider) == 0 {
		now.Provider = then.Provider
	}
	planned, err := s.db.Plan(run.ID)
	return err == nil && encodesTo(job.Plan, planned) && encodesTo(now, run.Config)
}

func encodesTo[T any](value T, want string) bool {
	encoded, err := json.Marshal(value)
	return err == nil && string(encoded) == want
}

func (s *Squad) branchIsAtTip(run store.Run) bool {
	commit, err := s.repo.Branch(run.Branch)
	return err == nil && commit == run.Tip
}

// upToDateStatus returns the latest run, with what has been noticed since it ended.
func (s *Squad) upToDateStatus(latest store.Run, next *newRun) (*Status, error) {
	status, err := s.status(latest)
	if err != nil {
		return nil, err
	}
	status.UpToDate = true
	for _, step := range next.steps {
		if step.Earlier != nil && step.Earlier.RevertedBy != "" {
			status.Reverted = append(status.Reverted, step.ID)
		}
	}
	next.addWarningsTo(status)
	return status, nil
}

// addWarningsTo gives the job's warnings to the status, if any, of a run that began earlier.
func (next *newRun) addWarningsTo(status *Status) {
	if status == nil {
		return
	}
	for _, warning := range next.warnings {
		if !slices.Contains(status.Warnings, warning) {
			status.Warnings = append(status.Warnings, warning)
		}
	}
}
