package sched

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/squad/provider"
)

// The pauses after a rate limit that names no time: the first, and the longest.
const (
	firstBackoff = 2 * time.Second
	maxBackoff   = 5 * time.Minute
)

// Provider is an agent that the run may use.
type Provider struct {
	Name         string
	Capabilities provider.Capabilities
	// Builtin is set for one of the agents that ralph has an adapter for.
	Builtin bool
	// Unusable says why the agent is not used until the run is resumed.
	Unusable string
}

// providerState is a Provider with what the run has learnt of it.
type providerState struct {
	Provider
	// A rate limit has lasted from limitedSince, and is expected to end at limitedUntil.
	limitedSince time.Time
	limitedUntil time.Time
	backoff      time.Duration
	// warned is set once the user knows that the budget cannot count this agent.
	warned bool
}

type providerSet map[string]*providerState

func newProviderSet(providers []Provider) providerSet {
	set := providerSet{}
	for _, p := range providers {
		set[p.Name] = &providerState{Provider: p}
	}
	return set
}

// pick returns the first usable one of the named agents, starting at an index
// and wrapping round. If there is none, it says why.
func (set providerSet) pick(names []string, start int) (p *providerState, whyNone string) {
	var reasons []string
	for i := range names {
		p := set[names[(start+i)%len(names)]]
		if p.Unusable == "" {
			return p, ""
		}
		reasons = append(reasons, p.Unusable)
	}
	return nil, cmp.Or(strings.Join(reasons, "; "), "no agent is chosen")
}

func (p *providerState) limitedAt(now time.Time) bool { return now.Before(p.limitedUntil) }

// onRefusal takes in a call that the provider would not serve, and returns what
// will be done about it.
func (p *providerState) onRefusal(now time.Time, refusal *provider.Error, longestWait time.Duration) string {
	if refusal.Kind == provider.Unusable {
		p.Unusable = cmp.Or(refusal.Message, p.Name+" cannot be used")
		return p.Unusable
	}
	if p.limitedSince.IsZero() {
		p.limitedSince = now
	}
	// Workers that met the same limit count as one.
	if !p.limitedAt(now) {
		p.backoff = min(max(firstBackoff, 2*p.backoff), maxBackoff)
		p.limitedUntil = now.Add(p.backoff)
	}
	if refusal.RetryAt.After(now) {
		p.limitedUntil = refusal.RetryAt
	}
	if p.limitedUntil.Sub(p.limitedSince) <= longestWait {
		return fmt.Sprintf("%s; %s pauses for %s", refusal.Message, p.Name, p.limitedUntil.Sub(now).Round(time.Second))
	}
	p.Unusable = fmt.Sprintf("%s; the rate limit of %s outlasts rate_limit_wait (%s)",
		refusal.Message, p.Name, longestWait)
	if refusal.RetryAt.After(now) {
		p.Unusable += " and ends " + refusal.RetryAt.Local().Format("Jan 2 15:04")
	}
	return p.Unusable
}

// onServed takes in a call that the provider has served.
func (p *providerState) onServed(now time.Time) {
	if !p.limitedAt(now) {
		p.limitedSince = time.Time{}
		p.backoff = 0
	}
}

// warnUncounted says, once, that the budget does not hold an agent back.
func (r *Run) warnUncounted(p *providerState) {
	if r.settings.Budget == 0 || p.warned {
		return
	}
	p.warned = true
	fix := "set prices under [providers." + p.Name + "]"
	if !p.Builtin {
		fix = "have it print a RALPH_USAGE line or, if it reports tokens, " + fix
	}
	r.warn(fmt.Sprintf("%s reports no cost, so the budget cannot count it: %s", p.Name, fix))
}
