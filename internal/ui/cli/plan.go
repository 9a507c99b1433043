package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
)

func (a *app) planCommand() *cobra.Command {
	var printPlan, graph, strict, try bool
	var gate []string
	cmd := &cobra.Command{
		Use:   "plan PLAN",
		Short: "Check a plan and show its steps, order and checks",
		Long: `Check a plan and show its format, its steps, their order and every command that
a run would execute. It runs nothing, unless you pass --try.

With --try, set-up, the gate and each step's acceptance run on the target, with no
agent. A check that passes already cannot show that its step was done.`,
		Example: `  ralph squad plan plan.md
  ralph squad plan specs/tasks.md --unit heading --print > plan.md
  ralph squad plan plan.md --graph
  ralph squad plan plan.md --try`,
		Args: arguments(1, 1),
	}
	readOptions := addPlanFlags(cmd)
	cmd.Flags().BoolVar(&printPlan, "print", false, "print the plan in Ralph's own format")
	cmd.Flags().BoolVar(&graph, "graph", false, "print the steps as a Mermaid flowchart")
	cmd.Flags().StringArrayVar(&gate, "gate", nil, "show the plan with the gate `CMD` (repeats)")
	cmd.Flags().BoolVar(&strict, "strict", false, "refuse steps that have no check")
	cmd.Flags().BoolVar(&try, "try", false, "run the checks on the target, and say which pass already")
	a.jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("print", "graph", "try")
	cmd.MarkFlagsMutuallyExclusive("print", "graph", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, _, err := a.readPlan(cmd.Context(), args[0], *readOptions)
		if err != nil {
			return err
		}
		cfg, err := loadConfig()
		if err != nil {
			return err
		}
		if len(gate) > 0 {
			cfg.Gate = gate
		}
		if err := completeGate(&cfg, a.stderr); err != nil {
			return err
		}
		if strict {
			cfg.Strict = true
		}
		job := squad.Job{Plan: p, Config: cfg}
		if err := job.Validate(); err != nil {
			return err
		}
		warnings := planWarnings(p, cfg)
		var trial *squad.Trial
		if try {
			trial, err = a.tryPlan(cmd.Context(), job)
			if err != nil {
				return err
			}
			if trial.GateFailure != "" {
				warnings = append(warnings, "the gate is red on "+trial.Target+": "+trial.GateFailure)
			}
		}
		switch {
		case a.json:
			result := planToJSON(p, warnings)
			result.Trial = trial
			err = a.writeJSON(result)
		case try:
			a.printf("%s%s", describePlan(p, cfg), describeTrial(trial))
		case printPlan:
			_, err = io.WriteString(a.stdout, p.Markdown())
		case graph:
			a.printf("%s", p.Mermaid())
		default:
			a.printf("%s", describePlan(p, cfg))
		}
		for _, warning := range warnings {
			a.warn(warning)
		}
		if len(p.Guesses()) > 0 && !printPlan {
			a.warn("this reading is a guess, so `run` refuses it. " + acceptGuess(p))
		}
		return err
	}
	return cmd
}

// planWarnings returns what is doubtful about a plan under these settings.
func planWarnings(p *plan.Plan, cfg squad.Config) []string {
	warnings := slices.Concat(p.Warnings(), cfg.Gaps(p.Steps))
	for _, step := range p.Steps {
		if step.Provider == "" {
			continue
		}
		if _, err := provider.New(step.Provider, cfg.Providers[step.Provider]); err != nil {
			warnings = append(warnings, fmt.Sprintf("step %s (line %d): %v", step.ID, step.Line, err))
		}
	}
	return warnings
}

// planJSON is the output of `plan --json`.
type planJSON struct {
	Format   plan.Format  `json:"format"`
	Title    string       `json:"title"`
	Steps    []stepJSON   `json:"steps"`
	Warnings []string     `json:"warnings"`
	Guesses  []string     `json:"guesses,omitempty"`
	Trial    *squad.Trial `json:"try,omitempty"`
}

