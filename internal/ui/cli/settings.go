package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/project/checkout"
	"github.com/ralph-squad/ralph/internal/project/config"
	"github.com/ralph-squad/ralph/internal/project/starter"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/provider"
)

// settingsFlags holds the flags that override the config files.
type settingsFlags struct {
	cmd      *cobra.Command
	flags    squad.Config
	provider string
}

// addSettingsFlags adds to cmd the flags that override the config files.
func addSettingsFlags(cmd *cobra.Command) *settingsFlags {
	s := &settingsFlags{cmd: cmd}
	f := cmd.Flags()
	c := &s.flags
	defaults := squad.DefaultConfig()
	f.StringVar(&s.provider, "provider", "",
		"the agent's `NAME`, or several with commas (default: the first installed)")
	f.IntVarP(&c.Jobs, "jobs", "j", defaults.Jobs, "run `N` workers at once")
	f.IntVar(&c.CheckJobs, "check-jobs", 0, "run `N` checks at once (default: half the cores, at least 2)")
	f.StringArrayVar(&c.Gate, "gate", nil, "`CMD` must pass before anything lands (repeats)")
	f.StringArrayVar(&c.MergeGate, "merge-gate", nil, "a slow `CMD` that must pass too, after the gate (repeats)")
	c.CheckRetries = f.Int("check-retries", squad.DefaultCheckRetries, checkRetriesHelp)
	f.StringVar(&c.Into, "into", "", "land on `BRANCH`, or push to REMOTE/BRANCH (default: the current branch)")
	f.BoolVar(&c.NoLand, "no-land", false, "leave the result on the run's branch")
	f.IntVar(&c.Attempts, "attempts", defaults.Attempts, "give up on a step after `N` failures")
	f.StringVar((*string)(&c.Fanout), "fanout", string(defaults.Fanout),
		"`MODE` for a group of steps: workers (an agent each), native (one agent's subagents) or auto")
	f.DurationVar(&c.Timeout, "timeout", defaults.Timeout, "stop a worker after `D`")
	f.DurationVar(&c.CheckTimeout, "check-timeout", defaults.CheckTimeout, "stop a check after `D`")
	f.Float64Var(&c.Budget, "budget", 0, "start no more work once `USD` dollars are spent")
	f.BoolVar(&c.Strict, "strict", false, "refuse steps that have no check")
	f.BoolVar(&c.AllowRedBase, "allow-red-base", false,
		"start even if the gate fails on the base, for a plan that fixes it")
	f.StringVar((*string)(&c.OnDoubt), "on-doubt", string(defaults.OnDoubt),
		"`MODE` for a step whose pass is in doubt: warn (land it) or ask (hold it for approve or reject)")
	completeWords(cmd, "on-doubt", "warn", "ask")
	f.BoolVar(&c.AllowKnownFailures, "allow-known-failures", false,
		"excuse the tests that fail on the base (needs junit in the config)")
	completeWords(cmd, "provider", provider.Builtin()...)
	completeWords(cmd, "fanout", "auto", "native", "workers")
	return s
}

// hideFlags leaves shared flags that mean nothing to cmd out of its help.
func hideFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().Lookup(name).Hidden = true
	}
}

// load returns the config files' settings, overridden by the flags that were given.
func (s *settingsFlags) load() (squad.Config, error) {
	cfg, err := loadConfig()
	if err != nil {
		return cfg, err
	}
	cfg = s.applyTo(cfg)
	err = completeGate(&cfg, s.cmd.ErrOrStderr())
	return cfg, err
}

// loadOfTarget is load with the config file that the target has.
func (s *settingsFlags) loadOfTarget() (squad.Config, error) {
	cfg, err := config.OfTarget(s.flags.Into)
	if err != nil {
		return cfg, err
	}
	target := cfg.Into
	cfg = s.applyTo(cfg)
	cfg.Into = target
	cfg.Origin.Branch = "" // no checkout's file was read
	err = completeGate(&cfg, s.cmd.ErrOrStderr())
	return cfg, err
}

