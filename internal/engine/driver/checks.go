package driver

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// newChecker returns the run's checker, which knows the repository's flaky commands.
func (e *Engine) newChecker(executor work.Executor) (*check.Checker, error) {
	cfg := e.Config
	history := store.History{DB: e.DB, Repo: e.Repo.Common, Run: e.ID, Settings: e.gateSettings()}
	checker := &check.Checker{
		Run:        e.ID,
		Repo:       e.Repo,
		Executor:   executor,
		History:    unexcusedPasses{History: history, engine: e},
		HasSetup:   len(cfg.Setup) > 0,
		HasCaches:  len(cfg.Cache) > 0,
		OnFleet:    cfg.Fleet.Enabled,
		Retries:    cfg.Retries(),
		OutageWait: cfg.WaitForOutage(),
		Warn:       func(warning string) error { return stored.Log(e.DB, e.ID, store.KindWarning, warning) },
	}
	flaky, err := history.FlakyCommands()
	for _, command := range flaky {
		checker.MarkFlaky(command.Command)
	}
	return checker, err
}

// gateSettings returns a digest of the settings and tools that a pass of the gate depends on.
func (e *Engine) gateSettings() string {
	cfg := e.Config
	settings := fmt.Appendf(nil, "%q %q %q %t %t %q", cfg.WholeGate(), cfg.JUnit,
		e.Machine.Workers().Fingerprint(), cfg.TrustsCaches(), cfg.Contain, cfg.Writable)
	settings = fmt.Appendf(settings, " %q", check.ToolStamps(slices.Concat(cfg.Setup, cfg.WholeGate())))
	if cfg.Fleet.Enabled && cfg.Fleet.RemoteCleanRoom {
		settings = append(settings, " on a worker"...) // a run that trusts no worker must not take such a pass
	}
	return fmt.Sprintf("%x", sha256.Sum256(settings))
}
