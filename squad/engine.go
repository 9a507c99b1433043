package squad

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/fleet"
	"github.com/ralph-squad/ralph/internal/engine/local"
	"github.com/ralph-squad/ralph/internal/engine/mergequeue"
	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/internal/engine/regenerate"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// updateGrace is how long a run that has ended waits for the cost of a worker
// update that is still being written.
const updateGrace = 2 * time.Second

// engine holds the parts that all of a run's jobs share. None of its fields
// changes while they run.
type engine struct {
	id     string
	cfg    Config
	db     *store.Store
	repo   *worktree.Repo
	agents agentSet

	// machine is this machine, where the driver merges and lands.
	machine *local.Executor
	// fleet is the other machines. It is nil in a run that has none.
	fleet *fleet.Executor
	// executor runs workers and checks.
	executor work.Executor
	checker  *check.Checker
	examiner *check.Examiner
	queue    *mergequeue.Queue
	settler  *regenerate.Settler
	// updateCalls holds the model calls that write worker updates.
	updateCalls progress.Calls
}

// newEngine returns the engine of a run, and warnings about its settings.
func (s *Squad) newEngine(id string, cfg Config, agents agentSet) (*engine, []string, error) {
	repo, err := s.repo.ForRun(id)
	if err != nil {
		return nil, nil, err
	}
	machine, warnings, err := local.New(local.Options{
		Settings: cfg.workSettings(id),
		Repo:     repo,
		StateDir: s.db.Home(),
		LogDir:   s.db.RunDir(id),
		SetupLog: store.MergeLogName,
		Contain:  cfg.Contain,
		Writable: cfg.Writable,
		Agents:   agents.providers,
		AgentEnv: cfg.agentEnv(),
		MaxKept:  cfg.CheckJobs,

		RefuseNested: cfg.RefuseNested,
	})
	if err != nil {
		return nil, nil, err
	}
	e := &engine{id: id, cfg: cfg, db: s.db, repo: repo, agents: agents, machine: machine, executor: machine}
	if err := s.joinFleet(e); err != nil {
		return nil, nil, errors.Join(err, machine.Close())
	}
	e.executor = e.excusing(e.executor)
	baselines := check.NewBaselines(repo, e.executor, cfg.maxCleanRoomChecks())
	e.examiner = &check.Examiner{
		Repo:       repo,
		Executor:   e.executor,
		Baselines:  baselines,
		Tests:      cfg.Tests,
		HasReports: len(cfg.JUnit) > 0,
	}
	e.checker, err = e.newChecker(baselines.Watching())
	if err != nil {
		return nil, nil, e.closeAfter(err)
	}
	e.settler = e.newSettler()
	e.queue = &mergequeue.Queue{
		Repo:           repo,
		DB:             s.db,
		Checker:        e.checker,
		Machine:        machine,
		Settler:        e.settler,
		Gate:           cfg.Gate,
		MergeGate:      cfg.MergeGate,
		CommitTemplate: cfg.CommitTemplate,
		Attempts:       cfg.Attempts,
		AllowRedBase:   cfg.AllowRedBase,
	}
	return e, warnings, nil
}

func (e *engine) close() error {
	e.examiner.Baselines.Close()
	e.updateCalls.Close(updateGrace)
	if e.fleet != nil {
		e.fleet.Close()
	}
	return e.machine.Close()
}

// closeAfter closes the engine of a run that will not start, and returns why not.
func (e *engine) closeAfter(refusal error) error { return errors.Join(refusal, e.close()) }

// checkIdentity proves that git can commit as the user. A run that only reports
// on branches needs no user, as in a CI job.
func (e *engine) checkIdentity(commit string, steps []sched.Step) error {
	err := e.repo.CheckCommitting(commit)
	if err != nil && e.cfg.onlyReportsOnAll(steps) {
		e.repo.Anonymize()
		return nil
	}
	return err
}

func (c Config) workSettings(run string) work.Settings {
	return work.Settings{
		Run:           run,
		Copy:          c.Copy,
		Setup:         c.Setup,
		SetupInputs:   c.SetupInputs,
		Cache:         c.Cache,
		Scripts:       check.NamedPaths(slices.Concat(c.Setup, c.wholeGate())),
		JUnit:         c.JUnit,
		ColdCleanRoom: c.CleanRoom == CleanRoomCold,
		Timeout:       c.Timeout,
		CheckTimeout:  c.CheckTimeout,
		StallTimeout:  c.StallTimeout,
	}
}

// agentEnv returns the variables that the config gives any agent, as KEY=value.
func (c Config) agentEnv() []string {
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
func (c Config) onlyReportsOn(step sched.Step) bool {
	return step.Branch != "" && c.NoLand && c.Attempts == 1
}

func (c Config) onlyReportsOnAll(steps []sched.Step) bool {
	return !slices.ContainsFunc(steps, func(step sched.Step) bool { return !c.onlyReportsOn(step) })
}