func (s *settingsFlags) applyTo(cfg squad.Config) squad.Config {
	given := s.cmd.Flags().Changed
	providers := strings.FieldsFunc(s.provider, func(r rune) bool { return r == ',' || r == ' ' })
	override(given("provider"), &cfg.Provider, providers)
	override(given("jobs"), &cfg.Jobs, s.flags.Jobs)
	override(given("check-jobs"), &cfg.CheckJobs, s.flags.CheckJobs)
	override(given("gate"), &cfg.Gate, s.flags.Gate)
	override(given("merge-gate"), &cfg.MergeGate, s.flags.MergeGate)
	override(given("check-retries"), &cfg.CheckRetries, s.flags.CheckRetries)
	override(given("into"), &cfg.Into, s.flags.Into)
	override(given("no-land"), &cfg.NoLand, s.flags.NoLand)
	override(given("attempts"), &cfg.Attempts, s.flags.Attempts)
	override(given("fanout"), &cfg.Fanout, s.flags.Fanout)
	override(given("timeout"), &cfg.Timeout, s.flags.Timeout)
	override(given("check-timeout"), &cfg.CheckTimeout, s.flags.CheckTimeout)
	override(given("budget"), &cfg.Budget, s.flags.Budget)
	override(given("on-doubt"), &cfg.OnDoubt, s.flags.OnDoubt)
	override(given("strict"), &cfg.Strict, s.flags.Strict)
	override(given("allow-red-base"), &cfg.AllowRedBase, s.flags.AllowRedBase)
	override(given("allow-known-failures"), &cfg.AllowKnownFailures, s.flags.AllowKnownFailures)
	cfg.Origin = s.origin()
	return cfg
}

// origin says what a run needs in order to read its checks again.
func (s *settingsFlags) origin() *squad.Origin {
	var origin squad.Origin
	for _, flag := range []string{"gate", "merge-gate"} {
		if s.cmd.Flags().Changed(flag) {
			origin.Flags = append(origin.Flags, strings.ReplaceAll(flag, "-", "_"))
		}
	}
	// A command that needs a repository says later that there is none.
	if here, err := checkout.Open(""); err == nil {
		origin.Branch, _ = here.Branch()
	}
	return &origin
}

// openSquad opens a Squad whose runs follow the config files.
func openSquad(opts squad.Options) (*squad.Squad, error) {
	opts.Reread = config.Reread
	return squad.Open(opts)
}

// completeGate gives settings that have no gate the project's own, and warns of what the gate does not see.
func completeGate(cfg *squad.Config, stderr io.Writer) error {
	here, err := checkout.Open("")
	if err != nil {
		return nil // a command that needs a repository says so later
	}
	found, err := config.Detect(here, cfg)
	if err != nil {
		return err
	}
	if found != nil {
		fmt.Fprint(stderr, describeDetected(*found, *cfg))
	}
	for _, warning := range config.GateWarnings(cfg.WholeGate()) {
		fmt.Fprintln(stderr, "warning:", warning)
	}
	return nil
}

func describeDetected(found starter.Starter, cfg squad.Config) string {
	news := ""
	if len(found.Gate) > 0 {
		news = "There is no config, so these are the checks that `ralph squad init` would write:\n"
		for _, command := range cfg.Setup {
			news += "  setup: " + text.Line(command, 400) + "\n"
		}
		for _, command := range cfg.Gate {
			news += "  gate: " + text.Line(command, 400) + "\n"
		}
		news += "For others, run `ralph squad init` and edit its file, or pass --gate.\n"
	}
	for _, uncovered := range found.Uncovered {
		news += "warning: no gate covers " + uncovered.Describe(5) + "\n"
	}
	return news
}

func override[T any](given bool, setting *T, value T) {
	if given {
		*setting = value
	}
}

// loadConfig reads the user's config file and, in a checkout, the repository's.
func loadConfig() (squad.Config, error) {
	repoFile := ""
	// If there is no usable repository, a command that needs one says so later.
	here, err := checkout.Open("")
	if err == nil && here.Top() != "" {
		repoFile = config.RepoFile(here.Top())
	}
	return config.Load(config.UserFile(), repoFile)
}
