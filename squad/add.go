package squad

import (
	"context"
	"encoding/json"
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
func (s *Squad) addToLiveRun(ctx context.Context, next *newRun, refusal error) (*Status, error) {
	live, found, err := rerun.LiveRun(s.db, next.row)
	if err != nil {
		return nil, err
	}
	if !found || next.job.Again || next.job.ID != "" {
		return nil, refusal
	}
	addition, err := rerun.FindAddition(s.db, live.ID, next.steps)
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
	if err := s.chooseAgentsFor(addition.Steps, live); err != nil {
		return nil, err
	}
	details := commandDetails{Details: sched.Details{NewNeeds: addition.Needs}, Steps: addition.Steps}
	status, err := s.steer(ctx, live.ID, storedCommand(sched.Add, details.encode()), s.driveForCommand)
	if err != nil {
		return status, err
	}
	for _, step := range addition.Steps {
		status.Added = append(status.Added, step.ID)
	}
	next.addWarningsTo(status)
	if len(addition.Reworded) > 0 {
		status.Warnings = append(status.Warnings, fmt.Sprintf(
			"the run keeps the old wording of %s: to change a step, run the plan again once the run has stopped",
			text.List(addition.Reworded, 5)))
	}
	return status, nil
}

// chooseAgentsFor makes sure that a run has agents for new steps. If it began with
// no need of one, each step is given the default.
func (s *Squad) chooseAgentsFor(added []plan.Step, run store.Run) error {
	cfg, err := Limits{}.applyTo(&run)
	if err != nil {
		return err
	}
	steps := sched.NewSteps(&plan.Plan{Steps: added})
	chosen, err := s.chooseProvider(&cfg, steps)
	if err != nil {
		return err
	}
	for i, step := range steps {
		if chosen && step.MayNeedAgent(cfg.Attempts) && step.Provider == "" {
			added[i].Provider = cfg.Provider[0]
		}
	}
	return s.findAgents(cfg, steps).refuseMissing(cfg, steps)
}

// storeAddedSteps stores the steps that a command has added, and the plan with them.
func (d *driver) storeAddedSteps(tx *store.Tx, e sched.AddSteps) error {
	encoded, err := d.db.Plan(d.id)
	if err != nil {
		return err
	}
	var whole plan.Plan
	if err := json.Unmarshal([]byte(encoded), &whole); err != nil {
		return err
	}
	whole.Steps = nil
	for _, s := range e.Steps {
		whole.Steps = append(whole.Steps, s.Step)
	}
	extended, err := json.Marshal(whole)
	if err != nil {
		return err
	}
	first := len(e.Steps) - e.New
	var tasks []store.Task
	for _, s := range e.Steps[first:] {
		tasks = append(tasks, stored.Task(d.id, s))
	}
	return tx.ExtendRun(d.id, string(extended), first, tasks)
}
