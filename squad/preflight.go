package squad

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/commitmsg"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// maxJobs is the most workers, or checks, that may run at once.
const maxJobs = 256

var validID = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9-]{0,79})?$`)

// Validate reports why the job could not run in any repository. Run calls it.
func (job Job) Validate() error {
	if job.Plan == nil {
		return errors.New("the job has no plan")
	}
	if !validID.MatchString(job.ID) {
		return fmt.Errorf("%q cannot be a run's id: use at most 80 letters, digits and dashes", job.ID)
	}
	if err := job.Plan.Validate(); err != nil {
		return err
	}
	if err := job.Config.validate(); err != nil {
		return err
	}
	var judged []string
	for _, step := range job.Plan.Steps {
		if !step.Done && check.Judged(step, job.Config.Gate) {
			judged = append(judged, step.ID)
		}
	}
	if job.Config.Strict && len(judged) > 0 {
		return fmt.Errorf("--strict refuses judgment-only steps, and nothing checks %s: give each an `accept:` or an `accept-file:`",
			text.List(judged, 10))
	}
	return nil
}

func (c Config) validate() error {
	for _, rule := range []struct {
		holds bool
		text  string
	}{
		{c.Jobs >= 1 && c.Jobs <= maxJobs, fmt.Sprintf("jobs must be from 1 to %d", maxJobs)},
		{c.CheckJobs >= 1 && c.CheckJobs <= maxJobs, fmt.Sprintf("check-jobs must be from 1 to %d", maxJobs)},
		{c.Attempts >= 1, "attempts must be 1 or more"},
		{c.FanoutSize >= 1, "fanout_size must be 1 or more"},
		{c.Timeout > 0 && c.CheckTimeout > 0, "timeout and check-timeout must be longer than zero, such as 10m"},
		{min(c.StallTimeout, c.RateLimitWait, c.ProgressInterval) >= 0, "a length of time cannot be negative"},
		{c.Budget >= 0 && c.Budget < 1e12, "budget must be dollars, zero or more"},
		{slices.Contains([]Fanout{FanoutAuto, FanoutNative, FanoutWorkers}, c.Fanout), "fanout must be auto, native or workers"},
		{slices.Contains([]CleanRoom{"", CleanRoomWarm, CleanRoomCold}, c.CleanRoom), "clean_room must be warm or cold"},
		{c.OnQuestion == Ask || c.OnQuestion == Decide, "on_question must be ask or decide"},
		{!slices.ContainsFunc(c.Gate, func(command string) bool { return strings.TrimSpace(command) == "" }),
			"a gate command is empty, and would pass anything: give a command, or leave it out"},
	} {
		if !rule.holds {
			return errors.New(rule.text)
		}
	}
	for _, pattern := range c.Protect {
		if err := glob.Check(pattern); err != nil {
			return fmt.Errorf("protect: %w", err)
		}
	}
	return commitmsg.Check(c.CommitTemplate)
}

// needsAgent reports whether the step may come to be given to an agent.
func (s *step) needsAgent(cfg Config) bool {
	return !s.given() && s.Run == "" && (s.Branch == "" || cfg.Attempts > 1)
}

// providers returns the names of the agents that may work on the step.
func (s *step) providers(cfg Config) []string {
	if s.Provider != "" {
		return []string{s.Provider}
	}
	return cfg.Provider
}

// chooseAgents refuses a run whose agents are missing. Where the settings name
// none it picks one, and reports that it did.
func (s *Squad) chooseAgents(cfg *Config, steps graph) (chosen bool, err error) {
	agents := roster{}
	for _, step := range steps.where(func(s *step) bool { return s.needsAgent(*cfg) }) {
		if len(step.providers(*cfg)) == 0 {
			name, err := s.defaultProvider(*cfg)
			if err != nil {
				return false, err
			}
			cfg.Provider, chosen = []string{name}, true
		}
		names := step.providers(*cfg)
		agents.hire(s, *cfg, names...)
		for _, name := range names {
			if agents[name].Provider == nil {
				return false, errors.New(agents[name].down)
			}
		}
		first, err := agents.pick(names, 0)
		if err != nil {
			return false, err
		}
		if cfg.Fanout == FanoutNative && !first.Capabilities().NativeFanout {
			return false, fmt.Errorf("--fanout native: the provider %s has no native fan-out: "+
				"use --fanout auto, or set native_fanout = true under [providers.%[1]s]", first.name)
		}
	}
	if cfg.Review != "" {
		agents.hire(s, *cfg, cfg.Review)
		if _, err := agents.pick([]string{cfg.Review}, 0); err != nil {
			return false, fmt.Errorf("review: %w", err)
		}
	}
	return chosen, nil
}

// preflight prepares the clean room and checks the base in it, so that a
// repository that cannot be worked on is refused before any worker starts.
func (d *driver) preflight(ctx context.Context) error {
	if err := d.checkIdentity(); err != nil {
		return err
	}
	slot, err := d.room.Acquire(ctx, d.run.Base, 0)
	if err != nil {
		return err
	}
	defer slot.Release()
	base := fmt.Sprintf("%s (%s)", d.run.Target, worktree.Short(d.run.Base))
	if len(d.cfg.Gate)+len(d.cfg.Setup) > 0 {
		d.squad.announce(d.id, "checking "+base+" before any work starts")
	}
	if err := slot.Reset(ctx, d.run.Base); err != nil {
		if failure, ok := errors.AsType[*check.Failure](err); ok {
			return fmt.Errorf("cannot prepare a worktree of %s: %w\nMend `setup` in the config%s", base, failure, d.runner.Hint(failure.Output))
		}
		return err
	}
	session := d.session(slot, d.log, store.StageBase, runner.Purpose{Base: d.run.Base})
	gate := check.Suite{Commands: d.cfg.Gate}
	if d.cfg.AllowRedBase {
		gate.Excused = gate.Commands
	}
	failure, err := session.Try(ctx, d.run.Base, gate)
	if err != nil {
		return err
	}
	if failure != nil {
		return fmt.Errorf("the gate is already red on %s: %w\nMend it first, or pass --allow-red-base if the plan is there to mend it%s",
			base, failure, d.runner.Hint(failure.Output))
	}
	if d.run.Red = session.Red; len(session.Red) > 0 {
		d.warnings = append(d.warnings, fmt.Sprintf("the gate is red on %s: nothing lands until it passes (%s)", base, text.List(session.Red, 3)))
	}
	for _, c := range binding(candidates(d.where((*step).given))) {
		s := d.byID[c.step.ID]
		failure, err := session.Try(ctx, d.run.Base, check.Acceptance(s.Step, store.Task{Base: d.run.Base}))
		if err != nil {
			return err
		}
		if s.notes.Carried.Waived = failure != nil; failure != nil {
			d.warnings = append(d.warnings, fmt.Sprintf("step %s landed in run %s, but on %s %s: its checks do not bind this run",
				s.ID, s.notes.Carried.Run, base, failure.Summary))
		}
	}
	d.baseChecks = session.Results
	if warning := d.editedWarning(session); warning != "" {
		d.warnings = append(d.warnings, warning)
	}
	var open []plan.Step
	for _, s := range d.where(func(s *step) bool { return !s.given() }) {
		open = append(open, s.Step)
	}
	d.warnings = append(d.warnings, check.Gaps(open, d.cfg.Gate)...)
	if stale := d.where(func(s *step) bool {
		return s.notes.Carried != nil && slices.ContainsFunc(s.After, func(id string) bool { return !d.byID[id].given() && d.byID[id].notes.Ready == nil })
	}); len(stale) > 0 {
		d.warnings = append(d.warnings, fmt.Sprintf("%s landed before a step that it now comes after, and does not run again: --again runs every step",
			text.List(idsOf(stale), 5)))
	}
	return nil
}

// checkIdentity proves that we can commit as the user. A run that only reports
// on branches needs no user, as in a CI job.
func (d *driver) checkIdentity() error {
	err := d.repo.CheckCommitting(d.run.Tip)
	if err != nil && d.onlyReports(d.cfg) {
		d.repo.Anonymize()
		err = nil
	}
	return err
}

// onlyReports says that a step is a person's branch, which no agent mends and nothing lands.
func (c Config) onlyReports(step plan.Step) bool {
	return step.Branch != "" && c.NoLand && c.Attempts == 1
}

func (g graph) onlyReports(cfg Config) bool {
	return !slices.ContainsFunc(g.steps, func(s *step) bool { return !cfg.onlyReports(s.Step) })
}

func greeting(run store.Run, cfg Config, steps graph, chosen bool) string {
	text := fmt.Sprintf("run %s: %s on %s (%s)", run.ID, text.Count(len(steps.steps), "step"), run.Target, worktree.Short(run.Base))
	if done := len(steps.where((*step).given)); done > 0 {
		text += fmt.Sprintf(", %d already done", done)
	}
	if chosen {
		text += fmt.Sprintf("; no provider is named, so the agent is %s", cfg.Provider[0])
	}
	return text
}
