package control

import (
	"context"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// addToLiveRun gives the new steps of an edited plan to the run of it that is
// going. If there are none, it returns refusal.
func (c *Control) addToLiveRun(ctx context.Context, next *newRun, refusal error) (*Result, error) {
	live, found, err := rerun.LiveRun(c.DB, next.row)
	if err != nil {
		return nil, err
	}
	if !found || next.job.Again || next.job.ID != "" {
		return nil, refusal
	}
	addition, err := rerun.FindAddition(c.DB, live.ID, next.steps)
	if err != nil {
		return nil, err
	}
	if len(addition.Steps) == 0 {
		return nil, refusal
	}
	if len(addition.NewlyHeld) > 0 {
		return nil, fmt.Errorf("run %s is going, and cannot begin to hold %s: interrupt it, and run the plan again",
			live.ID, text.List(addition.NewlyHeld, 5))
	}
	for i := range addition.Steps {
		addition.Steps[i].Hold = addition.Steps[i].Hold || next.job.Config.Hold
	}
	if err := c.chooseAgentsFor(addition.Steps, live); err != nil {
		return nil, err
	}
	details := stored.CommandDetails{Details: sched.Details{NewNeeds: addition.Needs}, Steps: addition.Steps}
	result, err := c.steer(ctx, live.ID, stored.Command(sched.Add, details.Encode()), c.driveForCommand)
	if err != nil {
		return result, err
	}
	for _, step := range addition.Steps {
		result.Added = append(result.Added, step.ID)
	}
	next.addWarningsTo(result)
	if len(addition.Reworded) > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"the run keeps the old wording of %s: to change a step, run the plan again once the run has stopped",
			text.List(addition.Reworded, 5)))
	}
	return result, nil
}

// chooseAgentsFor makes sure that a run has agents for new steps. If it began with
// no need of one, each step is given the default.
func (c *Control) chooseAgentsFor(added []plan.Step, run store.Run) error {
	cfg, err := stored.Config(run)
	if err != nil {
		return err
	}
	steps := sched.NewSteps(&plan.Plan{Steps: added})
	chosen, err := c.ChooseProvider(&cfg, steps)
	if err != nil {
		return err
	}
	for i, step := range steps {
		if chosen && step.MayNeedAgent(cfg.Attempts) && step.Provider == "" {
			added[i].Provider = cfg.Provider[0]
		}
	}
	return c.FindAgents(cfg, steps).RefuseMissing(cfg, steps)
}
