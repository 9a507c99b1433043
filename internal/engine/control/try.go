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

// Try runs a job's checks on its target.
func (c *Control) Try(ctx context.Context, job config.Job) (*Trial, error) {
	if err := job.Validate(); err != nil {
		return nil, err
	}
	target, base, err := c.Repo.Target(job.Config.Into, true)
	if err != nil {
		return nil, err
	}
	job.Config.AllowKnownFailures = false // they are kept with a run, and there is none
	id := "try-" + strings.ToLower(rand.Text()[:8])
	defer os.RemoveAll(c.DB.RunDir(id))
	e, _, err := c.NewEngine(id, job.Config, driver.Agents{})
	if err != nil {
		return nil, err
	}
	trial := &Trial{Target: target, Commit: base, Steps: []StepTrial{}}
	err = tryGate(ctx, e, trial)
	if err == nil {
		err = trySteps(ctx, e, trial, job.Plan.Steps)
	}
	if err := errors.Join(err, e.Close()); err != nil {
		return nil, err
	}
	return trial, nil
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
		purpose := work.Purpose{Step: step.ID, Attempt: 1, Base: trial.Commit}
		suite := work.Suite{Purpose: purpose, Commands: step.Accept, Files: step.AcceptFiles}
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
