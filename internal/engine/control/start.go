package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// newRun is a run that has yet to begin.
type newRun struct {
	job     config.Job
	row     store.Run
	steps   []sched.Step
	history *rerun.History

	// These are gathered while the run is proved fit to start.
	choseProvider bool
	warnings      []string
	baseChecks    []store.Check
}

// Run starts a run of a plan, resumes its latest, or gives a live one the edit.
func (c *Control) Run(ctx context.Context, job config.Job) (*Result, error) {
	if job.Plan != nil {
		job.Plan = sched.WithWholes(job.Plan)
	}
	if err := job.Validate(); err != nil {
		return nil, err
	}
	next, err := c.describeRun(job)
	if err != nil {
		return nil, err
	}
	next.history, err = rerun.Open(c.Repo, c.DB, next.row)
	if errors.Is(err, ErrRunning) {
		return c.addToLiveRun(ctx, next, err)
	}
	if err != nil {
		return nil, err
	}
	defer next.history.Close()
	if !job.Again {
		result, err := c.buildOnEarlierRuns(ctx, next)
		if result != nil || err != nil {
			return result, err
		}
	}
	d, err := c.begin(ctx, next)
	if err != nil {
		return nil, err
	}
	return c.drive(ctx, d, c.greeting(next), next.warnings)
}

// describeRun finds a job's target and the commit to start from.
func (c *Control) describeRun(job config.Job) (*newRun, error) {
	if slices.ContainsFunc(job.Plan.Steps, func(step plan.Step) bool { return step.Branch != "" }) {
		job.Source = "" // a branch is verified afresh each time
	}
	target, base, err := c.Repo.Target(job.Config.Into, job.Config.NoLand)
	if err != nil {
		return nil, err
	}
	job.Config.Into = target
	// A server starts runs long after it has read the config.
	if job.ID != "" && job.Config.Origin != nil && c.Reread != nil {
		job.Config, _, err = c.Reread(job.Config, base, base)
		if err != nil {
			return nil, err
		}
	}
	if path, inside := c.Repo.Relative(job.Source); inside && filepath.IsAbs(job.Source) {
		job.Config.Protect = append(slices.Clone(job.Config.Protect), glob.Escape(path))
	}

	now := time.Now()
	id := cmp.Or(job.ID, stored.NewRunID(now))
	steps := sched.NewSteps(job.Plan)
	aliases := store.Aliases(sched.IDs(steps))
	for i := range steps {
		steps[i].Alias = aliases[steps[i].ID]
	}
	return &newRun{job: job, steps: steps, warnings: job.Plan.Warnings(), row: store.Run{
		ID:      id,
		Repo:    c.Repo.Common,
		Source:  job.Source,
		Title:   job.Plan.Title,
		Target:  target,
		Branch:  stored.BranchPrefix(id) + "all",
		Base:    base,
		Tip:     base,
		Landed:  base,
		State:   store.RunRunning,
		Created: now,

		Worktree: cmp.Or(job.Worktree, c.Repo.Worktree()),
	}}, nil
}

// begin proves that the run can go ahead, and only then stores it as running.
func (c *Control) begin(ctx context.Context, next *newRun) (*driver.Driver, error) {
	id := next.row.ID
	if err := c.refuseIfAgentsLiveOn(next.history); err != nil {
		return nil, err
	}
	if err := c.pinBranches(next); err != nil {
		return nil, err
	}
	if err := c.checkTarget(ctx, next); err != nil {
		return nil, err
	}
	var err error
	next.choseProvider, err = c.ChooseProvider(&next.job.Config, next.steps)
	if err != nil {
		return nil, err
	}
	agents := c.FindAgents(next.job.Config, next.steps)
	if err := agents.RefuseMissing(next.job.Config, next.steps); err != nil {
		return nil, err
	}
	held, err := lock.Try(c.DB.LockPath(id))
	// This is asked with the lock held, since a starting run replaces any row with its id.
	if _, findErr := c.DB.Run(id); !errors.Is(findErr, store.ErrNotFound) {
		held.Release()
		return nil, cmp.Or(findErr, fmt.Errorf("there is a run %s already", id))
	}
	if err != nil {
		return nil, fmt.Errorf("start run %s: %w", id, err)
	}
	e, err := c.checkAndStore(ctx, next, agents)
	if err != nil {
		held.Release()
		return nil, err
	}
	return c.NewDriver(e, next.row, held, next.steps, driver.Opening{}), nil
}

