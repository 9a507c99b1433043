package orch

import (
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/findings"
)

// maxQuoted is how much of the findings a failure quotes.
const maxQuoted = 2 << 10

// FindingsLeft refuses a step whose files have findings on a tree that holds its work.
// Warnings count only for a step that was given warnings.
func FindingsLeft(step *sched.Step, report evidence.Report) *work.Failure {
	left := report.Found.In(step.Items)
	if !step.Reported.HasWarnings() {
		left = left.Errors()
	}
	if len(left) == 0 {
		return nil
	}
	failure := WithFindings(report, left, "still reports")
	if step.HasMended(left) {
		failure = WithFindings(report, left, "now reports")
	}
	failure.Findings = left
	return failure
}

// WithFindings returns a checker's failure as far as it is about some findings. The verb says what the checker does.
func WithFindings(report evidence.Report, some findings.List, verb string) *work.Failure {
	return &work.Failure{
		Summary: fmt.Sprintf("`%s` %s %s in %s", text.Line(report.Failure.Command, 200), verb,
			text.Count(len(some), "finding"), text.List(some.Files(), 3)),
		Output:   some.Text(maxQuoted),
		Command:  report.Failure.Command,
		Commit:   report.Failure.Commit,
		ExitCode: report.Failure.ExitCode,
	}
}

// Unreadable words the failure of a checker that has printed no finding.
func Unreadable(report evidence.Report) *work.Failure {
	failure := *report.Failure
	if !failure.TimedOut && !failure.Suite.Empty() {
		failure.Summary += ", and printed no finding that names a file"
	}
	failure.Suite = work.Suite{}
	return &failure
}
