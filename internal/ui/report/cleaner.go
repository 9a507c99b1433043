package report

import (
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/squad"
)

// Cleaner masks secrets and removes control characters. That is needed for the
// plan's text too, which is stored unmasked. Its methods return copies.
type Cleaner struct{ Masker *secret.Masker }

// Text cleans one text.
func (c Cleaner) Text(s string) string { return c.Masker.Mask(text.Safe(s)) }

// List cleans each text of a list.
func (c Cleaner) List(list []string) []string {
	list = slices.Clone(list)
	for i := range list {
		list[i] = c.Text(list[i])
	}
	return list
}

// Run cleans a run and its steps.
func (c Cleaner) Run(run squad.Status) squad.Status {
	c.fields(&run.Title, &run.Reason, &run.Target)
	run.Warnings = c.List(run.Warnings)
	run.KnownFailures = slices.Clone(run.KnownFailures)
	for i := range run.KnownFailures {
		c.fields(&run.KnownFailures[i].Test, &run.KnownFailures[i].Command)
	}
	run.Flakes = slices.Clone(run.Flakes)
	for i := range run.Flakes {
		c.fields(&run.Flakes[i].Command, &run.Flakes[i].Step)
	}
	run.Causes = slices.Clone(run.Causes)
	for i, cause := range run.Causes {
		run.Causes[i] = squad.Cause{Text: c.Text(cause.Text), Steps: c.List(cause.Steps)}
	}
	run.Steps = slices.Clone(run.Steps)
	for i := range run.Steps {
		run.Steps[i] = c.Step(run.Steps[i])
	}
	return run
}

// Step cleans one step.
func (c Cleaner) Step(s squad.StepStatus) squad.StepStatus {
	c.fields(&s.ID, &s.Title, &s.Group, &s.Reason, &s.Question)
	s.FilesChanged = c.List(s.FilesChanged)
	s.Doubts = slices.Clone(s.Doubts)
	for i := range s.Doubts {
		c.fields(&s.Doubts[i].Text)
	}
	return s
}

// Checks cleans the commands of checks, and their output.
func (c Cleaner) Checks(checks []squad.Check) []squad.Check {
	checks = slices.Clone(checks)
	for i := range checks {
		c.fields(&checks[i].Command, &checks[i].Output)
	}
	return checks
}

// Attempts cleans a list of attempts.
func (c Cleaner) Attempts(attempts []squad.Attempt) []squad.Attempt {
	attempts = slices.Clone(attempts)
	for i := range attempts {
		c.fields(&attempts[i].Reason)
	}
	return attempts
}

func (c Cleaner) fields(fields ...*string) {
	for _, field := range fields {
		*field = c.Text(*field)
	}
}
