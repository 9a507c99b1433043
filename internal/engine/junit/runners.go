package junit

import (
	"regexp"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// This file deals with the failures that runners leave out of their reports. Such a
// failure has the same exit code as a failed test, and would hide behind a known one.

// Env returns the variables that have runners write whole reports. Without them,
// jest-junit leaves out a file that does not load, and names no test's file.
func Env() []string {
	return []string{"JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true", "JEST_JUNIT_ADD_FILE_ATTRIBUTE=true"}
}

// unreported holds what runners print of failures that are no test's.
var unreported = []struct {
	line  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`(?m)^ +Errors +\d+ errors?$`), "Vitest caught an error outside any test"},
	{regexp.MustCompile(`(?m)^Jest: .*threshold`), "Jest's coverage is too low"},
	{regexp.MustCompile(`(?m)^FAIL Required test coverage`), "pytest's coverage is too low"},
	{regexp.MustCompile(`(?m)^\[ERROR\] .*(SurefireBooterForkException|\.ForkStarter\.)`), "Surefire's JVM crashed"},
	{regexp.MustCompile(`(?m)^\[ERROR\] Failed to execute goal .*Compilation failure`), "a module does not compile"},
}

// Unreported looks in the output of a failed command for a cause that its reports
// do not hold. It returns "" if it finds none. What it finds can only keep a failure
// from being excused.
func Unreported(output string) string {
	plain := text.Safe(output)
	for _, sign := range unreported {
		if sign.line.MatchString(plain) {
			return sign.cause
		}
	}
	return ""
}
