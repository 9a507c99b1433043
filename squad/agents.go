package squad

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/squad/provider"
)

// agentSet holds the agents that a run may use, by name.
type agentSet struct {
	// providers lacks an agent whose name is unknown.
	providers map[string]provider.Provider
	// unusable says why an agent is unknown or not installed.
	unusable map[string]string
	// builtin holds the names of those that are one of our own adapters.
	builtin map[string]bool
}

// findAgents returns every agent that is defined, or that one of the steps may need.
func (s *Squad) findAgents(cfg Config, steps []sched.Step) agentSet {
	// A person may yet choose any of these for a step.
	names := slices.Concat([]string{cfg.Review}, provider.Builtin())
	names = slices.AppendSeq(names, maps.Keys(cfg.Providers))
	names = slices.AppendSeq(names, maps.Keys(s.opts.Providers))
	for _, step := range steps {
		if step.MayNeedAgent(cfg.Attempts) {
			names = append(names, step.Providers(cfg.Provider)...)
		}
	}
	slices.Sort(names)
	set := agentSet{
		providers: map[string]provider.Provider{},
		unusable:  map[string]string{},
		builtin:   map[string]bool{},
	}
	for _, name := range slices.Compact(names) {
		if name == "" {
			continue
		}
		if inGo := s.opts.Providers[name]; inGo != nil {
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
			set.unusable[name] = err.Error()
		}
	}
	return set
}

func isBuiltin(name string, settings provider.Config) bool {
	return settings.Protocol == "" && slices.Contains(provider.Builtin(), cmp.Or(settings.Agent, name))
}

// firstUsable returns the first of the named agents that can be used.
func (set agentSet) firstUsable(names []string) (string, error) {
	var reasons []string
	for _, name := range names {
		if set.unusable[name] == "" {
			return name, nil
		}
		reasons = append(reasons, set.unusable[name])
	}
	return "", errors.New(strings.Join(reasons, "; "))
}

// describe returns the agents as the state machine knows them.
func (set agentSet) describe(cfg Config) []sched.Provider {
	var all []sched.Provider
	for name, why := range set.unusable {
		if set.providers[name] == nil {
			all = append(all, sched.Provider{Name: name, Unusable: why})
		}
	}
	for name, agent := range set.providers {
		capabilities := agent.Capabilities()
		if cfg.Fanout == FanoutWorkers || cfg.Fleet.Enabled {
			capabilities.NativeFanout = false
		}
		all = append(all, sched.Provider{
			Name:         name,
			Capabilities: capabilities,
			Builtin:      set.builtin[name],
			Unusable:     set.unusable[name],
		})
	}
	return all
}

// refuseMissing returns an error if a new run could not work with these agents.
func (set agentSet) refuseMissing(cfg Config, steps []sched.Step) error {
	for _, step := range steps {
		if !step.MayNeedAgent(cfg.Attempts) {
			continue
		}
		names := step.Providers(cfg.Provider)
		for _, name := range names {
			if set.providers[name] == nil {
				return errors.New(set.unusable[name])
			}
		}
		first, err := set.firstUsable(names)
		if err != nil {
			return err
		}
		if cfg.Fanout == FanoutNative && !set.providers[first].Capabilities().NativeFanout {
			return fmt.Errorf("--fanout native: the provider %s has no native fan-out: "+
				"use --fanout auto, or set native_fanout = true under [providers.%[1]s]", first)
		}
	}
	if why := set.unusable[cfg.Review]; why != "" {
		return errors.New("review: " + why)
	}
	return nil
}

// chooseProvider sets cfg.Provider if a step needs an agent and none is named. It
// reports whether it did.
func (s *Squad) chooseProvider(cfg *Config, steps []sched.Step) (chosen bool, err error) {
	lacksAgent := func(step sched.Step) bool {
		return step.MayNeedAgent(cfg.Attempts) && len(step.Providers(cfg.Provider)) == 0
	}
	if !slices.ContainsFunc(steps, lacksAgent) {
		return false, nil
	}
	name, err := s.defaultProvider(*cfg)
	if err != nil {
		return false, err
	}
	cfg.Provider = []string{name}
	return true, nil
}

// defaultProvider returns the only agent that the user has defined, or else the
// first that is installed.
func (s *Squad) defaultProvider(cfg Config) (string, error) {
	own := slices.Collect(maps.Keys(s.opts.Providers))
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
