// Package report describes a run: in Markdown for a pull request, in JUnit XML
// for CI, and as one HTML page. It also holds the wording that all views of a
// run share.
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

// maxEvidence is the most bytes of diffs and worker output in one report.
const maxEvidence = 16 << 20

// Report is a run with its evidence. Its text has secrets masked and control
// characters removed, so each format has only its own escaping to do.
type Report struct {
	run   squad.Status
	steps []step
	// mergeChecks holds the runs of the gate on the base and on merged trees.
	mergeChecks []squad.Check
}

// step is what a report says about one step.
type step struct {
	squad.StepStatus
	AttemptList []squad.Attempt
	// Checks holds the checks of every attempt, in order.
	Checks []squad.Check

	// Omitted is set if the report had no room for the fields below.
	Omitted      bool
	WorkerOutput string
	Diff         string
	Fix          squad.Fix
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
	r.mergeChecks, err = sq.MergeChecks(status.Run)
	if err != nil {
		return nil, err
	}
	room := maxEvidence
	for _, stepStatus := range status.Steps {
		s := step{StepStatus: stepStatus, AttemptList: attemptsByStep[stepStatus.ID], Omitted: room <= 0}
		s.Checks, err = sq.Checks(status.Run, s.ID)
		if err != nil {
			return nil, err
		}
		if !s.Omitted {
			if err := s.loadEvidence(sq, status.Run); err != nil {
				return nil, err
			}
			room -= len(s.WorkerOutput) + len(s.Diff) + len(s.Fix.Diff)
		}
		r.steps = append(r.steps, s)
	}
	r.maskText(masker)
	return r, nil
}

func (s *step) loadEvidence(sq *squad.Squad, run string) error {
	evidence, err := sq.Evidence(run, s.ID)
	if err == nil {
		s.WorkerOutput = evidence.Output
		s.Diff = evidence.Diff
	} else if !errors.Is(err, squad.ErrNoEvidence) {
		return err
	}
	s.Fix, err = sq.Fix(run, s.ID)
	return err
}

// maskText masks secrets and removes control characters in all of the report's
// text. That includes the plan's text, which is stored unmasked.
func (r *Report) maskText(masker *secret.Masker) {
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
	cleanChecks(r.mergeChecks)
	for i := range r.steps {
		s := &r.steps[i]
		clean(&s.ID, &s.Title, &s.Group, &s.Reason, &s.Question, &s.WorkerOutput, &s.Diff)
		cleanList(&s.FilesChanged)
		clean(&s.Fix.Diff)
		cleanList(&s.Fix.Files)
		cleanChecks(s.Checks)
		for j := range s.AttemptList {
			clean(&s.AttemptList[j].Reason)
		}
	}
}

// Title names the run on one line.
func (r *Report) Title() string {
	title := r.run.Title
	if title == "" && len(r.steps) > 0 {
		title = text.Line(r.steps[0].Title, 100)
		if len(r.steps) > 1 {
			title += " (and " + text.Count(len(r.steps)-1, "more step") + ")"
		}
	}
	return text.Line(cmp.Or(title, "Run "+r.run.Run), 200)
}

// timeAndCost returns a phrase for each of the run's time, cost and tokens.
func (r *Report) timeAndCost() (parts []string) {
	if !r.run.Ended.IsZero() {
		parts = append(parts, "time "+preciseDuration(r.run.Ended.Sub(r.run.Started)))
	}
	if HasCost(r.run.Spending) {
		parts = append(parts, "cost "+Cost(r.run.Spending))
	}
	usage := r.run.Usage
	if usage != (squad.Tokens{}) {
		parts = append(parts, fmt.Sprintf("%d tokens in, %d out", usage.Input, usage.Output))
	}
	return parts
}

// passedOnLastCommit returns the commands that passed on the last commit of the run.
func (r *Report) passedOnLastCommit() (commands []string) {
	checks := slices.Clone(r.mergeChecks)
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

// Verification says how a complete step was accepted: by checks, or without.
func (s step) Verification() string {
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

func (s step) duration() time.Duration {
	if s.Started.IsZero() || s.Ended.IsZero() {
		return 0
	}
	return max(s.Ended.Sub(s.Started), 0)
}

// Time is empty for a step that has not both started and ended.
func (s step) Time() string {
	if s.duration() == 0 {
		return ""
	}
	return preciseDuration(s.duration())
}

// lastChecks returns the checks of the step's last attempt.
func (s step) lastChecks() []squad.Check {
	return slices.DeleteFunc(slices.Clone(s.Checks), func(c squad.Check) bool {
		return len(s.AttemptList) > 0 && c.Attempt != s.AttemptList[len(s.AttemptList)-1].Number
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

// preciseDuration is like Duration, but shows tenths of a second below ten seconds.
func preciseDuration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	}
	return Duration(d)
}
