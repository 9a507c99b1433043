package squad

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
)

// Draft is a plan that an agent has written.
type Draft struct {
	// Text is the agent's latest try, and Plan is nil unless that is valid.
	Text string
	Plan *plan.Plan
	// Attempts counts the tries that an agent has made.
	Attempts int
	Spending
}

// Draft has an agent read the target's files and write a plan for a goal. What
// is wrong with a try goes back to it, up to cfg.Attempts tries in all. None of
// the plan's or the config's commands is run. With an error, the Draft still
// holds what was written and spent.
func (s *Squad) Draft(ctx context.Context, goal string, cfg Config) (draft Draft, err error) {
	if strings.TrimSpace(goal) == "" {
		return draft, errors.New("the goal is empty: say what the plan is to achieve")
	}
	if err := cfg.validate(); err != nil {
		return draft, err
	}
	cfg.Setup, cfg.Copy, cfg.Review, cfg.Fanout = nil, nil, "", FanoutAuto
	if _, err := s.chooseAgents(&cfg, newGraph("", &plan.Plan{Steps: make([]plan.Step, 1)})); err != nil {
		return draft, err
	}
	_, base, err := s.repo.Target(cfg.Into, true)
	if err != nil {
		return draft, err
	}
	id := "draft-" + strings.ToLower(rand.Text()[:8])
	defer os.RemoveAll(s.db.RunDir(id))
	w, err := s.newWorkshop(id, cfg)
	if err != nil {
		return draft, err
	}
	defer func() { err = errors.Join(err, w.close()) }()
	slot, err := w.pool.Acquire(ctx, base, 0)
	if err != nil {
		return draft, err
	}
	defer slot.Release()
	agents := roster{}
	agents.hire(s, cfg, cfg.Provider...)
	var usages []store.Usage
	var flaw error
	var session provider.Session
	for try := 1; try <= cfg.Attempts; try++ {
		writer, err := agents.pick(cfg.Provider, 0)
		if err == nil {
			err = slot.Reset(ctx, base)
		}
		if err != nil {
			return draft, err
		}
		s.announce(id, fmt.Sprintf("%s reads the repository and writes a plan, try %d", writer.name, try))
		result, err := w.converse(ctx, call{agent: writer, access: provider.ReadOnly, resume: session,
			site: w.runner.Site(runner.Purpose{Attempt: try, Base: base, ReadOnly: true}, slot), prompt: draftPrompt(goal, cfg.Gate, draft.Text, flaw)})
		if refusal, ok := errors.AsType[*provider.Error](err); ok && refusal.Kind != provider.Failed {
			writer.down, session = cmp.Or(w.runner.Mask(refusal.Message), writer.name+" cannot be used"), noSession
			try--
			continue
		}
		draft.Attempts = try
		u := result.Usage
		usages = append(usages, store.Usage{InputTokens: u.InputTokens, CachedTokens: u.CachedTokens, OutputTokens: u.OutputTokens, CostUSD: u.CostUSD})
		if draft.Spending, session = spending(usages), result.Session; ctx.Err() != nil {
			return draft, ctx.Err()
		}
		switch output := w.runner.Mask(result.Output); {
		case err != nil:
			flaw = errors.New(w.runner.Mask(err.Error()))
		case strings.TrimSpace(output) == "":
			flaw = errors.New("the answer is empty")
		case len(questions(output)) > 0:
			return draft, fmt.Errorf("%s asks: %s\nPut the answer into the goal", writer.name, strings.Join(questions(output), "\n"))
		default:
			draft.Text = planIn(output)
			if draft.Plan, flaw = vetDraft(draft.Text); flaw == nil {
				return draft, nil
			}
		}
		s.announce(id, "that will not do: "+flaw.Error())
		if cfg.Budget > 0 && draft.KnownCostUSD >= cfg.Budget {
			return draft, fmt.Errorf("the budget of $%.2f is spent, and there is no valid plan: %w", cfg.Budget, flaw)
		}
	}
	return draft, fmt.Errorf("there is no valid plan after %s: %w", text.Count(cfg.Attempts, "attempt"), flaw)
}

// The ways in which an answer sets its plan apart: as we ask, or in a fence.
var (
	planTags  = regexp.MustCompile(`(?s).*<plan>(.*)</plan>`)
	planFence = regexp.MustCompile("(?ms)^`{3,}(?:markdown|md)[ \t\r]*\n(.*)^`{3,}[ \t\r]*$")
)

func planIn(answer string) string {
	tagged := planTags.FindStringSubmatch(answer)
	if tagged != nil {
		answer = strings.TrimSpace(tagged[1])
	}
	// A fence that is only a part of the tagged text is the plan's own.
	if fenced := planFence.FindStringSubmatch(answer); fenced != nil && (tagged == nil || fenced[0] == answer) {
		answer = fenced[1]
	}
	return strings.TrimSpace(answer) + "\n"
}

func vetDraft(source string) (*plan.Plan, error) {
	p, err := plan.Parse("plan", []byte(source), plan.Options{})
	if err != nil {
		return nil, err
	}
	var unchecked []string
	for _, step := range p.Steps {
		if step.Done || len(step.Accept)+len(step.AcceptFiles) == 0 {
			unchecked = append(unchecked, fmt.Sprintf("%s (line %d)", step.ID, step.Line))
		}
	}
	if len(unchecked) > 0 {
		return nil, fmt.Errorf("nothing would check %s: give each step an `accept:` or an `accept-file:`, and no tick", text.List(unchecked, 20))
	}
	return p, nil
}

// planGrammar teaches the format of a plan. A ~ in it stands for a backtick.
const planGrammar = `<plan>
# Replace the logger

A paragraph is context, which every step below its heading is given.

## Move each package
- Move api to slog. ~accept: go test ./api/...~ ~accept: ! grep -r oldlog api~ ~paths: api/**~
  Indented text belongs to the step.
- Move db to slog. ~accept: go test ./db/...~ ~accept: ! grep -r oldlog db~ ~paths: db/**~

## Finish
1. Delete the old package. ~run: rm -r oldlog~ ~accept: test ! -d oldlog~
2. Write the upgrade note. ~accept-file: docs/upgrade.md~
</plan>

- Headings run in order. Under one, bullets run at the same time and numbered items in turn. Every list item is a step.
- Each step is done by its own agent, which sees only that step and its context. Make it whole, and let parallel steps change different files.
- Every step needs an ~accept:~ (a shell command that must exit 0, run at the top of the repository) or an ~accept-file:~. Choose checks that fail now and pass once the step is done, with tools that this repository has.
- ~paths:~ limits what a step may change. ~run:~ has a command do the work.`

func draftPrompt(goal string, gate []string, earlier string, flaw error) string {
	var d document
	d.paragraph("Read this repository, and write a plan for the goal below. Change nothing, and do none of the work. " +
		"Nobody can answer a question. End with the whole plan between <plan> and </plan>.")
	d.section("Goal", goal)
	d.section("The format", strings.ReplaceAll(planGrammar, "~", "`"))
	if len(gate) > 0 {
		d.section("The gate", "These must pass after every single step, so the plan need not repeat them:\n\n"+bullets(gate))
	}
	if flaw != nil {
		d.section("Why your last try came back", flaw.Error()+"\n\n"+earlier)
	}
	return d.String()
}
