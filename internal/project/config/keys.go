package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/commitmsg"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/provider"
)

// keys holds the keys of one table.
type keys map[string]setter

func topKeys(c *squad.Config) keys {
	return keys{
		"provider":        agents(&c.Provider),
		"providers":       providers(c),
		"review":          str(&c.Review),
		"on_question":     enum(&c.OnQuestion, squad.Ask, squad.Decide),
		"on_doubt":        enum(&c.OnDoubt, squad.OnDoubtWarn, squad.OnDoubtAsk),
		"fanout":          enum(&c.Fanout, squad.FanoutAuto, squad.FanoutNative, squad.FanoutWorkers),
		"fanout_size":     count(&c.FanoutSize, 10000),
		"gate":            list(&c.Gate, notBlank),
		"junit":           list(&c.JUnit, glob.Check),
		"merge_gate":      list(&c.MergeGate, notBlank),
		"check_retries":   optional(&c.CheckRetries, retries),
		"outage_wait":     optional(&c.OutageWait, duration),
		"protect":         list(&c.Protect, glob.Check),
		"tests":           list(&c.Tests, glob.Check),
		"strict":          boolean(&c.Strict),
		"copy":            list(&c.Copy, glob.Check),
		"setup":           list(&c.Setup, notBlank),
		"setup_inputs":    list(&c.SetupInputs, glob.Check),
		"services":        list(&c.Services, notBlank),
		"cache":           list(&c.Cache, glob.Check),
		"clean_room":      enum(&c.CleanRoom, squad.CleanRoomWarm, squad.CleanRoomCold),
		"regenerate":      regenerate(&c.Regenerate),
		"contain":         boolean(&c.Contain),
		"try_drafts":      boolean(&c.TryDrafts),
		"refuse_nested":   boolean(&c.RefuseNested),
		"writable":        list(&c.Writable, notBlank),
		"jobs":            count(&c.Jobs, 256),
		"check_jobs":      count(&c.CheckJobs, 256),
		"attempts":        count(&c.Attempts, 10000),
		"timeout":         limit(&c.Timeout),
		"check_timeout":   limit(&c.CheckTimeout),
		"stall_timeout":   duration(&c.StallTimeout),
		"rate_limit_wait": duration(&c.RateLimitWait),
		"progress":        table(keys{"interval": duration(&c.ProgressInterval)}),
		"budget":          dollars(&c.Budget),
		"hold":            boolean(&c.Hold),
		"notify":          str(&c.Notify),
		"into":            str(&c.Into),
		"no_land":         boolean(&c.NoLand),
		"squash":          boolean(&c.Squash),
		"commit_template": commitTemplate(&c.CommitTemplate),
		"fleet":           fleet(&c.Fleet),

		"allow_known_failures": boolean(&c.AllowKnownFailures),
	}
}

func agents(dst *[]string) setter {
	return func(v value) error {
		if _, ok := v.data.(map[string]any); ok {
			return v.errorf("names agents and is not a table; did you mean [providers.NAME]?")
		}
		return list(dst, notBlank)(v)
	}
}

func providers(c *squad.Config) setter {
	return entries(func(name string, v value) error {
		given, ok := v.data.(map[string]any)
		if !ok {
			return v.errorf("must be a table; start it with [providers.NAME], " +
				"and choose an agent with provider = \"NAME\" at the top of the file")
		}
		p := c.Providers[name]
		isBuiltin := slices.Contains(builtins, name) || p.Agent != "" || given["agent"] != nil
		err := table(keys{
			"agent":         enum(&p.Agent, builtins...),
			"command":       command(&p.Command, isBuiltin),
			"model":         str(&p.Model),
			"effort":        str(&p.Effort),
			"protocol":      enum(&p.Protocol, "acp"),
			"mode":          str(&p.Mode),
			"args":          list(&p.Args, func(string) error { return nil }),
			"env":           env(&p.Env),
			"native_fanout": optional(&p.NativeFanout, boolean),
			"prices": optional(&p.Prices, func(p *provider.Prices) setter {
				return table(keys{
					"input":  dollars(&p.Input),
					"output": dollars(&p.Output),
					"cached": optional(&p.Cached, dollars),
				})
			}),
		})(v)
		if c.Providers == nil {
			c.Providers = map[string]provider.Config{}
		}
		c.Providers[name] = p
		return err
	})
}

func table(known keys) setter {
	return entries(func(name string, v value) error {
		if set, ok := known[name]; ok {
			return set(v)
		}
		names := slices.Sorted(maps.Keys(known))
		_, isTop := topKeys(&squad.Config{})[name]
		providerKeys := []string{"agent", "model", "effort", "command", "args", "env", "native_fanout", "prices"}
		switch {
		case name == "allow_red_base":
			return v.errorf("is not a setting; pass --allow-red-base to the run that needs it")
		case len(v.path) > 1 && isTop:
			return v.errorf("is an unknown key: %s is a top-level key; move it above the first [table]", name)
		case len(v.path) == 1 && text.Nearest(name, []string{"progress_interval"}) != "":
			return v.errorf(`is an unknown key; did you mean "progress.interval"?`)
		case len(v.path) == 1 && slices.Contains(providerKeys, name):
			return v.errorf("is an unknown key here; put it under [providers.NAME]")
		}
		if hint := suggest(name, names); hint != "" {
			return v.errorf("is an unknown key;%s", hint)
		}
		return v.errorf("is an unknown key; the keys here are %s", strings.Join(names, ", "))
	})
}

func suggest(word string, options []string) string {
	if near := text.Nearest(word, options); near != "" {
		return fmt.Sprintf(" did you mean %q?", near)
	}
	return ""
}

func command(dst *[]string, isBuiltin bool) setter {
	return func(v value) error {
		if err := list(dst, func(string) error { return nil })(v); err != nil {
			return err
		}
		if len(*dst) == 0 || notBlank((*dst)[0]) != nil {
			return v.errorf(`names no program; write command = ["./my-agent", "--quiet"]`)
		}
		if script, ok := v.data.(string); ok {
			*dst = inShell(script, isBuiltin)
		}
		return nil
	}
}

// inShell returns the command line that runs a script. Arguments are appended to that
// line, so the script of a built-in agent gets "$@" added if it does not pass them on.
func inShell(script string, isBuiltin bool) []string {
	if isBuiltin && !strings.Contains(script, "$@") {
		return []string{"sh", "-c", strings.TrimSpace(script) + ` "$@"`, "sh"}
	}
	if strings.Contains(script, "$@") {
		return []string{"sh", "-c", script, "sh"}
	}
	return []string{"sh", "-c", script}
}

func env(dst *map[string]string) setter {
	return func(v value) error {
		merged := map[string]string{}
		maps.Copy(merged, *dst)
		*dst = merged
		return entries(func(name string, v value) error {
			if name == "" || strings.ContainsAny(name, "=\x00") {
				return v.errorf(`is not the name of a variable; write NAME = "value"`)
			}
			var s string
			err := str(&s)(v)
			merged[name] = s
			return err
		})(v)
	}
}

func commitTemplate(dst *string) setter {
	return func(v value) error {
		if err := str(dst)(v); err != nil {
			return err
		}
		if err := commitmsg.Check(*dst); err != nil {
			return v.errorf("is not a valid template: %s", err)
		}
		return nil
	}
}
