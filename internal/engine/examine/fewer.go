package examine

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// fileAsTest matches the name under which a runner reports a file that it could not load.
var fileAsTest = regexp.MustCompile(`\.([cm]?[jt]sx?|py|rb)$`)

// CompareTests returns a doubt if tests that ran on a step's base did not run in its own
// checks. If the gate was left to the merge, that compares the gate's.
func (e *Examiner) CompareTests(
	ctx context.Context, step sched.Step, gate []string, now evidence.Verdict,
) (_ sched.Doubt, found bool, _ error) {
	if !e.HasReports || len(step.Attempt.Files) == 0 {
		return sched.Doubt{}, false, nil
	}
	suites := []work.Suite{step.Acceptance()}
	if !step.Attempt.GateLeftOut {
		onBase := work.Purpose{Base: step.Attempt.Base}
		suites = append(suites, work.Suite{Purpose: onBase, IsGate: true, Commands: gate})
	}
	var before evidence.Verdict
	for _, suite := range suites {
		onBase, err := e.Baselines.Wait(ctx, suite)
		if err != nil {
			return sched.Doubt{}, false, err
		}
		before.Commands = append(before.Commands, onBase.Commands...)
	}
	doubt, found := FewerTests(before, now)
	return doubt, found, nil
}

// FewerTests returns a doubt if tests that ran before a step do not run with it.
func FewerTests(before, now evidence.Verdict) (_ sched.Doubt, found bool) {
	lost := lostTests(before.Commands, now.Tests())
	return sched.Doubt{Kind: sched.FewerTests, Text: fmt.Sprintf(
		"%s that ran on the base did not run with this step: %s", text.Count(len(lost), "test"), text.List(lost, 5),
	)}, len(lost) > 0
}

// lostTests returns the names of the tests that ran before and do not run now. A
// test that has kept its own name in another class or file has only moved.
func lostTests(before []work.CommandResult, now []work.Test) []string {
	ranBefore := map[string]bool{}
	for _, result := range before {
		for _, test := range result.Tests {
			// When tests cannot be built or loaded, a runner reports that as a failed test.
			didNotLoad := result.Incomplete != "" || fileAsTest.MatchString(test.Name)
			isStandIn := test.Status == work.TestFailed && didNotLoad
			if test.Status != work.TestSkipped && !isStandIn {
				ranBefore[test.Name] = true
			}
		}
	}
	runsNow := map[string]bool{}
	arrivals := map[string]int{}
	for _, test := range now {
		if test.Status == work.TestSkipped || runsNow[test.Name] {
			continue
		}
		runsNow[test.Name] = true
		if !ranBefore[test.Name] {
			arrivals[ownName(test.Name)]++
		}
	}
	var lost []string
	for _, name := range slices.Sorted(maps.Keys(ranBefore)) {
		switch {
		case runsNow[name]:
		case arrivals[ownName(name)] > 0:
			arrivals[ownName(name)]--
		default:
			lost = append(lost, name)
		}
	}
	return lost
}

// ownName returns a test's name without its class or file.
func ownName(test string) string {
	if _, name, hasClass := strings.Cut(test, "::"); hasClass {
		return name
	}
	return test
}
