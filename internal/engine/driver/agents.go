package driver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/squad/provider"
)

// Agents holds the agents that a run may use, by name.
type Agents struct {
	// providers lacks an agent whose name is unknown.
	providers map[string]provider.Provider
	// Unusable says why an agent is unknown or not installed.
	Unusable map[string]string
	// builtin holds the names of those that are one of our own adapters.
	builtin map[string]bool
}

// FindAgents returns every agent that is defined, or that one of the steps may need.
func (h *Host) FindAgents(cfg config.Config, steps []sched.Step) Agents {
	// A person may yet choose any of these for a step.
	names := slices.Concat([]string{cfg.Review}, provider.Builtin())
	names = slices.AppendSeq(names, maps.Keys(cfg.Providers))
	names = slices.AppendSeq(names, maps.Keys(h.Providers))
	for _, step := range steps {
		if step.MayNeedAgent(cfg.Attempts) || step.Whole {
			names = append(names, step.Providers(cfg.Provider)...)
		}
	}
	slices.Sort(names)
	set := Agents{
		providers: map[string]provider.Provider{},
		Unusable:  map[string]string{},
		builtin:   map[string]bool{},
	}
	for _, name := range slices.Compact(names) {
		if name == "" {
			continue
		}
		if inGo := h.Providers[name]; inGo != nil {
			set.providers[name] = inGo
			continue
		}
		agent, err := provider.New(name, cfg.Providers[name])
		if err == nil {
			set.providers[name] = agent
			set.builtin[name] = isBuiltin(name, cfg.Providers[name])
		}
		// With a fleet, it is the workers that need the program.
		if err == nil && !cfg.Fleet.Enabled {
			err = provider.Check(name, cfg.Providers[name])
		}
		if err != nil {
			set.Unusable[name] = err.Error()
		}
	}
	return set
}

func isBuiltin(name string, settings provider.Config) bool {
	return settings.Protocol == "" && slices.Contains(provider.Builtin(), cmp.Or(settings.Agent, name))
}

// FirstUsable returns the first of the named agents that can be used.
func (set Agents) FirstUsable(names []string) (string, error) {
	var reasons []string
	for _, name := range names {
		if set.Unusable[name] == "" {
			return name, nil
		}
		reasons = append(reasons, set.Unusable[name])
	}
	return "", errors.New(strings.Join(reasons, "; "))
}

// describe returns the agents as the state machine knows them.
func (set Agents) describe(cfg config.Config) []sched.Provider {
	var all []sched.Provider
	for name, why := range set.Unusable {
		if set.providers[name] == nil {
			all = append(all, sched.Provider{Name: name, Unusable: why})
		}
	}
	for name, agent := range set.providers {
		capabilities := agent.Capabilities()
		if cfg.Fanout == config.FanoutWorkers || cfg.Fleet.Enabled {
			capabilities.NativeFanout = false
		}
		all = append(all, sched.Provider{
			Name:         name,
			Capabilities: capabilities,
			Builtin:      set.builtin[name],
			Unusable:     set.Unusable[name],
		})
	}
	return all
}

// RefuseMissing returns an error if a new run could not work with these agents.
func (set Agents) RefuseMissing(cfg config.Config, steps []sched.Step) error {
	for _, step := range steps {
		if !step.MayNeedAgent(cfg.Attempts) {
			continue
		}
		names := step.Providers(cfg.Provider)
		for _, name := range names {
			if set.providers[name] == nil {
				return errors.New(set.Unusable[name])
			}
		}
		first, err := set.FirstUsable(names)
		if err != nil {
			return err
		}
		if cfg.Fanout == config.FanoutNative && !set.providers[first].Capabilities().NativeFanout {
			return fmt.Errorf("--fanout native: the provider %s has no native fan-out: "+
				"use --fanout auto, or set native_fanout = true under [providers.%[1]s]", first)
		}
	}
	if why := set.Unusable[cfg.Review]; why != "" {
		return errors.New("review: " + why)
	}
	return nil
}

// ChooseProvider sets cfg.Provider if a step needs an agent and none is named. It
// reports whether it did.
func (h *Host) ChooseProvider(cfg *config.Config, steps []sched.Step) (chosen bool, err error) {
	lacksAgent := func(step sched.Step) bool {
		return step.MayNeedAgent(cfg.Attempts) && len(step.Providers(cfg.Provider)) == 0
	}
	if !slices.ContainsFunc(steps, lacksAgent) {
		return false, nil
	}
	name, err := h.defaultProvider(*cfg)
	if err != nil {
		return false, err
	}
	cfg.Provider = []string{name}
	return true, nil
}

// defaultProvider returns the only agent that the user has defined, or else the
// first that is installed.
func (h *Host) defaultProvider(cfg config.Config) (string, error) {
	own := slices.Collect(maps.Keys(h.Providers))
	for name, settings := range cfg.Providers {
		if len(settings.Command) > 0 && name != cfg.Review && !slices.Contains(own, name) {
			own = append(own, name)
		}
	}
	if len(own) == 1 {
		return own[0], nil
	}
	for _, name := range provider.Builtin() {
		if provider.Check(name, cfg.Providers[name]) == nil {
			return name, nil
		}
	}
	if len(own) > 0 {
		slices.Sort(own)
		return "", fmt.Errorf("no agent is chosen: pass --provider with one of %s", text.List(own, 10))
	}
	return "", fmt.Errorf("the work needs a coding agent, and none of %s is installed: install one, "+
		"or set [providers.NAME] command in .ralph/squad.toml", strings.Join(provider.Builtin(), ", "))
}
