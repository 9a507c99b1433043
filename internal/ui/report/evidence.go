package report

import (
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/orch/a2a"
	"github.com/ralph-squad/ralph/squad"
)

// Evidence is what a step's worker last submitted, and what the checks of that
// attempt found. As JSON, it is the output of `ralph squad evidence --json`.
type Evidence struct {
	Step     string        `json:"step"`
	State    squad.State   `json:"state"`
	Verified bool          `json:"verified"`
	Broken   bool          `json:"broken,omitempty"`
	Proof    squad.Proof   `json:"proof"`
	Doubts   []squad.Doubt `json:"doubts"`
	Attempt  int           `json:"attempt"`
	Reason   string        `json:"reason,omitempty"`
	a2a.Evidence
	Fix    squad.Fix     `json:"fix,omitzero"`
	Checks []checkResult `json:"checks"`
}

type checkResult struct {
	Command  string           `json:"command"`
	Stage    squad.CheckStage `json:"stage"`
	Commit   string           `json:"commit"`
	Passed   bool             `json:"passed"`
	ExitCode int              `json:"exit_code"`
	TimedOut bool             `json:"timed_out,omitempty"`
	Output   string           `json:"output,omitempty"`
	Worker   string           `json:"worker,omitempty"`
}

// LoadEvidence reads the evidence of a step.
func LoadEvidence(sq *squad.Squad, step *squad.StepDetails) (*Evidence, error) {
	submitted, err := sq.Evidence(step.Run, step.ID)
	if err != nil {
		return nil, err
	}
	fix, err := sq.Fix(step.Run, step.ID)
	if err != nil {
		return nil, err
	}
	checks, err := sq.Checks(step.Run, step.ID)
	if err != nil {
		return nil, err
	}
	evidence := &Evidence{
		Step:     step.ID,
		State:    step.State,
		Verified: step.Verified,
		Broken:   step.Broken,
		Proof:    step.Proof,
		Doubts:   step.Doubts,
		Attempt:  submitted.Attempt,
		Reason:   step.Reason,
		Evidence: submitted.Evidence,
		Fix:      fix,
		Checks:   []checkResult{},
	}
	for _, check := range checks {
		if check.Attempt != submitted.Attempt {
			continue
		}
		evidence.Checks = append(evidence.Checks, checkResult{
			Command:  check.Command,
			Stage:    check.Stage,
			Commit:   check.Commit,
			Passed:   check.Passed,
			ExitCode: check.ExitCode,
			TimedOut: check.TimedOut,
			Output:   check.Output,
			Worker:   check.Worker,
		})
	}
	return evidence, nil
}

// CheckOutput chooses the checks whose output Evidence.Text includes.
type CheckOutput int

// The choices of output.
const (
	FailedOutput CheckOutput = iota
	AllOutput
)

// Text returns the evidence for a person to read.
func (e *Evidence) Text(show CheckOutput) string {
	var out strings.Builder
	for _, doubt := range e.Doubts {
		fmt.Fprintf(&out, "doubt (%s): %s\n", doubt.Kind, text.Line(doubt.Text, 1000))
	}
	fmt.Fprintf(&out, "Step %s is %s", e.Step, e.State)
	if e.Verified {
		out.WriteString(" and verified")
	} else if e.Broken {
		out.WriteString(", and not verified")
	} else if e.State == squad.StateCompleted {
		out.WriteString(", judged and not verified")
	}
	out.WriteString(".\n")
	switch e.Proof {
	case squad.ProofFixed:
		out.WriteString("Its acceptance failed before its work.\n")
	case squad.ProofKept:
		out.WriteString("Its acceptance passed before its work too.\n")
	}
	if e.Reason != "" {
		out.WriteString(Indent("  ", e.Reason))
	}

	said := e.Output
	if strings.TrimSpace(said) == "" {
		said = "(nothing)"
	}
	fmt.Fprintf(&out, "\nIn attempt %d, %s exited %d and said:\n", e.Attempt, text.Line(e.Ran, 200), e.ExitCode)
	out.WriteString(Indent("  | ", said))

	fmt.Fprintf(&out, "\nGit shows %s changed.\n", text.Count(len(e.FilesChanged), "file"))
	writeFiles(&out, e.FilesChanged)
	if e.Fix.Commit != "" {
		fmt.Fprintf(&out, "\nThe fix, commit %s, changes %s of the merged branch.\n",
			text.ShortCommit(e.Fix.Commit), text.Count(len(e.Fix.Files), "file"))
		writeFiles(&out, e.Fix.Files)
	}

	fmt.Fprintf(&out, "\nRalph ran %s.\n", text.Count(len(e.Checks), "check"))
	for _, check := range e.Checks {
		out.WriteString(check.line())
		wanted := show == AllOutput || !check.Passed
		if wanted && check.Output != "" {
			out.WriteString(Indent("  | ", check.excerpt()))
		}
	}
	return out.String()
}

func writeFiles(out *strings.Builder, files []string) {
	for _, file := range files {
		fmt.Fprintf(out, "  %s\n", text.Line(file, 300))
	}
}

// excerpt returns the end of a check's output. A failure's first errors are at its start.
func (c checkResult) excerpt() string {
	const size = 2000
	if c.Passed {
		return text.Tail(c.Output, size)
	}
	if len(c.Output) <= 2*size {
		return c.Output
	}
	return text.Head(c.Output, size) + "\n" + text.Tail(c.Output, size)
}

func (c checkResult) line() string {
	tree := "merged"
	if c.Stage == squad.CheckStep {
		tree = "alone"
	}
	if c.Worker != "" {
		tree += ", on " + c.Worker
	}
	result := checkEnding(c.ExitCode, c.TimedOut)
	return fmt.Sprintf("  %s, %s (%s): %s\n", result, tree, text.ShortCommit(c.Commit), text.Line(c.Command, 300))
}
