package local

import (
	"cmp"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/junit"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// maxTestName is the most of a test's name that is kept.
const maxTestName = 500

func (c checking) reports() junit.Folder {
	return junit.Folder{Dir: c.room.Dir(), Patterns: c.opts.JUnit}
}

// removeOldReports removes the JUnit reports that a cache or set-up has left.
func (c checking) removeOldReports() error {
	return c.reports().RemoveReports(func(path string) (bool, error) { return c.opts.Repo.HasPath(c.commit, path) })
}

// readReports adds to a command's result the tests that it has reported.
func (c checking) readReports(result *work.CommandResult, before junit.Listing) {
	report := c.reports().ReadSince(before)
	for _, test := range report.Tests {
		test.Name = text.Line(c.Mask(test.Name), maxTestName)
		result.Tests = append(result.Tests, test)
	}
	if report.Incomplete == "" && result.ExitCode != 0 && len(report.Tests) > 0 {
		report.Incomplete = cmp.Or(junit.Unreported(result.Output), c.reports().CutShort(result.Command, report))
		result.EndsInFailure = !report.GoesOn
	}
	if report.Incomplete != "" {
		result.Incomplete = text.Line(c.Mask(report.Incomplete), maxTestName)
		c.log.Printf("ralph: junit: %s", result.Incomplete)
	}
}
