package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/orch/a2a"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// proof is what a step's worker submitted, and what our own checks found.
type proof struct {
	Step     string      `json:"step"`
	State    store.State `json:"state"`
	Verified bool        `json:"verified"`
	Attempt  int         `json:"attempt"`
	Reason   string      `json:"reason,omitempty"`
	a2a.Evidence
	// Fix is what an agent changed in a branch that it was given to mend.
	Fix    store.Fix     `json:"fix,omitzero"`
	Checks []checkResult `json:"checks"`
}

type checkResult struct {
	Command string `json:"command"`
	// Stage is "step" for the work alone and "merge" for a merged tree.
	Stage    store.Stage `json:"stage"`
	Commit   string      `json:"commit"`
	Passed   bool        `json:"passed"`
	ExitCode int         `json:"exit_code"`
	TimedOut bool        `json:"timed_out,omitempty"`
	Output   string      `json:"output,omitempty"`
}

func (a *app) evidenceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "evidence STEP",
		Short:   "Show what a step's worker submitted, and what the checks found",
		Example: "  ralph squad evidence 1.2\n  ralph squad evidence 1.2 --json",
		Args:    arguments(1, 1),
	}
	run := runFlag(cmd)
	a.jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return withStep(*run, args[0], func(r *records, task store.Task) error {
			p, err := r.proof(task)
			switch {
			case err != nil:
				return err
			case a.json:
				return a.writeJSON(p)
			}
			a.printf("%s", p.describe(false))
			return nil
		})
	}
	return cmd
}

func (r *records) proof(task store.Task) (proof, error) {
	stored, err := r.db.LatestMessage(r.run.ID, task.ID, store.KindEvidence)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("step %s has submitted no evidence in this run: it is %s. %s", task.ID, task.Outcome, task.Reason)
	}
	if err != nil {
		return proof{}, err
	}
	p := proof{Step: task.ID, State: task.State, Verified: task.Verified, Attempt: stored.Attempt, Reason: task.Reason, Checks: []checkResult{}}
	var message a2a.Message
	if err := json.Unmarshal([]byte(stored.Body), &message); err != nil {
		return p, fmt.Errorf("read the evidence of step %s: %w", task.ID, err)
	}
	if p.Evidence, err = a2a.EvidenceFromMessage(&message); err != nil {
		return p, err
	}
	p.Fix, _, err = r.db.FixIn(task.Run, task.ID, task.Commit)
	if err != nil {
		return p, err
	}
	checks, err := r.db.Checks(r.run.ID, task.ID)
	for _, c := range slices.DeleteFunc(checks, func(c store.Check) bool { return c.Attempt != stored.Attempt }) {
		p.Checks = append(p.Checks, checkResult{c.Command, c.Stage, c.Commit, c.Passed(), c.ExitCode, c.TimedOut, c.Output})
	}
	return p, err
}

// describe gives the output of the checks that failed, or of all.
func (p proof) describe(all bool) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Step %s is %s", p.Step, p.State)
	if p.Verified {
		out.WriteString(" and verified")
	} else if p.State == store.Completed {
		out.WriteString(", judged and not verified")
	}
	if out.WriteString(".\n"); p.Reason != "" {
		out.WriteString(indented("  ", p.Reason))
	}
	fmt.Fprintf(&out, "\nIn attempt %d, %s exited %d and said:\n", p.Attempt, text.Line(p.Ran, 200), p.ExitCode)
	if strings.TrimSpace(p.Output) == "" {
		p.Output = "(nothing)"
	}
	fmt.Fprintf(&out, "%s\nGit shows %s changed.\n", indented("  | ", p.Output), text.Count(len(p.FilesChanged), "file"))
	for _, file := range p.FilesChanged {
		fmt.Fprintf(&out, "  %s\n", text.Line(file, 300))
	}
	if p.Fix.Commit != "" {
		fmt.Fprintf(&out, "\nThe agent's fix, commit %s, changes %s of the merged branch.\n",
			worktree.Short(p.Fix.Commit), text.Count(len(p.Fix.Files), "file"))
		for _, file := range p.Fix.Files {
			fmt.Fprintf(&out, "  %s\n", text.Line(file, 300))
		}
	}
	fmt.Fprintf(&out, "\nRalph ran %s.\n", text.Count(len(p.Checks), "check"))
	for _, c := range p.Checks {
		verdict, tree := "passed", "alone"
		if c.TimedOut {
			verdict = "timed out"
		} else if !c.Passed {
			verdict = fmt.Sprintf("exited %d", c.ExitCode)
		}
		if c.Stage != store.StageStep {
			tree = "merged"
		}
		fmt.Fprintf(&out, "  %s, %s (%s): %s\n", verdict, tree, worktree.Short(c.Commit), text.Line(c.Command, 300))
		if (all || !c.Passed) && c.Output != "" {
			out.WriteString(indented("  | ", text.Tail(c.Output, 2000)))
		}
	}
	return out.String()
}
