package fleet

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/local"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/provider"
)

// idleRunTime is how long a worker keeps a run open after its last job. Its
// worktrees stay on disk after that, for the next run.
const idleRunTime = time.Minute

// openRuns holds a worker's executors, one for each run that it is serving.
type openRuns struct {
	worker *worker
	mu     sync.Mutex
	byKey  map[string]*openRun
}

type openRun struct {
	executor *local.Executor
	machine  Machine
	jobs     int
	// lastUsed is when its latest job ended.
	lastUsed time.Time
}

// acquire returns the run of an order, if this machine has all that its job needs.
func (r *openRuns) acquire(ctx context.Context, folder string, o order) (*openRun, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := folder + string(encode(o.Settings))
	run := r.byKey[key]
	if run == nil {
		// An idle run's worktrees are warm, and only closing it frees them.
		r.closeIdle(0)
		var err error
		run, err = r.open(ctx, folder, o)
		if err != nil {
			return nil, err
		}
		r.byKey[key] = run
	}
	if name := agentOf(o.Job); name != "" {
		if err := provider.Check(name, run.machine.Providers[name]); err != nil {
			r.closeIdle(0) // the next job reads the config again
			return nil, err
		}
	}
	run.jobs++
	return run, nil
}

func agentOf(job work.Job) string {
	switch {
	case job.Edit != nil:
		return job.Edit.Agent.Provider
	case job.Consult != nil:
		return job.Consult.Agent.Provider
	}
	return ""
}

func (r *openRuns) open(ctx context.Context, folder string, o order) (*openRun, error) {
	w := r.worker
	repo, err := w.repo.ForRun(o.Settings.Run)
	if err != nil {
		return nil, err
	}
	repo.Anonymize() // only the driver makes commits that land
	if err := w.exchange.FetchTags(ctx, tagsOf(folder)); err != nil {
		return nil, fmt.Errorf("it cannot use the git remote: %w", err)
	}
	if err := repo.CheckOutDetached(o.Base); err != nil {
		return nil, err
	}
	_, missing, err := repo.Copies(o.Needs)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("it has no file for %s of `copy`: put one in %s", text.List(missing, 5), repo.Top)
	}
	machine, err := w.opts.Machine(repo.Top)
	if err != nil {
		return nil, err
	}
	agents, agentEnv := machine.agents()
	executor, warnings, err := local.New(local.Options{
		Settings:     o.Settings,
		Repo:         repo,
		StateDir:     w.opts.StateDir,
		LogDir:       filepath.Join(w.dir, "logs"),
		SetupLog:     folder + "-setup.log",
		Contain:      machine.Contain,
		Writable:     machine.Writable,
		Agents:       agents,
		AgentEnv:     agentEnv,
		RefuseNested: true,
		MaxKept:      w.opts.Limits[Checks],
	})
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		w.opts.Say("warning: " + warning)
	}
	return &openRun{executor: executor, machine: machine}, nil
}

// agents returns every agent that the machine knows, and their variables as KEY=value.
func (m Machine) agents() (agents map[string]provider.Provider, env []string) {
	agents = map[string]provider.Provider{}
	for _, name := range slices.AppendSeq(provider.Builtin(), maps.Keys(m.Providers)) {
		// A job for an agent with bad settings is declined, with the reason.
		if agent, err := provider.New(name, m.Providers[name]); err == nil {
			agents[name] = agent
		}
	}
	for _, settings := range m.Providers {
		for name, value := range settings.Env {
			env = append(env, name+"="+value)
		}
	}
	return agents, env
}

func (r *openRuns) release(run *openRun) {
	r.mu.Lock()
	defer r.mu.Unlock()
	run.jobs--
	run.lastUsed = time.Now()
}

// closeIdle closes the runs that have had no job for a time. The caller holds mu.
func (r *openRuns) closeIdle(idleTime time.Duration) {
	for key, run := range r.byKey {
		if run.jobs > 0 || time.Since(run.lastUsed) < idleTime {
			continue
		}
		delete(r.byKey, key)
		if err := run.executor.Close(); err != nil {
			r.worker.opts.Say("warning: " + err.Error())
		}
	}
}

// closeUnused closes the runs that seem to be over. It reports whether that has closed the last one.
func (r *openRuns) closeUnused() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	wasOpen := len(r.byKey) > 0
	r.closeIdle(idleRunTime)
	return wasOpen && len(r.byKey) == 0
}

func (r *openRuns) closeAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closeIdle(0)
}