func (c *Control) checkAndStore(ctx context.Context, next *newRun, agents driver.Agents) (*driver.Engine, error) {
	e, warnings, err := c.NewEngine(next.row.ID, next.job.Config, agents)
	if err != nil {
		_ = os.RemoveAll(c.DB.RunDir(next.row.ID)) // the refusal matters more
		return nil, err
	}
	if err := e.BeginFleet(ctx, next.row.Base); err != nil {
		return nil, errors.Join(e.CloseAfter(err), os.RemoveAll(c.DB.RunDir(next.row.ID)))
	}
	next.warnings = append(warnings, next.warnings...)
	next.row, err = stored.WithConfig(next.row, next.job.Config)
	if err != nil {
		return nil, e.CloseAfter(err)
	}
	if err := c.checkBase(ctx, e, next); err != nil {
		return nil, e.CloseAfter(err)
	}
	if err := c.storeRun(next); err != nil {
		return nil, e.CloseAfter(err)
	}
	return e, nil
}

// storeRun replaces the starting run with one that has begun.
func (c *Control) storeRun(next *newRun) error {
	return c.DB.Write(func(tx *store.Tx) error {
		if err := tx.MakeRoomFor(next.row.ID); err != nil {
			return err
		}
		if err := next.create(tx, next.row); err != nil {
			return err
		}
		return errors.Join(tx.AddChecks(next.baseChecks), next.history.Replace(tx, next.steps))
	})
}

// create stores a row of the run, with its plan and its steps.
func (next *newRun) create(tx *store.Tx, row store.Run) error {
	planned, err := json.Marshal(next.job.Plan)
	if err != nil {
		return err
	}
	tasks := make([]store.Task, len(next.steps))
	for i, step := range next.steps {
		tasks[i] = stored.Task(row.ID, step)
	}
	return tx.CreateRun(row, string(planned), tasks)
}

// greeting returns the text of a new run's first event.
func (c *Control) greeting(next *newRun) string {
	row := next.row
	greeting := fmt.Sprintf("run %s: %s on %s (%s)",
		row.ID, text.Count(len(next.steps), "step"), row.Target, text.ShortCommit(row.Base))
	if done := len(next.doneBefore()); done > 0 {
		greeting += fmt.Sprintf(", %d already done", done)
	}
	if next.choseProvider {
		greeting += "; no provider is named, so the agent is " + next.job.Config.Provider[0]
	}
	hasWorker := func(step sched.Step) bool { return step.Branch == "" }
	if slices.ContainsFunc(next.steps, hasWorker) && c.Repo.HasUncommitted() {
		greeting += "; workers do not see your uncommitted changes"
	}
	return greeting
}

// doneBefore returns the steps that are ticked, or that earlier runs have landed.
func (next *newRun) doneBefore() []sched.Step {
	return slices.DeleteFunc(slices.Clone(next.steps), func(step sched.Step) bool { return !step.DoneBefore() })
}

// refuseIfAgentsLiveOn returns an error if a new run would replace one whose agents
// have outlived their driver. Nothing could join or stop them after that.
func (c *Control) refuseIfAgentsLiveOn(history *rerun.History) error {
	latest, found := history.Latest()
	if !found || !latest.Unfinished() {
		return nil
	}
	workers, err := c.DB.Placements(latest.ID)
	if err != nil || len(workers) == 0 {
		return err
	}
	steps, err := stored.Steps(c.DB, latest.ID)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if step.Stage == sched.Working && workers[step.ID] != "" {
			return fmt.Errorf("step %s of run %s may still be at work on %s: join it with "+
				"`ralph squad resume %[2]s`, or stop it with `ralph squad cancel --run %[2]s`",
				step.ID, latest.ID, workers[step.ID])
		}
	}
	return nil
}
