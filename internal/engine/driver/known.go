package driver

import (
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/excuse"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// excusing returns an executor that excuses known failures, if the config allows that.
func (e *Engine) excusing(executor work.Executor) work.Executor {
	if !e.Config.AllowKnownFailures {
		return executor
	}
	return excuse.Executor{Executor: executor, DB: e.DB, Repo: e.Repo.Common, Run: e.ID}
}

// unexcusedPasses keeps a pass for later runs only if no test was excused in it.
type unexcusedPasses struct {
	check.History
	engine *Engine
}

func (h unexcusedPasses) AddPass(commit string) error {
	excused, err := h.engine.ExcusedOn(commit)
	if err != nil || len(excused) > 0 {
		return err
	}
	return h.History.AddPass(commit)
}

// ExcusedOn returns the names of the tests that were excused on a commit.
func (e *Engine) ExcusedOn(commit string) ([]string, error) {
	if !e.Config.AllowKnownFailures {
		return nil, nil
	}
	results, err := e.DB.KnownFailures(e.ID, commit)
	var tests []string
	for _, result := range results {
		tests = append(tests, text.Distinct(result.Tests)...)
	}
	return tests, err
}
