package driver

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/store"
)

// This file lets a run's checks follow the config files. A driver's settings never change.
// One that finds new checks lets its jobs end, and leaves the run to a new driver.

// ErrChecksChanged means that Drive has kept the run's lock for a driver that opens as Reopening says.
var ErrChecksChanged = errors.New("the checks have changed")

// Reopening says how the next driver comes to the run, after ErrChecksChanged.
func (d *Driver) Reopening() Opening {
	return Opening{Resumed: true, OnlyCommand: d.opening.OnlyCommand, Head: d.seenHead}
}

// Lock returns the run's lock.
func (d *Driver) Lock() *lock.Lock { return d.lock }

// WithNewChecks returns a run with the checks that the config files have now, and news of
// any change. An empty head stands for the target as it was last seen.
func (h *Host) WithNewChecks(run store.Run, head string) (_ store.Run, news string, _ error) {
	cfg, err := stored.Config(run)
	if err != nil {
		return run, "", err
	}
	cfg, changed, err := h.reread(cfg, run.Base, head)
	if len(changed) == 0 || err != nil {
		return run, "", err
	}
	run.Red = slices.DeleteFunc(slices.Clone(run.Red), func(command string) bool {
		return !slices.Contains(cfg.WholeGate(), command)
	})
	run, err = stored.WithConfig(run, cfg)
	news = fmt.Sprintf("the config has changed %s: what lands next passes the new checks", text.List(changed, 10))
	return run, news, err
}

func (h *Host) reread(cfg config.Config, base, head string) (config.Config, []string, error) {
	if h.Reread == nil || cfg.Origin == nil {
		return cfg, nil, nil
	}
	if head == "" {
		_, head, _ = h.Repo.Target(cfg.Into, true) // a merge reports a target that is gone
	}
	cfg, changed, err := h.Reread(cfg, base, head)
	if err == nil && len(changed) > 0 {
		err = cfg.Validate()
	}
	return cfg, changed, err
}

// checksHaveChanged counts a config that cannot be read as changed: the next driver says why.
func (h *Host) checksHaveChanged(cfg config.Config, base, head string) bool {
	_, changed, err := h.reread(cfg, base, head)
	return len(changed) > 0 || err != nil
}

// noticeNewChecks looks at the config files when a person has given a new command.
func (d *Driver) noticeNewChecks(commands []sched.Command) error {
	if len(commands) == 0 || commands[len(commands)-1].Seq <= d.seenCommand {
		return nil
	}
	d.seenCommand = commands[len(commands)-1].Seq
	if !d.host.checksHaveChanged(d.Config, d.row.Base, "") {
		return nil
	}
	return d.apply(sched.ChecksChanged{})
}
