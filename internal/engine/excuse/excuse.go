// Package excuse lets the gate pass although tests fail that failed before.
//
// Work is excused the tests that fail on the commit that it builds on. Those of
// the run's base are all that fail there. So the list can only shrink, and a test
// that has been mended is never excused again.
package excuse

import (
	"context"
	"errors"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// Executor tells another executor which failures of the gate are known, and
// stores those that it then meets in the clean room.
type Executor struct {
	work.Executor
	DB *store.Store
	// Repo is the repository's common git folder.
	Repo string
	Run  string
}

// Do implements work.Executor.
func (e Executor) Do(ctx context.Context, job work.Job, emit func(work.Event) error) (work.Result, error) {
	if job.Check == nil {
		return e.Executor.Do(ctx, job, emit)
	}
	check := *job.Check
	check.Suites = slices.Clone(check.Suites)
	for i, suite := range check.Suites {
		// An acceptance says what its step is to achieve, so it is never excused.
		if !suite.IsGate && !suite.HoldsGate {
			continue
		}
		var err error
		check.Suites[i].Known, err = e.knownOn(suite.Base)
		if err != nil {
			return work.Result{}, err
		}
	}
	job.Check = &check
	result, err := e.Executor.Do(ctx, job, emit)
	if err != nil || !check.CleanRoom {
		return result, err
	}
	return result, e.storeResults(check, result.Checked)
}

// knownOn returns what work that builds on a commit is excused.
func (e Executor) knownOn(commit string) (work.Known, error) {
	run, err := e.DB.FindRun(e.Repo, e.Run)
	if err != nil {
		return work.Known{}, err
	}
	if run.State == store.RunStarting {
		return work.Known{All: true}, nil
	}
	known := work.Known{Commands: map[string]work.KnownFailure{}}
	// The tip stands in for a commit that the run has not checked, such as a target that has moved.
	for _, checked := range []string{run.Tip, commit} {
		results, err := e.DB.KnownFailures(e.Run, checked)
		if err != nil {
			return work.Known{}, err
		}
		for _, result := range results {
			known.Commands[result.Command] = work.KnownFailure{ExitCode: result.ExitCode, Tests: result.Tests}
		}
	}
	return known, nil
}

func (e Executor) storeResults(check work.Check, checked *work.Checked) error {
	var results []store.KnownFailures
	for i, suite := range checked.Suites {
		for _, ran := range suite.Commands {
			ran.Excused = check.Suites[i].Known.Excuses(ran)
			if !check.Suites[i].IsGate || !ran.Passed() {
				continue
			}
			result := store.KnownFailures{Command: ran.Command, ExitCode: ran.ExitCode}
			if ran.Excused {
				result.Tests = work.FailedTests(ran.Tests)
			}
			results = append(results, result)
		}
	}
	if len(results) == 0 {
		return nil
	}
	return e.DB.Write(func(tx *store.Tx) error {
		var errs []error
		for _, result := range results {
			errs = append(errs, tx.AddKnownFailures(e.Run, check.Commit, result))
		}
		return errors.Join(errs...)
	})
}
