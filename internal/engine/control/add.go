package control

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/squad/plan"
)

// addToLiveRun gives an edited plan to the run of it that is going. With no edit, it returns refusal.
func (c *Control) addToLiveRun(ctx context.Context, next *newRun, refusal error) (*Result, error) {
	live, found, err := rerun.LiveRun(c.DB, next.row)
	if err != nil {
		return nil, err
	}
	if !found || next.job.Again || next.job.ID != "" {
		return nil, refusal
	}
	cfg, err := stored.Config(live)
	if err != nil {
		return nil, err
	}
	edited := slices.Clone(next.job.Plan.Steps)
	for i := range edited {
		edited[i].Hold = edited[i].Hold || next.job.Config.Hold && !cfg.Hold
	}
	if err := c.chooseAgentsFor(edited, cfg); err != nil {
		return nil, err
	}
	before, err := stored.Steps(c.DB, live.ID)
	if err != nil {
		return nil, err
	}
	edit, added := rerun.FindEdit(before, edited, live.Tip)
	if len(edit.Revisions)+len(added) == 0 {
		for _, line := range edit.TooLate {
			refusal = fmt.Errorf("%w\n%s", refusal, line)
		}
		return nil, refusal
	}
	details := stored.CommandDetails{Plan: edited}
	result, err := c.steer(ctx, live.ID, stored.Command(sched.Add, details.Encode()), c.driveForCommand)
	if err != nil {
		return result, err
	}
	// The run has compared the plans again, as it stood by then.
	after, err := stored.Steps(c.DB, live.ID)
	if err != nil {
		return result, err
	}
	for _, step := range after[len(before):] {
		result.Added = append(result.Added, step.ID)
	}
	for _, revision := range edit.Revisions {
		result.Edited = append(result.Edited, revision.ID)
	}
	next.addWarningsTo(result)
	return result, nil
}

// chooseAgentsFor makes sure that a run has agents for an edited plan. If it began with
// no need of one, each step is given the default.
func (c *Control) chooseAgentsFor(added []plan.Step, cfg config.Config) error {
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
