package driver

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/examine"
	"github.com/ralph-squad/ralph/internal/engine/fleet"
	"github.com/ralph-squad/ralph/internal/engine/local"
	"github.com/ralph-squad/ralph/internal/engine/merging"
	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/internal/engine/regenerate"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// updateGrace is how long a run that has ended waits for the cost of a worker
// update that is still being written.
const updateGrace = 2 * time.Second

// Engine holds the parts that all of a run's jobs share. None of its fields
// changes while they run.
type Engine struct {
	ID     string
	Config config.Config
	DB     *store.Store
	Repo   *worktree.Repo
	Agents Agents

	// Machine is this machine, where the driver merges and lands.
	Machine *local.Executor
	// fleet is the other machines. It is nil in a run that has none.
	fleet *fleet.Executor
	// executor runs workers and checks.
	executor work.Executor
	Checks   *evidence.Checks
	Examiner *examine.Examiner
	merger   *merging.Merger
	settler  *regenerate.Settler
	// updateCalls holds the model calls that write worker updates.
	updateCalls progress.Calls
}

// NewEngine returns the engine of a run, and warnings about its settings.
func (h *Host) NewEngine(id string, cfg config.Config, agents Agents) (*Engine, []string, error) {
	repo, err := h.repoFor(id, cfg)
	if err != nil {
		return nil, nil, err
	}
	callers, err := callersOf(repo, cfg)
	if err != nil {
		return nil, nil, err
	}
	machine, warnings, err := local.New(local.Options{
		Callers:  callers,
		Settings: workSettings(cfg, id, repo),
		Repo:     repo,
		StateDir: h.DB.Home(),
		LogDir:   h.DB.RunDir(id),
		SetupLog: store.MergeLogName,
		Contain:  cfg.Contain,
		Writable: cfg.Writable,
		Agents:   agents.providers,
		AgentEnv: agentEnv(cfg),
		MaxKept:  cfg.CheckJobs,

		CheckJobs:    cfg.CheckJobs,
		RefuseNested: cfg.RefuseNested,
	})
	if err != nil {
		return nil, nil, err
	}
	e := &Engine{ID: id, Config: cfg, DB: h.DB, Repo: repo, Agents: agents, Machine: machine, executor: machine}
	if err := h.joinFleet(e); err != nil {
		return nil, nil, errors.Join(err, machine.Close())
	}
	e.Checks, err = e.newChecks()
	e.Examiner = &examine.Examiner{
		Repo:       repo,
		Baselines:  examine.NewBaselines(e.Checks, cfg.MaxCleanRoomChecks()),
		Tests:      cfg.Tests,
		HasReports: len(cfg.JUnit) > 0,
	}
	if err != nil {
		return nil, nil, e.CloseAfter(err)
	}
	e.settler = e.newSettler()
	e.merger = &merging.Merger{
		Config:   cfg,
		Repo:     repo,
		DB:       h.DB,
		Checks:   e.Checks,
		Examiner: e.Examiner,
		Machine:  machine,
		Settler:  e.settler,
		TargetOf: e.TargetOf,

		ChecksHaveChanged: func(base, head string) bool { return h.checksHaveChanged(cfg, base, head) },
	}
	return e, warnings, nil
}

// repoFor returns the repository as a run sees it. One that shares its checks with other
// worktrees takes nothing from the worktree that drives it.
func (h *Host) repoFor(run string, cfg config.Config) (*worktree.Repo, error) {
	if !cfg.FromTarget {
		return h.Repo.ForRun(run)
	}
	main, err := h.Repo.Main()
	if err != nil {
		return nil, err
	}
	return main.ForRun(run)
}

// callersOf returns the worktrees whose commits a run may come to check, beside that of the repository.
func callersOf(repo *worktree.Repo, cfg config.Config) (dirs []string, _ error) {
	if !cfg.FromTarget {
		return nil, nil
	}
	checkouts, err := repo.Checkouts()
	for _, checkout := range checkouts {
		dirs = append(dirs, checkout.Dir)
	}
	return dirs, err
}

// Close ends what is under way, and leaves the worktrees ready for the next run.
func (e *Engine) Close() error {
	e.Examiner.Baselines.Close()
	e.updateCalls.Close(updateGrace)
	if e.fleet != nil {
		e.fleet.Close()
	}
	return e.Machine.Close()
}

// CloseAfter closes the engine of a run that will not start, and returns why not.
func (e *Engine) CloseAfter(refusal error) error { return errors.Join(refusal, e.Close()) }

// CheckIdentity proves that git can commit as the user. A run that only reports
// on branches needs no user, as in a CI job.
func (e *Engine) CheckIdentity(commit string, steps []sched.Step) error {
	err := e.Repo.CheckCommitting(commit)
	if err != nil && OnlyReportsOnAll(e.Config, steps) {
		e.Repo.Anonymize()
		return nil
	}
	return err
}

func workSettings(c config.Config, run string, repo *worktree.Repo) work.Settings {
	return work.Settings{
		Run:           run,
		Target:        c.Into,
		RepoName:      repo.Name(),
		Copy:          c.Copy,
		Setup:         c.Setup,
		SetupInputs:   c.SetupInputs,
		Cache:         c.Cache,
		Services:      c.Services,
		JUnit:         c.JUnit,
		WarmCleanRoom: c.TrustsCaches(),
		Timeout:       c.Timeout,
		CheckTimeout:  c.CheckTimeout,
		StallTimeout:  c.StallTimeout,
	}
}

// agentEnv returns the variables that the config gives any agent, as KEY=value.
func agentEnv(c config.Config) []string {
	var env []string
	for _, settings := range c.Providers {
		for _, name := range slices.Sorted(maps.Keys(settings.Env)) {
			env = append(env, name+"="+settings.Env[name])
		}
	}
	return env
}

// onlyReportsOn reports whether a step is a person's branch that no agent mends
// and nothing lands.
func onlyReportsOn(c config.Config, step sched.Step) bool {
	return step.Kind() == sched.BranchStep && c.NoLand && c.Attempts == 1
}

// OnlyReportsOnAll reports whether that holds of all the steps.
func OnlyReportsOnAll(c config.Config, steps []sched.Step) bool {
	return !slices.ContainsFunc(steps, func(step sched.Step) bool { return !onlyReportsOn(c, step) })
}
