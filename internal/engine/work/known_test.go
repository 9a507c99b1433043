package work

import "testing"

func TestWhatIsExcused(t *testing.T) {
	known := Known{Commands: map[string]KnownFailure{"test": {ExitCode: 1, Tests: []string{"a", "b"}, Ran: 3}}}
	failed := func(names ...string) []Test {
		tests := []Test{{Name: "good", Status: TestPassed}, {Name: "later", Status: TestSkipped}}
		for _, name := range names {
			tests = append(tests, Test{Name: name, Status: TestFailed})
		}
		return tests
	}
	cases := map[string]struct {
		result             CommandResult
		afterwards, onBase bool
	}{
		"the known tests":       {CommandResult{Command: "test", ExitCode: 1, Tests: failed("b", "a")}, true, true},
		"fewer":                 {CommandResult{Command: "test", ExitCode: 1, Tests: failed("b")}, true, true},
		"another":               {CommandResult{Command: "test", ExitCode: 1, Tests: failed("a", "c")}, false, true},
		"another of one name":   {CommandResult{Command: "test", ExitCode: 1, Tests: failed("a", "a")}, false, true},
		"another command":       {CommandResult{Command: "lint", ExitCode: 1, Tests: failed("a")}, false, true},
		"another exit code":     {CommandResult{Command: "test", ExitCode: 3, Tests: failed("a")}, false, true},
		"no failed test":        {CommandResult{Command: "test", ExitCode: 1, Tests: failed()}, false, false},
		"no report":             {CommandResult{Command: "test", ExitCode: 1}, false, false},
		"a crash":               {CommandResult{Command: "test", ExitCode: 139, Tests: failed("a")}, false, false},
		"a signal":              {CommandResult{Command: "test", ExitCode: -1, Tests: failed("a")}, false, false},
		"a timeout":             {CommandResult{Command: "test", ExitCode: 1, TimedOut: true, Tests: failed("a")}, false, false},
		"an incomplete report":  {CommandResult{Command: "test", ExitCode: 1, Incomplete: "x", Tests: failed("a")}, false, false},
		"all ran, one last":     {CommandResult{Command: "test", ExitCode: 1, EndsInFailure: true, Tests: failed("a", "b")}, true, false},
		"fewer ran, one last":   {CommandResult{Command: "test", ExitCode: 1, EndsInFailure: true, Tests: failed("a")}, false, false},
		"a command that passed": {CommandResult{Command: "test", Tests: failed("a")}, false, false},
	}
	for name, c := range cases {
		if known.Excuses(c.result) != c.afterwards {
			t.Errorf("%s: excused is not %t", name, c.afterwards)
		}
		if (Known{All: true}).Excuses(c.result) != c.onBase {
			t.Errorf("%s: on the base, excused is not %t", name, c.onBase)
		}
		if (Known{}).Excuses(c.result) {
			t.Errorf("%s: excused with nothing known", name)
		}
	}
}
