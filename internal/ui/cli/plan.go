package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
)

func (a *app) planCommand() *cobra.Command {
	var rewrite, graph, strict bool
	var gate []string
	cmd := &cobra.Command{
		Use:   "plan PLAN",
		Short: "Check a plan and show its steps, order and checks",
		Long:  "Check a plan and show its format, its steps, their order and every command that a run would execute.\nIt runs nothing.",
		Example: `  ralph squad plan plan.md
  ralph squad plan specs/tasks.md --unit heading --print > plan.md
  ralph squad plan plan.md --graph`,
		Args: arguments(1, 1),
	}
	reading := planFlags(cmd)
	cmd.Flags().BoolVar(&rewrite, "print", false, "print the plan in our own format")
	cmd.Flags().BoolVar(&graph, "graph", false, "print the steps as a Mermaid flowchart")
	cmd.Flags().StringArrayVar(&gate, "gate", nil, "show the plan with the gate `CMD` (repeats)")
	cmd.Flags().BoolVar(&strict, "strict", false, "refuse judgment-only steps")
	a.jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("print", "graph", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, _, err := a.readPlan(cmd.Context(), args[0], *reading)
		if err != nil {
			return err
		}
		cfg, err := loadConfig()
		if err != nil {
			return err
		}
		override(len(gate) > 0, &cfg.Gate, gate)
		override(strict, &cfg.Strict, true)
		if err := (squad.Job{Plan: p, Config: cfg}).Validate(); err != nil {
			return err
		}
		warnings := slices.Concat(p.Warnings(), check.Gaps(p.Steps, cfg.Gate))
		for _, step := range p.Steps {
			if _, err := provider.New(step.Provider, cfg.Providers[step.Provider]); step.Provider != "" && err != nil {
				warnings = append(warnings, fmt.Sprintf("step %s (line %d): %v", step.ID, step.Line, err))
			}
		}
		switch {
		case a.json:
			err = a.writeJSON(planJSON(p, warnings))
		case rewrite:
			_, err = io.WriteString(a.stdout, p.Markdown())
		case graph:
			a.printf("%s", p.Mermaid())
		default:
			a.printf("%s", describePlan(p, cfg))
		}
		for _, warning := range warnings {
			a.warn(warning)
		}
		return err
	}
	return cmd
}

// planFlags adds the flags that say how to read a plan.
func planFlags(cmd *cobra.Command) *plan.Options {
	var opts plan.Options
	cmd.Flags().StringVar((*string)(&opts.Format), "format", "", "read the plan as `FORMAT` (default: the one that it looks like)")
	cmd.Flags().StringVar((*string)(&opts.Order), "order", "", "override the plan's `ORDER`: parallel or serial")
	cmd.Flags().StringVar((*string)(&opts.Unit), "unit", "", "make a step of each `UNIT`: item or heading")
	completeWords(cmd, "order", "parallel", "serial")
	completeWords(cmd, "unit", "item", "heading")
	return &opts
}

// readPlan reads a file, or stdin for "-", and returns the name that links its runs.
func (a *app) readPlan(ctx context.Context, path string, opts plan.Options) (p *plan.Plan, source string, err error) {
	name, source, input := "stdin", "stdin", a.stdin
	if path != "-" {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, "", fmt.Errorf("there is no plan file %s: check the path, or make a first plan with `ralph squad init`", path)
		} else if err != nil {
			return nil, "", err
		}
		defer file.Close()
		name, input = path, file
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return nil, "", fmt.Errorf("%s is a folder: name the plan file in it", path)
		} else if err == nil && info.Mode().IsRegular() {
			if source, err = existingPath(path); err != nil {
				return nil, "", err
			}
		}
	}
	// A read from a terminal cannot be called off, so Ctrl-C leaves it behind.
	var src []byte
	read := make(chan error, 1)
	go func() {
		var err error
		src, err = io.ReadAll(io.LimitReader(input, plan.MaxSize+1))
		read <- err
	}()
	select {
	case <-ctx.Done():
		return nil, "", ctx.Err()
	case err = <-read:
	}
	if err == nil {
		p, err = plan.Parse(name, src, opts)
	}
	return p, source, err
}

func existingPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

type shownPlan struct {
	Format   plan.Format `json:"format"`
	Title    string      `json:"title"`
	Steps    []shownStep `json:"steps"`
	Warnings []string    `json:"warnings"`
}

type shownStep struct {
	ID          string   `json:"id"`
	Title       string   `json:"title"`
	After       []string `json:"after"`
	Accept      []string `json:"accept"`
	AcceptFiles []string `json:"accept_files"`
	Done        bool     `json:"done"`
	Group       string   `json:"group,omitempty"`
	Line        int      `json:"line,omitempty"`
	Run         string   `json:"run,omitempty"`
	Paths       []string `json:"paths,omitempty"`
	Provider    string   `json:"provider,omitempty"`
	Model       string   `json:"model,omitempty"`
	Approval    bool     `json:"approval,omitempty"`
}

func planJSON(p *plan.Plan, warnings []string) shownPlan {
	list := func(items []string) []string { return append([]string{}, items...) }
	shown := shownPlan{Format: p.Format, Title: p.Title, Warnings: list(warnings)}
	for _, s := range p.Steps {
		shown.Steps = append(shown.Steps, shownStep{
			ID: s.ID, Title: s.Title, After: list(s.After), Accept: list(s.Accept), AcceptFiles: list(s.AcceptFiles), Done: s.Done,
			Group: s.Group, Line: s.Line, Run: s.Run, Paths: s.Paths, Provider: s.Provider, Model: s.Model, Approval: s.Approval,
		})
	}
	return shown
}

func describePlan(p *plan.Plan, cfg squad.Config) string {
	var out strings.Builder
	detail := func(margin, key string, values ...string) {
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
	detail("", "setup", cfg.Setup...)
	detail("", "gate", cfg.Gate...)
	for i, s := range p.Steps {
		if i == 0 || s.Group != p.Steps[i-1].Group {
			out.WriteString("\n" + strings.TrimLeft(report.Indent("", s.Group), "\n"))
		}
		mark := ""
		switch {
		case s.Done:
			mark = " (done)"
		case check.Judged(s, cfg.Gate):
			mark = " (judgment only)"
		}
		if s.Approval {
			mark += " (needs approval)"
		}
		fmt.Fprintf(&out, "  %s  %s%s\n", s.ID, text.Line(s.Title, 200), mark)
		const margin = "      "
		detail(margin, "after", text.List(s.After, 12))
		detail(margin, "run", s.Run)
		detail(margin, "accept", s.Accept...)
		detail(margin, "accept-file", s.AcceptFiles...)
		detail(margin, "paths", strings.Join(s.Paths, ", "))
		detail(margin, "provider", s.Provider)
		detail(margin, "model", s.Model)
	}
	return out.String()
}
