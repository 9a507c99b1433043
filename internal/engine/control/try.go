package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/examine"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// Trial says how a plan's checks end on the target, before any work is done.
type Trial struct {
	Target string `json:"target"`
	Commit string `json:"commit"`
	// GateFailure says how the gate fails, if it does.
	GateFailure string `json:"gate_failure,omitempty"`
	// Gate has an entry for each command of the gate that ran.
	Gate []CommandTrial `json:"-"`
	// Steps has an entry for each step that is not ticked.
	Steps []StepTrial `json:"steps"`
}

// CommandTrial is one command of a Trial's gate.
type CommandTrial struct {
	Command string
	// Output is the end of what it printed, and Tests counts the tests in its JUnit reports.
	Output string
	Tests  int
}

// StepTrial is one step of a Trial.
type StepTrial struct {
	ID string `json:"id"`
	// Proof is what a pass of the step would prove. It is empty if it has no acceptance.
	Proof sched.Proof `json:"proof"`
	// Failure says how the acceptance fails now, if it does.
	Failure string `json:"failure,omitempty"`
}

// FirstRound runs the checker of a job's first step on the target, and returns the steps that
// would mend its findings, each with its findings in its text. It returns none if the checker passes.
func (c *Control) FirstRound(ctx context.Context, job config.Job) (steps []plan.Step, warning string, _ error) {
	var planned sched.RoundPlanned
	err := c.onTarget(job, func(e *driver.Engine, trial *Trial) (err error) {
		all := sched.NewSteps(job.Plan)
		e.Checks.Warn = func(string) error { return nil } // there is no run to warn in
		e.Checks.OutageWait = 0
		inquiry := e.Checks.NewInquiry(store.StageMerge, store.MergeLogName, 0)
		planned, err = e.PlanRound(ctx, inquiry, sched.StartRound{Step: all[0], Commit: trial.Commit, Steps: all})
		return err
	})
	switch {
	case err != nil:
		return nil, "", err
	case planned.Failure != nil:
		return nil, "", planned.Failure
	case planned.Block.IsSet():
		return nil, "", errors.New(planned.Block.Reason)
	}
	const maxFindings = 8 << 10
	for _, part := range planned.Parts {
		quoted := "    " + strings.ReplaceAll(part.Reported.Text(maxFindings), "\n", "\n    ")
		part.Body = strings.TrimSpace(part.Body + "\n\nThe findings:\n\n" + quoted)
		part.Mends = nil
		part.Items = nil
		steps = append(steps, part.Step)
	}
	return steps, planned.Warning, nil
}

// Try runs a job's checks on its target.
func (c *Control) Try(ctx context.Context, job config.Job) (*Trial, error) {
	var tried *Trial
	err := c.onTarget(job, func(e *driver.Engine, trial *Trial) error {
		tried = trial
		if err := tryGate(ctx, e, trial); err != nil {
			return err
		}
		return trySteps(ctx, e, trial, job.Plan.Steps)
	})
	if err != nil {
		return nil, err
	}
	return tried, nil
}

// onTarget calls try with an engine that belongs to no run, and an empty trial of the job's target.
func (c *Control) onTarget(job config.Job, try func(*driver.Engine, *Trial) error) error {
	if err := job.Validate(); err != nil {
		return err
	}
	target, base, err := c.Repo.Target(job.Config.Into, true)
	if err != nil {
		return err
	}
	job.Config.AllowKnownFailures = false // they are kept with a run, and there is none
	id := "try-" + strings.ToLower(rand.Text()[:8])
	defer os.RemoveAll(c.DB.RunDir(id))
	e, _, err := c.NewEngine(id, job.Config, driver.Agents{})
	if err != nil {
		return err
	}
	err = try(e, &Trial{Target: target, Commit: base, Steps: []StepTrial{}})
	return errors.Join(err, e.Close())
}

func tryGate(ctx context.Context, e *driver.Engine, trial *Trial) error {
	gate := work.Suite{Purpose: work.Purpose{Base: trial.Commit}, IsGate: true, Commands: e.Config.Gate}
	outcome, err := tryOnTarget(ctx, e, trial, gate)
	if outcome.Failure != nil {
		trial.GateFailure = outcome.Failure.Brief() + "\n" + e.Machine.Differences(outcome.Failure)
	}
	for _, ran := range outcome.Commands {
		trial.Gate = append(trial.Gate, CommandTrial{Command: ran.Command, Output: ran.Output, Tests: len(ran.Tests)})
	}
	return err
}

// tryOnTarget returns how a suite ends on the target. It is an error if set-up fails.
func tryOnTarget(ctx context.Context, e *driver.Engine, trial *Trial, suite work.Suite) (evidence.Verdict, error) {
	outcome, err := e.Examiner.Baselines.Wait(ctx, suite)
	if outcome.SetupFailed() {
		err = fmt.Errorf("cannot prepare a worktree of %s (%s): %w\nMend `setup` in the config",
			trial.Target, text.ShortCommit(trial.Commit), outcome.Failure)
	}
	return outcome, err
}

func trySteps(ctx context.Context, e *driver.Engine, trial *Trial, steps []plan.Step) error {
	var suites []work.Suite
	for _, step := range steps {
		if step.Done {
			continue
		}
		first := sched.Step{Step: step, Attempt: sched.Attempt{Number: 1, Base: trial.Commit}}
		suite := first.Acceptance()
		e.Examiner.Baselines.Start(suite)
		suites = append(suites, suite)
	}
	for _, suite := range suites {
		outcome, err := tryOnTarget(ctx, e, trial, suite)
		if err != nil {
			return err
		}
		tried := StepTrial{ID: suite.Step}
		if !suite.Empty() {
			tried.Proof = examine.ProofOf(outcome)
		}
		if outcome.Failure != nil {
			tried.Failure = outcome.Failure.Brief()
		}
		trial.Steps = append(trial.Steps, tried)
	}
	return nil
}
