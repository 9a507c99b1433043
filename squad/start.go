package squad

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/database/retention"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// Job is a plan to run.
type Job struct {
	Plan   *plan.Plan
	Config Config
	// Source names the plan. Runs of the same Source and target build on each
	// other: a step that has landed does not run again. An absolute path in the
	// repository is also protected. Empty links the run to no other.
	Source string
	// Again runs every step, whatever earlier runs have done.
	Again bool
	// Redo holds the ids of steps to run whatever earlier runs have done, such
	// as one that was reverted.
	Redo []string
	// Outdated, if set, is asked of each step that an earlier run has done, with
	// the files that have changed on the target since. True runs the step again.
	Outdated func(step plan.Step, changed []string) bool
	// ID, if set, is the new run's id: letters, digits and "-".
	ID string
}

// newRun is a run that has yet to begin.
type newRun struct {
	job     Job
	row     store.Run
	steps   []sched.Step
	history *rerun.History

	// These are gathered while the run is proved fit to start.
	choseProvider bool
	warnings      []string
	baseChecks    []store.Check
}

// Run runs a plan until nothing more can be done without a person, or until ctx
// ends, which interrupts the run and saves its work. A step that fails is no
// error: the Status tells. With an error, a nil Status means that nothing ran.
//
// If the latest run of the same Source is unfinished and has the same plan and
// settings, Run resumes it. If that run is still going, Run gives it the plan's new
// steps and returns at once; with no new step, the error is ErrRunning.
func (s *Squad) Run(ctx context.Context, job Job) (*Status, error) {
	if err := job.Validate(); err != nil {
		return nil, err
	}
	next, err := s.describeRun(job)
	if err != nil {
		return nil, err
	}
	next.history, err = rerun.Open(s.repo, s.db, next.row)
	if errors.Is(err, ErrRunning) {
		return s.addToLiveRun(ctx, next, err)
	}
	if err != nil {
		return nil, err
	}
	defer next.history.Close()
	if !job.Again {
		status, err := s.buildOnEarlierRuns(ctx, next)
		if status != nil || err != nil {
			return status, err
		}
	}
	d, err := s.begin(ctx, next)
	if err != nil {
		return nil, err
	}
	return d.drive(ctx, s.greeting(next), next.warnings)
}

// describeRun finds a job's target and the commit to start from.
func (s *Squad) describeRun(job Job) (*newRun, error) {
	if slices.ContainsFunc(job.Plan.Steps, func(step plan.Step) bool { return step.Branch != "" }) {
		job.Source = "" // a branch is verified afresh each time
	}
	target, base, err := s.repo.Target(job.Config.Into, job.Config.NoLand)
	if err != nil {
		return nil, err
	}
	job.Config.Into = target
	if path, inside := s.repo.Relative(job.Source); inside && filepath.IsAbs(job.Source) {
		job.Config.Protect = append(slices.Clone(job.Config.Protect), glob.Escape(path))
	}

	now := time.Now()
	id := job.ID
	if id == "" {
		id = now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
	}
	steps := sched.NewSteps(job.Plan)
	aliases := store.Aliases(sched.IDs(steps))
	for i := range steps {
		steps[i].Alias = aliases[steps[i].ID]
	}
	return &newRun{job: job, steps: steps, warnings: job.Plan.Warnings(), row: store.Run{
		ID:      id,
		Repo:    s.repo.Common,
		Source:  job.Source,
		Title:   job.Plan.Title,
		Target:  target,
		Branch:  stored.BranchPrefix(id) + "all",
		Base:    base,
		Tip:     base,
		Landed:  base,
		State:   store.RunRunning,
		Created: now,
	}}, nil
}

// begin proves that the run can go ahead, and only then stores it as running.
func (s *Squad) begin(ctx context.Context, next *newRun) (*driver, error) {
	id := next.row.ID
	if err := s.refuseIfAgentsLiveOn(next.history); err != nil {
		return nil, err
	}
	if err := s.pinBranches(next.steps); err != nil {
		return nil, err
	}
	var err error
	next.choseProvider, err = s.chooseProvider(&next.job.Config, next.steps)
	if err != nil {
		return nil, err
	}
	agents := s.findAgents(next.job.Config, next.steps)
	if err := agents.refuseMissing(next.job.Config, next.steps); err != nil {
		return nil, err
	}
	held, err := lock.Try(s.db.LockPath(id))
	// This is asked with the lock held, since a starting run replaces any row with its id.
	if _, findErr := s.db.Run(id); !errors.Is(findErr, store.ErrNotFound) {
		held.Release()
		return nil, cmp.Or(findErr, fmt.Errorf("there is a run %s already", id))
	}
	if err != nil {
		return nil, fmt.Errorf("start run %s: %w", id, err)
	}
	e, err := s.checkAndStore(ctx, next, agents)
	if err != nil {
		held.Release()
		return nil, err
	}
	return s.newDriver(e, next.row, held, next.steps, opening{}), nil
}

// pinBranches fixes the commit of each branch that the plan is to merge.
func (s *Squad) pinBranches(steps []sched.Step) error {
	for _, step := range sched.Pointers(steps) {
		if step.Branch == "" {
			continue
		}
		commit, err := s.repo.Resolve(step.Branch)
		if err != nil {
			return err
		}
		if commit == "" {
			return fmt.Errorf("step %s: %w", step.ID, s.repo.UnknownBranch(step.Branch))
		}
		step.Pin(commit)
	}
	return nil
}

func (s *Squad) checkAndStore(ctx context.Context, next *newRun, agents agentSet) (*engine, error) {
	e, warnings, err := s.newEngine(next.row.ID, next.job.Config, agents)
	if err != nil {
		_ = os.RemoveAll(s.db.RunDir(next.row.ID)) // the refusal matters more
		return nil, err
	}
	if err := e.beginFleet(ctx, next.row.Base); err != nil {
		return nil, errors.Join(e.closeAfter(err), os.RemoveAll(s.db.RunDir(next.row.ID)))
	}
	next.warnings = append(warnings, next.warnings...)
	config, err := json.Marshal(next.job.Config)
	if err != nil {
		return nil, e.closeAfter(err)
	}
	next.row.Config = string(config)
	if err := s.checkBase(ctx, e, next); err != nil {
		return nil, e.closeAfter(err)
	}
	if err := s.storeRun(next); err != nil {
		return nil, e.closeAfter(err)
	}
	return e, nil
}

// storeRun replaces the starting run with one that has begun.
func (s *Squad) storeRun(next *newRun) error {
	return s.db.Write(func(tx *store.Tx) error {
		if err := retention.MakeRoomFor(tx, next.row.ID); err != nil {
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
func (s *Squad) greeting(next *newRun) string {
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
	if slices.ContainsFunc(next.steps, hasWorker) && s.repo.HasUncommitted() {
		greeting += "; workers do not see your uncommitted changes"
	}
	return greeting
}

// doneBefore returns the steps that are ticked, or that earlier runs have landed.
func (next *newRun) doneBefore() []sched.Step {
	return slices.DeleteFunc(slices.Clone(next.steps), func(step sched.Step) bool { return !step.DoneBefore() })
}
