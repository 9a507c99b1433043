package control

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// This file decides what it means to run a plan that has been run before.

// buildOnEarlierRuns gives the new run's steps what earlier runs have done. It
// returns a Result if no new run is needed: the latest one has been resumed, or
// had done everything.
func (c *Control) buildOnEarlierRuns(ctx context.Context, next *newRun) (*Result, error) {
	job := next.job
	latest, found := next.history.Latest()
	same := found && c.isSameJob(latest, job)
	if same && job.ID == "" && len(job.Redo) == 0 {
		canGoOn, err := next.history.CanGoOn(latest)
		if err != nil {
			return nil, err
		}
		if canGoOn {
			limits := config.Limits{Budget: &job.Config.Budget, Jobs: job.Config.Jobs, CheckJobs: job.Config.CheckJobs}
			result, err := c.resume(ctx, latest.ID, limits)
			next.addWarningsTo(result)
			return result, err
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
	stillOnItsBranch := job.Config.NoLand && same && latest.Base == next.row.Base && c.branchIsAtTip(latest)
	if !allLanded && !stillOnItsBranch {
		return nil, nil
	}
	return upToDate(latest, next), nil
}

// isSameJob reports whether a run had the job's plan and settings, limits apart.
func (c *Control) isSameJob(run store.Run, job config.Job) bool {
	var then config.Config
	if json.Unmarshal([]byte(run.Config), &then) != nil {
		return false
	}
	now := job.Config
	now.Origin = then.Origin
	now.Budget = then.Budget
	now.Jobs = then.Jobs
	now.CheckJobs = then.CheckJobs
	if len(now.Provider) == 0 {
		now.Provider = then.Provider
	}
	planned, err := c.planAsGiven(run, job.Plan)
	return err == nil && encodesTo(job.Plan, planned) && encodesTo(now, run.Config)
}

// planAsGiven returns a run's plan as JSON, without the steps that it has made for findings.
func (c *Control) planAsGiven(run store.Run, now *plan.Plan) (string, error) {
	encoded, err := c.DB.Plan(run.ID)
	if err != nil {
		return "", err
	}
	var given plan.Plan
	if err := json.Unmarshal([]byte(encoded), &given); err != nil {
		return "", err
	}
	given.Steps = slices.DeleteFunc(given.Steps, func(step plan.Step) bool { return step.Mends != nil })
	// A lone step with findings makes itself a section if the gate is red.
	if len(now.Steps) == 1 && len(given.Steps) == 2 && given.Steps[0].Findings != "" && given.Steps[1].Whole {
		given.Steps = given.Steps[:1]
		given.Steps[0].Together = ""
	}
	again, err := json.Marshal(given)
	return string(again), err
}

func encodesTo[T any](value T, want string) bool {
	encoded, err := json.Marshal(value)
	return err == nil && string(encoded) == want
}

func (c *Control) branchIsAtTip(run store.Run) bool {
	commit, err := c.Repo.Branch(run.Branch)
	return err == nil && commit == run.Tip
}

// upToDate returns the latest run, with what has been noticed since it ended.
func upToDate(latest store.Run, next *newRun) *Result {
	result := &Result{Run: latest.ID, UpToDate: true, Warnings: next.warnings}
	for _, step := range next.steps {
		if step.Earlier != nil && step.Earlier.RevertedBy != "" {
			result.Reverted = append(result.Reverted, step.ID)
		}
	}
	return result
}

// addWarningsTo gives the job's warnings to the result, if any, of a run that began earlier.
func (next *newRun) addWarningsTo(result *Result) {
	if result != nil {
		result.Warnings = append(result.Warnings, next.warnings...)
	}
}
