package provider

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

func (c Config) validate() error {
	if len(c.Command) > 0 && c.Command[0] == "" {
		return errors.New("command must start with the name of a program")
	}
	switch {
	case c.Agent != "" && builtin(c.Agent) == nil:
		return fmt.Errorf("agent must be one of %s, not %q", strings.Join(Builtin(), ", "), c.Agent)
	case c.Agent != "" && c.Protocol != "":
		return errors.New("agent names a built-in agent, which takes no protocol: take one of the two out")
	case c.Protocol != "" && c.Protocol != protocolACP:
		return fmt.Errorf("protocol must be %q, not %q", protocolACP, c.Protocol)
	case c.Protocol != "" && len(c.Command) == 0:
		return errors.New(`protocol needs the command that starts the agent, such as command = ["goose", "acp"]`)
	case c.Protocol == "" && c.Mode != "":
		return errors.New(`mode is for an agent of the Agent Client Protocol: add protocol = "acp", or take mode out`)
	}
	for key := range c.Env {
		if key == "" || strings.ContainsAny(key, "=\x00") {
			return fmt.Errorf("env: %q cannot be the name of a variable", key)
		}
	}
	if p := c.Prices; p != nil && (!isMoney(p.Input) || !isMoney(p.cached()) || !isMoney(p.Output)) {
		return errors.New("prices must be dollars for a million tokens, zero or more")
	}
	return nil
}

func (c Config) environ() []string {
	var env []string
	for _, key := range slices.Sorted(maps.Keys(c.Env)) {
		env = append(env, key+"="+c.Env[key])
	}
	return env
}

// apply returns an agent's capabilities with the user's settings applied.
func (c Config) apply(caps Capabilities) Capabilities {
	if len(c.Command) > 0 {
		caps.Binary = c.Command[0]
	}
	if c.NativeFanout != nil {
		caps.NativeFanout = *c.NativeFanout
	}
	caps.ReportsCost = caps.ReportsCost || c.Prices != nil
	return caps
}

// price gives a cost to usage that has tokens and no cost of its own.
func (c Config) price(u Usage) Usage {
	p := c.Prices
	if p == nil || u.CostUSD != nil || !u.hasTokens() {
		return u
	}
	input := float64(max(0, u.InputTokens-u.CachedTokens)) * p.Input
	cached := float64(u.CachedTokens) * p.cached()
	output := float64(u.OutputTokens) * p.Output
	u.CostUSD = new((input + cached + output) / 1e6)
	return u
}

func (p *Prices) cached() float64 {
	if p.Cached == nil {
		return p.Input
	}
	return *p.Cached
}

func isMoney(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }
