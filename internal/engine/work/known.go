package work

import (
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// highestPlainExit is the highest exit code with which a command ends by its own
// choice. A shell gives a higher one for a signal, or for a program that it cannot start.
const highestPlainExit = 125

// Known holds the failures of tests that do not fail a suite. The zero value has none.
type Known struct {
	// All is set for the check of a run's base, where every failed test becomes known.
	All      bool                    `json:",omitempty"`
	Commands map[string]KnownFailure `json:",omitempty"`
}

// KnownFailure is how a command failed before.
type KnownFailure struct {
	ExitCode int
	// Tests holds a name as often as tests of that name failed.
	Tests []string
	// Ran is how many tests ran in all.
	Ran int `json:",omitempty"`
}

// Applies reports whether a failure of the command may be excused.
func (k Known) Applies(command string) bool { return k.All || len(k.Commands[command].Tests) > 0 }

// NewFailures returns the names of the tests that failed and are not known to.
func (k Known) NewFailures(result CommandResult) []string {
	if k.All {
		return nil
	}
	left := map[string]int{}
	for _, name := range k.Commands[result.Command].Tests {
		left[name]++
	}
	var names []string
	for _, name := range FailedTests(result.Tests) {
		left[name]--
		if left[name] < 0 {
			names = append(names, name)
		}
	}
	// A report has a test again for each time that the runner has tried it, and
	// pytest's for a teardown that fails.
	return text.Distinct(names)
}

// Unexplained says why a command may have failed for more than the tests that it
// names. It is empty if there is no sign of that.
func (k Known) Unexplained(result CommandResult) string {
	before := k.Commands[result.Command]
	switch {
	case result.TimedOut || result.ExitCode < 0 || result.ExitCode > highestPlainExit:
		return "it did not run to its end"
	case result.Incomplete != "":
		return result.Incomplete
	case len(result.Tests) == 0:
		return "it wrote no report that matches `junit`"
	case len(FailedTests(result.Tests)) == 0:
		return "its report names no failed test"
	case !k.All && result.ExitCode != before.ExitCode:
		return fmt.Sprintf("with the known failures alone, it exits %d", before.ExitCode)
	// Failures become known only from a runner that went on. It may since have been told to stop.
	case result.EndsInFailure && (k.All || CountRan(result.Tests) < before.Ran):
		return "no test ran after the one that failed, so the runner may have stopped there: " +
			"have it go on after a failure or, if that test is the last, skip or move it"
	}
	return ""
}

// Excuses reports whether a command has failed in known tests alone.
func (k Known) Excuses(result CommandResult) bool {
	return result.ExitCode != 0 && k.Applies(result.Command) && k.Unexplained(result) == "" &&
		len(k.NewFailures(result)) == 0
}
