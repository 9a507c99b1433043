package report

import (
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// KnownFailures returns a line for the excused tests that still fail, and one for
// those that no longer do. Each names a few of its tests.
func KnownFailures(run *squad.Status, few int) []string {
	var failing, mended []string
	for _, known := range run.KnownFailures {
		if known.Failing {
			failing = append(failing, known.Test)
		} else {
			mended = append(mended, known.Test)
		}
	}
	var lines []string
	if len(failing) > 0 {
		lines = append(lines, "Excused, and still failing: "+text.List(failing, few))
	}
	if len(mended) > 0 {
		lines = append(lines, "Excused at first, and no longer failing: "+text.List(mended, few))
	}
	return lines
}

// excuseOf says what has become of a known failure.
func excuseOf(known squad.KnownFailure) string {
	if known.Failing {
		return "excused, and still failing"
	}
	return "excused at first, and no longer failing"
}

func (r *Report) writeKnownFailures(out *strings.Builder) {
	known := section{heading: "\nTests that failed on the base:\n\n", noun: "test"}
	for _, failure := range r.run.KnownFailures {
		known.items = append(known.items, fmt.Sprintf("- %s: %s\n", code(failure.Test), excuseOf(failure)))
	}
	known.write(out, min(out.Len()+4000, endOfOpening))
}

// junitKnownFailures returns a suite with a case for each excused test, or nil.
// One that still fails counts as skipped.
func (r *Report) junitKnownFailures() *junitSuite {
	suite := &junitSuite{
		junitCounts: junitCounts{Name: "Known failures"},
		Timestamp:   r.run.Started.UTC().Format("2006-01-02T15:04:05"),
	}
	for _, known := range r.run.KnownFailures {
		c := junitCase{Name: known.Test, Class: suite.Name, Output: excuseOf(known)}
		if known.Failing {
			c.Skipped = &junitNote{Message: excuseOf(known)}
		}
		suite.Cases = append(suite.Cases, c)
		suite.count(c)
	}
	if len(suite.Cases) == 0 {
		return nil
	}
	return suite
}
