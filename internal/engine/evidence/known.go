package evidence

import (
	"context"
	"errors"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// Excuses lets the gate pass although tests fail that failed before. A nil one excuses nothing.
//
// Work is excused the tests that fail on the commit that it builds on. Those of the run's
// base are all that fail there. So the list can only shrink, and a test that has been
// mended is never excused again.
type Excuses struct {
	DB *store.Store
	// Repo is the repository's common git folder.
	Repo string
	Run  string
}

// addTo tells the gate among some suites which failures are known. An acceptance says what
// its step is to achieve, so it is never excused.
func (e *Excuses) addTo(suites []work.Suite) ([]work.Suite, error) {
	if e == nil {
		return suites, nil
	}
	suites = slices.Clone(suites)
	for i, suite := range suites {
		if !suite.IsGate && !suite.HoldsGate || suite.Known.All {
			continue
		}
		var err error
		suites[i].Known, err = e.knownOn(suite.Base)
		if err != nil {
			return nil, err
		}
	}
	return suites, nil
}

// knownOn returns what work that builds on a commit is excused.
func (e *Excuses) knownOn(commit string) (work.Known, error) {
	run, err := e.DB.FindRun(e.Repo, e.Run)
	if err != nil {
		return work.Known{}, err
	}
	known := work.Known{Commands: map[string]work.KnownFailure{}}
	// The tip stands in for a commit that the run has not checked, such as another step's snapshot.
	for _, checked := range []string{run.Tip, commit} {
		results, err := e.DB.KnownFailures(e.Run, checked)
		if err != nil {
			return work.Known{}, err
		}
		for _, result := range results {
			known.Commands[result.Command] = work.KnownFailure{
				ExitCode: result.ExitCode,
				Tests:    result.Tests,
				Ran:      result.Ran,
			}
		}
	}
	return known, nil
}

// store keeps the tests that were excused in a pass of the gate.
func (e *Excuses) store(commit string, commands []work.CommandResult) error {
	if e == nil {
		return nil
	}
	return e.DB.Write(func(tx *store.Tx) error {
		var errs []error
		for _, ran := range commands {
			if !ran.Passed() {
				continue
			}
			result := store.KnownFailures{Command: ran.Command, ExitCode: ran.ExitCode}
			if ran.Excused {
				result.Tests = work.FailedTests(ran.Tests)
				result.Ran = work.CountRan(ran.Tests)
			}
			errs = append(errs, tx.AddKnownFailures(e.Run, commit, result))
		}
		return errors.Join(errs...)
	})
}

// CheckBase runs the gate on the run's base. Every test that fails there becomes known, if the run allows that.
func (q *Inquiry) CheckBase(ctx context.Context, gate work.Suite) (Verdict, error) {
	verdict, err := q.runExcusingAll(ctx, gate)
	if err != nil || verdict.Failure != nil || q.Excuses == nil {
		return verdict, err
	}
	if err := q.Excuses.store(gate.Base, verdict.Commands); err != nil {
		return verdict, err
	}
	// With just those failures known, the base has passed.
	gate.Known, err = q.Excuses.knownOn(gate.Base)
	q.ledger.addPass(gate.Base, gate, CleanRoom, verdict.Commands)
	return verdict, err
}

// RelearnKnownFailures runs the gate on a commit that others have put on the target. Only the
// tests that fail both there and on the run's tip stay known for work that builds on it.
func (q *Inquiry) RelearnKnownFailures(ctx context.Context, gate work.Suite) error {
	if q.Excuses == nil {
		return nil
	}
	verdict, err := q.runExcusingAll(ctx, gate)
	if err != nil {
		return err
	}
	before, err := q.Excuses.knownOn(gate.Base)
	if err != nil {
		return err
	}
	commands := slices.Clone(verdict.Commands)
	for i, ran := range commands {
		isNew := func(test work.Test) bool {
			return test.Status == work.TestFailed && !slices.Contains(before.Commands[ran.Command].Tests, test.Name)
		}
		commands[i].Tests = slices.DeleteFunc(slices.Clone(ran.Tests), isNew)
	}
	return q.Excuses.store(gate.Base, commands)
}

func (q *Inquiry) runExcusingAll(ctx context.Context, gate work.Suite) (Verdict, error) {
	gate.Known.All = q.Excuses != nil
	return q.Run(ctx, q.InCleanRoom(gate.Base, All, gate))
}