type stepJSON struct {
	ID          string   `json:"id"`
	Title       string   `json:"title"`
	After       []string `json:"after"`
	Accept      []string `json:"accept"`
	AcceptFiles []string `json:"accept_files"`
	Done        bool     `json:"done"`
	Group       string   `json:"group,omitempty"`
	Line        int      `json:"line,omitempty"`
	Run         string   `json:"run,omitempty"`
	Findings    string   `json:"findings,omitempty"`
	Paths       []string `json:"paths,omitempty"`
	Provider    string   `json:"provider,omitempty"`
	Model       string   `json:"model,omitempty"`
	Approval    bool     `json:"approval,omitempty"`
	Hold        bool     `json:"hold,omitempty"`
	Together    string   `json:"together,omitempty"`
}

func planToJSON(p *plan.Plan, warnings []string) planJSON {
	result := planJSON{Format: p.Format, Title: p.Title, Warnings: neverNil(warnings), Guesses: p.Guesses()}
	for _, step := range p.Steps {
		result.Steps = append(result.Steps, stepJSON{
			ID:          step.ID,
			Title:       step.Title,
			After:       neverNil(step.After),
			Accept:      neverNil(step.Accept),
			AcceptFiles: neverNil(step.AcceptFiles),
			Done:        step.Done,
			Group:       step.Group,
			Line:        step.Line,
			Run:         step.Run,
			Findings:    step.Findings,
			Paths:       step.Paths,
			Provider:    step.Provider,
			Model:       step.Model,
			Approval:    step.Approval,
			Hold:        step.Hold,
			Together:    step.Together,
		})
	}
	return result
}

// neverNil makes an empty list [] in JSON, and not null.
func neverNil(items []string) []string { return append([]string{}, items...) }

// describePlan returns a plan for a person to read.
func describePlan(p *plan.Plan, cfg squad.Config) string {
	var out strings.Builder
	writeKey := func(margin, key string, values ...string) {
		for _, value := range values {
			if value != "" {
				out.WriteString(report.Indent(margin, key+": "+value))
			}
		}
	}
	if p.Title != "" {
		fmt.Fprintf(&out, "%s\n", text.Line(p.Title, 200))
	}
	fmt.Fprintf(&out, "%s, in the format %s\n", text.Count(len(p.Steps), "step"), p.Format)
	writeKey("", "setup", cfg.Setup...)
	writeKey("", "service", cfg.Services...)
	writeKey("", "gate", cfg.Gate...)
	for i, step := range p.Steps {
		if i == 0 || step.Group != p.Steps[i-1].Group {
			out.WriteString("\n")
			if step.Group != "" {
				out.WriteString(report.Indent("", step.Group))
			}
		}
		fmt.Fprintf(&out, "  %s  %s%s\n", step.ID, text.Line(step.Title, 200), planRemarks(step, cfg))
		const margin = "      "
		writeKey(margin, "after", text.List(step.After, 12))
		writeKey(margin, "run", step.Run)
		writeKey(margin, "findings", step.Findings)
		writeKey(margin, "accept", step.Accept...)
		writeKey(margin, "accept-file", step.AcceptFiles...)
		writeKey(margin, "paths", strings.Join(step.Paths, ", "))
		writeKey(margin, "provider", step.Provider)
		writeKey(margin, "model", step.Model)
		writeKey(margin, "together", step.Together)
	}
	return out.String()
}

// planRemarks returns what follows a step's title in describePlan.
func planRemarks(step plan.Step, cfg squad.Config) string {
	remarks := ""
	if step.Done {
		remarks = " (done)"
	} else if cfg.Judges(step) {
		remarks = " (judgment only)"
	}
	if step.Approval {
		remarks += " (needs approval)"
	}
	if step.Hold {
		remarks += " (held before it lands)"
	}
	return remarks
}
