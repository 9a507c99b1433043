package doctor

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/squad"
)

func TestWhetherTestsRan(t *testing.T) {
	for want, outputs := range map[string][]string{
		"` ran tests": {
			"?   \ta/cmd\t[no test files]\nok  \ta\t0.002s\n",
			"ok  \ta\t0.002s\tcoverage: 50.0% of statements\n",
			"test result: ok. 3 passed; 0 failed\ntest result: ok. 0 passed; 0 failed",
			"Ran 1 test in 0.001s",
			"Tests  \x1b[32m12 passed\x1b[39m (12)",
			"# tests 4\n# pass 4",
			"2 runs, 2 assertions, 0 failures",
			"7 examples, 0 failures",
			"OK (1 test, 1 assertion)",
			"Tests run: 2, Failures: 0",
			"100% tests passed, 0 tests failed out of 19",
			"Passed!  - Failed:     0, Passed:     8",
			"> Task :app:test\n",
		},
		"` ran no test": {
			"?   \ta\t[no test files]\n",
			"ok  \ta\t0.002s [no tests to run]\n",
			"test result: ok. 0 passed; 0 failed",
			"Ran 0 tests in 0.000s",
			"# tests 0\n# pass 0",
			"0 runs, 0 assertions",
			"No tests were found!!!",
			"[INFO] No tests to run.",
			"> Task :test NO-SOURCE\n",
		},
		"did not say": {"", "built 10 modules in 3s"},
	} {
		for _, output := range outputs {
			e := &examination{}
			e.tests([]squad.CommandTrial{{Command: "check", Output: output}})
			if len(e.findings) != 1 || !strings.Contains(e.findings[0].Text, want) {
				t.Errorf("%q gives %v, want %q", output, e.findings, want)
			}
		}
	}
}
