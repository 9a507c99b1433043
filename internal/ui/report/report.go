// Package report tells others what a run did: in Markdown for a pull request,
// in JUnit XML for CI, and on one HTML page. It also holds the words that all
// views of a run share.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/squad"
)

// maxEvidence is how much of the steps' diffs and accounts one report holds.
const maxEvidence = 16 << 20

// Report is a run with its evidence. Its text is masked and free of control
// characters, so that each format has only its own escaping to do.
type Report struct {
	run   squad.Status
	steps []step
	// gate holds the gate's runs on the base and on merged trees.
	gate []squad.Check
}

type step struct {
	squad.StepStatus
	// Account is what the worker said, and Diff what it changed. Omitted is set
	// if the report had no room for them.
	Account, Diff string
	Omitted       bool
	Tries         []squad.Attempt
	// Fix is what an agent changed in a branch that it was given to mend.
	Fix squad.Fix
	// Checks holds those of every attempt, in order.
	Checks []squad.Check
}

// Load reads a run's attempts, checks and evidence. It takes the diffs from the
// evidence and not from git, because those have the run's secrets masked and are
// still there after its branches are gone.
func Load(sq *squad.Squad, status *squad.Status, masker *secret.Masker) (*Report, error) {
	attempts, err := sq.Attempts(status.Run)
	if err != nil {
		return nil, err
	}
	attemptsByStep := map[string][]squad.Attempt{}
	for _, attempt := range attempts {
		attemptsByStep[attempt.Step] = append(attemptsByStep[attempt.Step], attempt)
	}
	r := &Report{run: *status}
	r.gate, err = sq.MergeChecks(status.Run)
	if err != nil {
		return nil, err
	}
	room := maxEvidence
	for _, stepStatus := range status.Steps {
		s := step{StepStatus: stepStatus, Tries: attemptsByStep[stepStatus.ID], Omitted: room <= 0}
		s.Checks, err = sq.Checks(status.Run, s.ID)
		if err != nil {
			return nil, err
		}
		if !s.Omitted {
			if err := s.loadEvidence(sq, status.Run); err != nil {
				return nil, err
			}
			room -= len(s.Account) + len(s.Diff) + len(s.Fix.Diff)
		}
		r.steps = append(r.steps, s)
	}
	r.scrub(masker)
	return r, nil
}

func (s *step) loadEvidence(sq *squad.Squad, run string) error {
	evidence, err := sq.Evidence(run, s.ID)
	if err == nil {
		s.Account = evidence.Output
		s.Diff = evidence.Diff
	} else if !errors.Is(err, squad.ErrNoEvidence) {
		return err
	}
	s.Fix, err = sq.Fix(run, s.ID)
	return err
}

// scrub also masks what comes from the plan, which the store keeps as written.
func (r *Report) scrub(masker *secret.Masker) {
	clean := func(fields ...*string) {
		for _, field := range fields {
			*field = masker.Mask(text.Safe(*field))
		}
	}
	cleanList := func(list *[]string) {
		*list = slices.Clone(*list) // the caller's Status shares it
		for i := range *list {
			clean(&(*list)[i])
		}
	}
	cleanChecks := func(checks []squad.Check) {
		for i := range checks {
			clean(&checks[i].Command, &checks[i].Output)
		}
	}
	clean(&r.run.Title, &r.run.Reason, &r.run.Target)
	cleanList(&r.run.Warnings)
	cleanChecks(r.gate)
	for i := range r.steps {
		s := &r.steps[i]
		clean(&s.ID, &s.Title, &s.Group, &s.Reason, &s.Question, &s.Account, &s.Diff)
		cleanList(&s.FilesChanged)
		clean(&s.Fix.Diff)
		cleanList(&s.Fix.Files)
		cleanChecks(s.Checks)
		for j := range s.Tries {
			clean(&s.Tries[j].Reason)
		}
	}
}

// Title names the run on one line.
func (r *Report) Title() string {
	title := r.run.Title
	if title == "" && len(r.steps) > 0 {
		if title = text.Line(r.steps[0].Title, 100); len(r.steps) > 1 {
			title += " (and " + text.Count(len(r.steps)-1, "more step") + ")"
		}
	}
	return text.Line(cmp.Or(title, "Run "+r.run.Run), 200)
}

// expense says what the run took, in time and money.
func (r *Report) expense() (parts []string) {
	if !r.run.Ended.IsZero() {
		parts = append(parts, "time "+preciseDuration(r.run.Ended.Sub(r.run.Started)))
	}
	if HasCost(r.run.Spending) {
		parts = append(parts, "cost "+Cost(r.run.Spending))
	}
	if usage := r.run.Usage; usage != (squad.Tokens{}) {
		parts = append(parts, fmt.Sprintf("%d tokens in, %d out", usage.Input, usage.Output))
	}
	return parts
}

// passedLast returns the commands that passed on the last commit of the run.
func (r *Report) passedLast() (commands []string) {
	checks := slices.Clone(r.gate)
	for _, s := range r.steps {
		checks = append(checks, s.Checks...)
	}
	for _, c := range checks {
		if c.Commit == r.run.Commit && c.Passed && !slices.Contains(commands, c.Command) {
			commands = append(commands, c.Command)
		}
	}
	return commands
}

// Label says in a word where the step stands.
func (s step) Label() string { return Label(s.StepStatus) }

// Complete reports whether nothing is left to do for the step.
func (s step) Complete() bool { return s.State == squad.StateCompleted }

// Basis says what a complete step rests on.
func (s step) Basis() string {
	switch {
	case !s.Complete():
		return ""
	case s.Verified:
		return "verified"
	case s.Attempts > 0:
		return "judged, not verified"
	}
	return "not run here"
}

// Cost is empty for a step that called no model.
func (s step) Cost() string {
	if !HasCost(s.Spending) {
		return ""
	}
	return Cost(s.Spending)
}

func (s step) took() time.Duration {
	if s.Started.IsZero() || s.Ended.IsZero() {
		return 0
	}
	return max(s.Ended.Sub(s.Started), 0)
}

// Time is empty for a step that has not both started and ended.
func (s step) Time() string {
	if s.took() == 0 {
		return ""
	}
	return preciseDuration(s.took())
}

// lastChecks returns the checks of the step's last attempt.
func (s step) lastChecks() []squad.Check {
	return slices.DeleteFunc(slices.Clone(s.Checks), func(c squad.Check) bool {
		return len(s.Tries) > 0 && c.Attempt != s.Tries[len(s.Tries)-1].Number
	})
}

// Verdict says how a check ended, and on which tree.
func Verdict(c squad.Check) string {
	ending := checkEnding(c.ExitCode, c.TimedOut)
	switch c.Stage {
	case squad.CheckBase:
		return ending + " on the base"
	case squad.CheckMerge:
		return ending + " merged"
	}
	return ending + " alone"
}

// preciseDuration is Duration with tenths of a second where they matter.
func preciseDuration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	}
	return Duration(d)
}
