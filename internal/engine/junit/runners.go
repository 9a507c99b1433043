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
	{regexp.MustCompile(`(?m)^\[INFO\] .*\. SKIPPED$`), "Maven skipped the modules after the failure"},
	{regexp.MustCompile(`(?m)^!+ .*(stopping after|Interrupted)`), "pytest stopped early: take out -x and --maxfail"},
	{regexp.MustCompile(`(?m)^Test Suites: (\d+ (failed|passed), )*\d+ of \d+ total`), "Jest stopped early"},
	{regexp.MustCompile(`(not run|Cancell?ing) due to test failure`), "nextest stopped early: pass --no-fail-fast"},
	{regexp.MustCompile(`ERR_PNPM_RECURSIVE_\w+_FIRST_FAIL`), "pnpm stopped at the first failure: pass --no-bail"},
}

// sayWhenTheyStop holds the names that runners give their reports, if they print one
// of the lines above whenever they stop at a failure.
var sayWhenTheyStop = []string{"pytest", "jest tests", "nextest-run"}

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
