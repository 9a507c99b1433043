package squad

import (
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

// Run runs a plan until nothing more can be done without a person, or until ctx
// ends, which interrupts the run and saves its work. A step that fails is no
// error: the Status tells. With an error, a nil Status means that nothing ran.
//
// If the latest run of the same Source is unfinished and has the same plan and
// settings, Run resumes it.
func (s *Squad) Run(ctx context.Context, job Job) (*Status, error) {
	if err := job.Validate(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(job.Plan.Steps, func(s plan.Step) bool { return s.Branch != "" }) {
		job.Source = "" // a branch is verified afresh each time
	}
	run, err := s.newRun(job)
	if err != nil {
		return nil, err
	}
	job.Config.Into = run.Target
	if path, inside := s.repo.Relative(job.Source); inside && filepath.IsAbs(job.Source) {
		job.Config.Protect = append(slices.Clone(job.Config.Protect), glob.Escape(path))
	}
	past, err := s.history(run)
	if err != nil {
		return nil, err
	}
	defer past.close()
	if !job.Again {
		unfinished, err := past.unfinished(job)
		if err != nil {
			return nil, err
		}
		if unfinished != "" {
			limits := Limits{Budget: &job.Config.Budget, Jobs: job.Config.Jobs, CheckJobs: job.Config.CheckJobs}
			return s.resume(ctx, unfinished, limits)
		}
	}
	steps := newGraph(run.ID, job.Plan)
	for id, alias := range store.Aliases(idsOf(steps.steps)) {
		steps.byID[id].task.Alias = alias
	}
	for _, id := range job.Redo {
		if steps.byID[id] == nil {
			known := text.List(idsOf(steps.steps), 10)
			return nil, fmt.Errorf("--redo: the plan has no step %q: its steps are %s", id, known)
		}
	}
	if !job.Again {
		if status, err := past.carry(steps, job); status != nil || err != nil {
			return status, err
		}
	}
	d, err := s.begin(ctx, run, job, steps, past)
	if err != nil {
		return nil, err
	}
	return d.drive(ctx)
}

// newRun finds the target and the commit to start from.
func (s *Squad) newRun(job Job) (store.Run, error) {
	now := time.Now()
	run := store.Run{ID: job.ID, Repo: s.repo.Common, Source: job.Source, Title: job.Plan.Title, State: store.RunRunning, Created: now}
	if run.ID == "" {
		run.ID = now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
	}
	run.Branch = branchPrefix(run.ID) + "all"
	var err error
	run.Target, run.Base, err = s.repo.Target(job.Config.Into, job.Config.NoLand)
	run.Tip, run.Landed = run.Base, run.Base
	return run, err
}

// begin proves that the run can go ahead, and only then stores it.
func (s *Squad) begin(ctx context.Context, run store.Run, job Job, steps graph, past *history) (_ *driver, err error) {
	if err := s.pinBranches(steps); err != nil {
		return nil, err
	}
	chosen, err := s.chooseAgents(&job.Config, steps)
	if err != nil {
		return nil, err
	}
	if _, err := s.db.Run(run.ID); err == nil {
		return nil, fmt.Errorf("there is a run %s already", run.ID)
	}
	held, err := lock.Try(s.db.LockPath(run.ID))
	if err != nil {
		return nil, fmt.Errorf("start run %s: %w", run.ID, err)
	}
	d, err := s.newDriver(run, job.Config, steps, held)
	defer func() {
		if err != nil {
			if d != nil {
				_ = d.close() // the refusal matters more
			}
			held.Release()
			_ = os.RemoveAll(s.db.RunDir(run.ID))
		}
	}()
	if err != nil {
		return nil, err
	}
	if err := d.preflight(ctx); err != nil {
		return nil, err
	}
	d.warnings = append(d.warnings, past.warnings...)
	config, err := json.Marshal(job.Config)
	if err != nil {
		return nil, err
	}
	planned, err := json.Marshal(job.Plan)
	if err != nil {
		return nil, err
	}
	d.run.Config, d.greeting = string(config), greeting(run, job.Config, steps, chosen)
	if slices.ContainsFunc(steps.steps, func(s *step) bool { return s.Branch == "" }) && s.repo.HasUncommitted() {
		d.greeting += "; workers do not see your uncommitted changes"
	}
	tasks := make([]store.Task, len(steps.steps))
	for i, step := range steps.steps {
		tasks[i] = step.stored()
	}
	if err := s.db.Write(func(tx *store.Tx) error {
		if err := tx.CreateRun(d.run, string(planned), tasks); err != nil {
			return err
		}
		return errors.Join(tx.AddChecks(d.baseChecks), past.replace(tx, steps, run.ID))
	}); err != nil {
		return nil, err
	}
	return d, nil
}

// pinBranches fixes the commit of each branch that the plan is to merge.
func (s *Squad) pinBranches(steps graph) error {
	for _, step := range steps.where(func(s *step) bool { return s.Branch != "" }) {
		commit, err := s.repo.Resolve(step.Branch)
		if err != nil {
			return err
		}
		if commit == "" {
			return fmt.Errorf("step %s: %w", step.ID, s.repo.UnknownBranch(step.Branch))
		}
		step.pin(commit)
	}
	return nil
}

// pin makes a commit of the step's Branch the work to verify.
func (s *step) pin(commit string) {
	s.notes = notes{Approved: s.notes.Approved, Source: commit, Work: work{Snapshot: commit}, Ready: &readyWork{From: "branch " + s.Branch}}
}
