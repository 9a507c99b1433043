package driver

import (
	"crypto/sha256"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/orch"
	"github.com/ralph-squad/ralph/store"
)

// newChecks returns the run's checks, which know the repository's flaky commands.
func (e *Engine) newChecks() (*evidence.Checks, error) {
	cfg := e.Config
	settings := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", cfg.WholeGate(), cfg.Setup, cfg.Services))
	history := store.History{DB: e.DB, Repo: e.Repo.Common, Run: e.ID, Settings: fmt.Sprintf("%x", settings)}
	checks := &evidence.Checks{
		RunID:      e.ID,
		Repo:       e.Repo,
		Executor:   e.executor,
		Judge:      orch.Judge,
		History:    history,
		Warn:       func(warning string) error { return stored.Log(e.DB, e.ID, store.KindWarning, warning) },
		Note:       e.Machine.AppendLog,
		WholeGate:  cfg.WholeGate(),
		Checkout:   e.Repo.Top,
		HasSetup:   len(cfg.Setup)+len(cfg.Services) > 0,
		HasCaches:  len(cfg.Cache) > 0,
		OnFleet:    cfg.Fleet.Enabled,
		Retries:    cfg.Retries(),
		OutageWait: cfg.WaitForOutage(),
	}
	if cfg.AllowKnownFailures {
		checks.Excuses = &evidence.Excuses{DB: e.DB, Repo: e.Repo.Common, Run: e.ID}
	}
	flaky, err := history.FlakyCommands()
	for _, command := range flaky {
		checks.MarkFlaky(command.Command)
	}
	return checks, err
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

// storeChecks stores what an inquiry has run.
func (e *Engine) storeChecks(checks []store.Check) error {
	if len(checks) == 0 {
		return nil
	}
	return e.DB.Write(func(tx *store.Tx) error { return tx.AddChecks(checks) })
}
