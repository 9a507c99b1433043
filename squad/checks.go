package squad

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/database/checkhistory"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// What Config.CheckRetries and Config.OutageWait are unless they are set.
const (
	DefaultCheckRetries = 2
	DefaultOutageWait   = 30 * time.Second
)

// maxCheckRetries is the most that Config.CheckRetries may be.
const maxCheckRetries = 100

func valueOr[T any](setting *T, fallback T) T {
	if setting == nil {
		return fallback
	}
	return *setting
}

// wholeGate returns the commands that a merged tree must pass.
func (c Config) wholeGate() []string { return slices.Concat(c.Gate, c.MergeGate) }

// newChecker returns the run's checker, which knows the repository's flaky commands.
func (e *engine) newChecker(executor work.Executor) (*check.Checker, error) {
	cfg := e.cfg
	history := checkhistory.History{DB: e.db, Repo: e.repo.Common, Run: e.id, Settings: e.gateSettings()}
	checker := &check.Checker{
		Run:        e.id,
		Repo:       e.repo,
		Executor:   executor,
		History:    unexcusedPasses{History: history, engine: e},
		HasSetup:   len(cfg.Setup) > 0,
		HasCaches:  len(cfg.Cache) > 0,
		OnFleet:    cfg.Fleet.Enabled,
		Retries:    valueOr(cfg.CheckRetries, DefaultCheckRetries),
		OutageWait: valueOr(cfg.OutageWait, DefaultOutageWait),
		Warn:       func(warning string) error { return stored.Log(e.db, e.id, store.KindWarning, warning) },
	}
	flaky, err := history.FlakyCommands()
	for _, command := range flaky {
		checker.MarkFlaky(command.Command)
	}
	return checker, err
}

// gateSettings returns a digest of the settings and tools that a pass of the gate depends on.
func (e *engine) gateSettings() string {
	cfg := e.cfg
	settings := fmt.Appendf(nil, "%q %q %q %t %t %q", cfg.wholeGate(), cfg.JUnit,
		e.machine.CleanRoom().Fingerprint(), cfg.CleanRoom == CleanRoomCold, cfg.Contain, cfg.Writable)
	settings = fmt.Appendf(settings, " %q", check.ToolStamps(slices.Concat(cfg.Setup, cfg.wholeGate())))
	if cfg.Fleet.Enabled && cfg.Fleet.RemoteCleanRoom {
		settings = append(settings, " on a worker"...) // a run that trusts no worker must not take such a pass
	}
	return fmt.Sprintf("%x", sha256.Sum256(settings))
}
