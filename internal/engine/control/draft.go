package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/internal/engine/prompt"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
)

// Draft has an agent write a plan for a goal.
func (c *Control) Draft(ctx context.Context, goal string, cfg config.Config) (Draft, error) {
	if strings.TrimSpace(goal) == "" {
		return Draft{}, errors.New("the goal is empty: say what the plan is to achieve")
	}
	if err := cfg.Validate(); err != nil {
		return Draft{}, err
	}
	forChecks := cfg
	cfg.Setup = nil
	cfg.Copy = nil
	cfg.Review = ""
	cfg.Fanout = config.FanoutAuto
	oneAgentStep := make([]sched.Step, 1)
	if _, err := c.ChooseProvider(&cfg, oneAgentStep); err != nil {
		return Draft{}, err
	}
	agents := c.FindAgents(cfg, oneAgentStep)
	if err := agents.RefuseMissing(cfg, oneAgentStep); err != nil {
		return Draft{}, err
	}
	_, base, err := c.Repo.Target(cfg.Into, true)
	if err != nil {
		return Draft{}, err
	}
	id := "draft-" + strings.ToLower(rand.Text()[:8])
	defer os.RemoveAll(c.DB.RunDir(id))
	e, _, err := c.NewEngine(id, cfg, agents)
	if err != nil {
		return Draft{}, err
	}
	d := drafting{Engine: e, control: c, goal: goal, base: base}
	err = d.untilValid(ctx)
	if err == nil && cfg.TryDrafts {
		err = d.askForFailingChecks(ctx, forChecks)
	}
	return d.draft, errors.Join(err, e.Close())
}

// drafting is one call of Draft.
type drafting struct {
	*driver.Engine
	control *Control
	goal    string
	base    string

	draft   Draft
	session provider.Session
	// flaw is what was wrong with the latest try.
	flaw error
}

func (d *drafting) untilValid(ctx context.Context) error {
	for d.draft.Attempts < d.Config.Attempts {
		writer, err := d.Agents.FirstUsable(d.Config.Provider)
		if err != nil {
			return err
		}
		reply, err := d.ask(ctx, writer)
		if err != nil {
			return err
		}
		if reply.Refusal != nil {
			d.Agents.Unusable[writer] = cmp.Or(reply.Refusal.Message, writer+" cannot be used")
			d.session = provider.Session{}
			continue
		}
		d.count(reply)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if asked := work.Questions(reply.Output); reply.Error == "" && len(asked) > 0 {
			return fmt.Errorf("%s asks: %s\nPut the answer into the goal", writer, strings.Join(asked, "\n"))
		}
		d.flaw = d.readPlan(reply)
		if d.flaw == nil {
			return nil
		}
		d.control.Announce(d.ID, "that will not do: "+d.flaw.Error())
		if d.Config.Budget > 0 && d.draft.knownCost() >= d.Config.Budget {
			return fmt.Errorf("the budget of $%.2f is spent, and there is no valid plan: %w", d.Config.Budget, d.flaw)
		}
	}
	return fmt.Errorf("there is no valid plan after %s: %w", text.Count(d.Config.Attempts, "attempt"), d.flaw)
}

// askForFailingChecks sends a valid plan back if some of its checks pass already. It
// does so once, since a step that only reorganises code may have no better check.
func (d *drafting) askForFailingChecks(ctx context.Context, cfg config.Config) error {
	if err := d.tryPlan(ctx, cfg); err != nil {
		return err
	}
	outOfBudget := d.Config.Budget > 0 && d.draft.knownCost() >= d.Config.Budget
	if len(d.draft.PassAlready) == 0 || d.draft.Attempts == d.Config.Attempts || outOfBudget {
		return nil
	}
	d.flaw = fmt.Errorf("the checks of %s pass before any work is done: "+
		"give each such step a check that fails now, and passes once the step is done",
		text.List(d.draft.PassAlready, 20))
	d.control.Announce(d.ID, "that will not do: "+d.flaw.Error())
	first := d.draft
	if err := d.untilValid(ctx); err != nil {
		d.control.Announce(d.ID, "the earlier plan is kept: "+err.Error())
		d.draft.Text = first.Text
		return nil
	}
	return d.tryPlan(ctx, cfg)
}

func (d *drafting) tryPlan(ctx context.Context, cfg config.Config) error {
	d.control.Announce(d.ID, "trying the plan's checks on the target")
	cfg.Gate = nil
	d.draft.PassAlready = nil
	trial, err := d.control.Try(ctx, config.Job{Plan: d.draft.Plan, Config: cfg})
	if err != nil {
		// The plan is valid, and has been paid for.
		d.control.Announce(d.ID, "the plan's checks could not be tried: "+err.Error())
		return ctx.Err()
	}
	for _, step := range trial.Steps {
		if step.Proof == sched.Kept {
			d.draft.PassAlready = append(d.draft.PassAlready, step.ID)
		}
	}
	return nil
}

func (d *drafting) ask(ctx context.Context, writer string) (work.Consulted, error) {
	try := d.draft.Attempts + 1
	d.control.Announce(d.ID, fmt.Sprintf("%s reads the repository and writes a plan, try %d", writer, try))
	return d.Consult(ctx, work.Consult{
		Purpose: work.Purpose{Attempt: try, Base: d.base},
		Agent:   work.Agent{Provider: writer, Resume: d.session},
		Prompt:  prompt.Draft(d.goal, d.Config.Gate, d.draft.Text, d.flaw),
		Commit:  d.base,
	}, d.NewMeter("draft", writer, nil))
}

// count adds a try, and what it has used.
func (d *drafting) count(reply work.Consulted) {
	d.draft.Usages = append(d.draft.Usages, store.Usage{
		InputTokens:  reply.Usage.InputTokens,
		CachedTokens: reply.Usage.CachedTokens,
		OutputTokens: reply.Usage.OutputTokens,
		CostUSD:      reply.Usage.CostUSD,
	})
	d.session = reply.Session
	d.draft.Attempts++
}

// readPlan takes the plan out of a reply, and returns what is wrong with it.
func (d *drafting) readPlan(reply work.Consulted) error {
	if reply.Error != "" {
		return errors.New(reply.Error)
	}
	if strings.TrimSpace(reply.Output) == "" {
		return errors.New("the answer is empty")
	}
	d.draft.Text = prompt.PlanIn(reply.Output)
	p, err := plan.Parse("plan", []byte(d.draft.Text), plan.Options{})
	if err != nil {
		return err
	}
	var unchecked []string
	for _, step := range p.Steps {
		if step.Done || len(step.Accept)+len(step.AcceptFiles) == 0 {
			unchecked = append(unchecked, fmt.Sprintf("%s (line %d)", step.ID, step.Line))
		}
	}
	if len(unchecked) > 0 {
		return fmt.Errorf("nothing would check %s: give each step an `accept:` or an `accept-file:`, and no tick",
			text.List(unchecked, 20))
	}
	d.draft.Plan = p
	return nil
}

// Draft is an agent's latest try at a plan.
type Draft struct {
	Text string
	// Plan is nil unless Text is valid.
	Plan     *plan.Plan
	Attempts int
	// PassAlready holds the ids of the steps whose acceptance passes before any work.
	PassAlready []string
	Usages      []store.Usage
}

func (d Draft) knownCost() (usd float64) {
	for _, usage := range d.Usages {
		if usage.CostUSD != nil {
			usd += *usage.CostUSD
		}
	}
	return store.RoundCost(usd)
}
