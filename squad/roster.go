package squad

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad/provider"
)

// The pauses after a rate limit that names no time: the first, and the longest.
const firstBackoff, maxBackoff = 2 * time.Second, 5 * time.Minute

// agent is a provider and what the run has learnt of it.
type agent struct {
	provider.Provider
	name string

	// down says why the agent is not used until the run is resumed.
	down string
	// A rate limit has lasted from since, and is expected to end at until.
	since, until time.Time
	backoff      time.Duration
	// warned is set once the user knows that the agent's cost is not counted.
	warned bool
}

func (a *agent) builtin() bool { return slices.Contains(provider.Builtin(), a.name) }

// roster holds a run's agents by name.
type roster map[string]*agent

// hire adds the named agents. One that is not installed is added as down.
func (r roster) hire(s *Squad, cfg Config, names ...string) {
	for _, name := range names {
		if name == "" || r[name] != nil {
			continue
		}
		a := &agent{name: name, Provider: s.opts.Providers[name]}
		if a.Provider == nil {
			var err error
			if a.Provider, err = provider.New(name, cfg.Providers[name]); err == nil {
				err = provider.Check(name, cfg.Providers[name])
			}
			if err != nil {
				a.down = err.Error()
			}
		}
		r[name] = a
	}
}

// defaultProvider returns the agent to use where none is named: the only one
// that the user has defined, or else the first that is installed.
func (s *Squad) defaultProvider(cfg Config) (string, error) {
	var own []string
	for name := range s.opts.Providers {
		own = append(own, name)
	}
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
	if slices.Sort(own); len(own) > 0 {
		return "", fmt.Errorf("no agent is chosen: pass --provider with one of %s", text.List(own, 10))
	}
	return "", fmt.Errorf("the work needs a coding agent, and none of %s is installed: install one, "+
		"or set [providers.NAME] command in .ralph/squad.toml", strings.Join(provider.Builtin(), ", "))
}

// pick returns the first of the named agents that is not down, starting at
// turn. The error says why there is none.
func (r roster) pick(names []string, turn int) (*agent, error) {
	var reasons []string
	for i := range names {
		a := r[names[(turn+i)%len(names)]]
		if a.down == "" {
			return a, nil
		}
		reasons = append(reasons, a.down)
	}
	return nil, errors.New(strings.Join(reasons, "; "))
}

func (a *agent) paused() bool { return time.Now().Before(a.until) }

// refused takes in a failure that is the provider's and not the step's, and
// returns what will be done about it.
func (a *agent) refused(failure *provider.Error, patience time.Duration) string {
	if failure.Kind == provider.Unusable {
		a.down = cmp.Or(failure.Message, a.name+" cannot be used")
		return a.down
	}
	now := time.Now()
	if a.since.IsZero() {
		a.since = now
	}
	// Workers that met the same limit count as one.
	if !a.paused() {
		a.backoff = min(max(firstBackoff, 2*a.backoff), maxBackoff)
		a.until = now.Add(a.backoff)
	}
	if failure.RetryAt.After(now) {
		a.until = failure.RetryAt
	}
	if a.until.Sub(a.since) > patience {
		a.down = fmt.Sprintf("%s; the rate limit of %s outlasts rate_limit_wait (%s)", failure.Message, a.name, patience)
		if failure.RetryAt.After(now) {
			a.down += " and ends " + failure.RetryAt.Local().Format("Jan 2 15:04")
		}
		return a.down
	}
	return fmt.Sprintf("%s; %s pauses for %s", failure.Message, a.name, a.until.Sub(now).Round(time.Second))
}

// answered notes that the provider has served a call.
func (a *agent) answered() {
	if !a.paused() {
		a.since, a.backoff = time.Time{}, 0
	}
}
