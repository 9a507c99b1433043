package squad

import (
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/database/knownfailures"
	"github.com/ralph-squad/ralph/internal/engine/excuse"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// KnownFailure is a test that failed on a run's base, and that
// Config.AllowKnownFailures has excused.
type KnownFailure struct {
	Test string `json:"test"`
	// Command is the gate command that runs the test.
	Command string `json:"command"`
	// Failing is set if the test still fails on the run's Commit. One that does
	// not is no longer excused.
	Failing bool `json:"failing"`
}

// excusing returns an executor that excuses known failures, if the config allows that.
func (e *engine) excusing(executor work.Executor) work.Executor {
	if !e.cfg.AllowKnownFailures {
		return executor
	}
	return excuse.Executor{Executor: executor, DB: e.db, Repo: e.repo.Common, Run: e.id}
}

// unexcusedPasses keeps a pass for later runs only if no test was excused in it.
type unexcusedPasses struct {
	check.History
	engine *engine
}

func (h unexcusedPasses) AddPass(commit string) error {
	excused, err := h.engine.excusedOn(commit)
	if err != nil || len(excused) > 0 {
		return err
	}
	return h.History.AddPass(commit)
}

// excusedOn returns the names of the tests that were excused on a commit.
func (e *engine) excusedOn(commit string) ([]string, error) {
	if !e.cfg.AllowKnownFailures {
		return nil, nil
	}
	results, err := knownfailures.On(e.db, e.id, commit)
	var tests []string
	for _, result := range results {
		tests = append(tests, text.Distinct(result.Tests)...)
	}
	return tests, err
}

func (next *newRun) warnOfKnownFailures(e *engine) error {
	excused, err := e.excusedOn(next.row.Base)
	if len(excused) > 0 {
		next.warn("the gate on %s has %s, which will be excused: %s",
			next.baseName(), text.Count(len(excused), "failed test"), text.List(excused, 3))
	}
	return err
}

// knownFailures returns the tests that were excused on a run's base.
func (s *Squad) knownFailures(status *Status) ([]KnownFailure, error) {
	onBase, err := knownfailures.On(s.db, status.Run, status.Base)
	if err != nil || len(onBase) == 0 {
		return nil, err
	}
	onTip, err := knownfailures.On(s.db, status.Run, status.Commit)
	var known []KnownFailure
	for _, then := range onBase {
		now := then
		at := slices.IndexFunc(onTip, func(result knownfailures.Result) bool { return result.Command == then.Command })
		if at >= 0 {
			now = onTip[at]
		}
		failing := map[string]bool{}
		for _, test := range now.Tests {
			failing[test] = true
		}
		for _, test := range text.Distinct(then.Tests) {
			known = append(known, KnownFailure{Test: test, Command: then.Command, Failing: failing[test]})
		}
	}
	return known, err
}
