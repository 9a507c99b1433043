// Package report describes a run: in Markdown for a pull request, in JUnit XML
// for CI, and as one HTML page. It also holds the wording that all views of a
// run share.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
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
	// AllFiles is set if Diff may have been cut, and git still has the whole. It has no lines.
	AllFiles []*FileDiff
}

// mayBeCut reports whether the step's stored patch may lack some of the change.
func (s step) mayBeCut() bool {
	const surelyWhole = 64 << 10
	return len(s.Diff) > surelyWhole || strings.Contains(s.Diff, "\nThe file is too large to show\n")
}

// Load reads a run's attempts, checks and evidence. It takes the diffs from the
// evidence and not from git, because those have the run's secrets masked and are
// still there after its branches are gone.
func Load(sq *squad.Squad, status *squad.Status, masker *secret.Masker) (*Report, error) {
	clean := Cleaner{Masker: masker}
	r, err := LoadOutline(sq, status, clean)
	if err != nil {
		return nil, err
	}
	room := maxEvidence
	for i := range r.steps {
		s := &r.steps[i]
		s.Omitted = room <= 0
		if s.Omitted {
			continue
		}
		if err := s.loadEvidence(sq, status.Run, status.Steps[i].ID, clean); err != nil {
			return nil, err
		}
		room -= len(s.WorkerOutput) + len(s.Diff) + len(s.Fix.Diff)
	}
	return r, nil
}

// LoadOutline is Load without the diffs and what the workers said.
func LoadOutline(sq *squad.Squad, status *squad.Status, clean Cleaner) (*Report, error) {
	attempts, err := sq.Attempts(status.Run)
	if err != nil {
		return nil, err
	}
	attemptsByStep := map[string][]squad.Attempt{}
	for _, attempt := range clean.Attempts(attempts) {
		attemptsByStep[attempt.Step] = append(attemptsByStep[attempt.Step], attempt)
	}
	mergeChecks, err := sq.MergeChecks(status.Run)
	if err != nil {
		return nil, err
	}
	r := &Report{run: clean.Run(*status), mergeChecks: clean.Checks(mergeChecks)}
	for i, stored := range status.Steps {
		checks, err := sq.Checks(status.Run, stored.ID)
		if err != nil {
			return nil, err
		}
		r.steps = append(r.steps, step{
			StepStatus:  r.run.Steps[i],
			AttemptList: attemptsByStep[stored.ID],
			Checks:      clean.Checks(checks),
		})
	}
	return r, nil
}

func (s *step) loadEvidence(sq *squad.Squad, run, id string, clean Cleaner) error {
	// A diff keeps its control characters, which DiffFiles spells out.
	evidence, err := sq.Evidence(run, id)
	if err == nil {
		s.WorkerOutput = clean.Text(evidence.Output)
		s.Diff = clean.Masker.Mask(evidence.Diff)
	} else if !errors.Is(err, squad.ErrNoEvidence) {
		return err
	}
	if s.mayBeCut() {
		write := func(w io.Writer) error { return sq.WriteDiff(w, run, id, squad.DiffOptions{}) }
		s.AllFiles, _ = ReadPatch(write, Room{}, clean.Masker) // git may have dropped the work
	}
	s.Fix, err = sq.Fix(run, id)
	s.Fix.Diff = clean.Masker.Mask(s.Fix.Diff)
	s.Fix.Files = clean.List(s.Fix.Files)
	return err
}

// Run returns the run and its steps.
func (r *Report) Run() squad.Status { return r.run }

// MergeChecks returns the runs of the gate on the base and on merged trees.
func (r *Report) MergeChecks() []squad.Check { return r.mergeChecks }

// Title names the run on one line.
func (r *Report) Title() string { return Title(r.run) }

// Title names a run on one line.
func Title(run squad.Status) string {
	title := run.Title
	if title == "" && len(run.Steps) > 0 {
		title = text.Line(run.Steps[0].Title, 100)
		if len(run.Steps) > 1 {
			title += " (and " + text.Count(len(run.Steps)-1, "more step") + ")"
		}
	}
	return text.Line(cmp.Or(title, "Run "+run.Run), 200)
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
	case s.Broken:
		return "not verified"
	case s.Verified:
		return "verified"
	case s.Attempts > 0:
		return "judged, not verified"
	}
	return "not run here"
}

// Strength says how much the step's pass shows: its doubts, or else its proof.
func (s step) Strength() string {
	switch {
	case len(s.Doubts) > 0:
		return "in doubt: " + DoubtKinds(s.StepStatus)
	case s.Proof == squad.ProofFixed:
		return "turned a check green"
	case s.Proof == squad.ProofKept:
		return "only kept a check green"
	}
	return ""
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
	if c.Reused {
		ending += " earlier"
	}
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
