package check

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// fileAsTest matches the name under which a runner reports a file that it could not load.
var fileAsTest = regexp.MustCompile(`\.([cm]?[jt]sx?|py|rb)$`)

// compareTests raises a doubt if tests that ran on the base are gone or skipped.
func (x *examination) compareTests(ctx context.Context) error {
	if !x.HasReports || len(x.attempt.Files) == 0 {
		return nil
	}
	if err := x.runLeftOutGate(ctx); err != nil || x.failure != nil {
		return err
	}
	ofGate, err := x.gateOnBase(ctx)
	if err != nil {
		return err
	}
	lost := lostTests(slices.Concat(x.onBase.Commands, ofGate), x.testsNow)
	if len(lost) > 0 {
		x.doubt(sched.FewerTests, "%s that ran on the base did not run with this step: %s",
			text.Count(len(lost), "test"), text.List(lost, 5))
	}
	return nil
}

// gateOnBase returns the results of the gate on the step's base. Only a resumed
// run has to run it for that.
func (x *examination) gateOnBase(ctx context.Context) ([]work.CommandResult, error) {
	results, known := x.Baselines.sawGate(x.attempt.Base, x.Gate)
	if known {
		return results, nil
	}
	if !x.takeRun() {
		return nil, x.Note("the gate's tests were not compared with the base's, to keep to three extra suite runs")
	}
	outcome, err := x.Baselines.Wait(ctx, x.gateSuite())
	return outcome.Commands, err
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
