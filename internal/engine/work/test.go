package work

// Test is one test case in a JUnit report.
type Test struct {
	// Name is the test's class or file, then "::", then its own name. Two tests
	// may have the same name.
	Name   string
	Status TestStatus
}

// TestStatus says how a test ended.
type TestStatus string

// The ways in which a test ends. An error in a test counts as a failure.
const (
	TestPassed  TestStatus = "passed"
	TestFailed  TestStatus = "failed"
	TestSkipped TestStatus = "skipped"
)

// FailedTests returns the names of the tests that failed.
func FailedTests(tests []Test) []string {
	var names []string
	for _, test := range tests {
		if test.Status == TestFailed {
			names = append(names, test.Name)
		}
	}
	return names
}

// CountRan returns how many tests were not skipped.
func CountRan(tests []Test) (count int) {
	for _, test := range tests {
		if test.Status != TestSkipped {
			count++
		}
	}
	return count
}
