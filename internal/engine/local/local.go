// Package local is the work.Executor for this machine. It owns the run's
// worktrees and starts its processes. It has no store, and judges nothing.
package local

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/sandbox/checkslot"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/worktree"
)

// Options describes the run, and this machine's own part of it.
type Options struct {
	// Callers holds the worktrees whose own versions of the copied files have secrets too.
	Callers []string

	work.Settings
	Repo *worktree.Repo
	// StateDir holds the worktrees, and LogDir the run's logs.
	StateDir string
	LogDir   string
	// SetupLog is the name of the log that set-up writes to.
	SetupLog string
	// Contain and Writable are the config's keys of those names.
	Contain  bool
	Writable []string
	// RefuseNested keeps agents from starting runs also where they are not contained.
	RefuseNested bool
	// Agents holds the providers by name, and AgentEnv the variables, as
	// KEY=value, that the config gives them.
	Agents   map[string]provider.Provider
	AgentEnv []string
	// MaxKept is how many worktrees may be kept for checks that have yet to start.
	MaxKept int
	// CheckJobs limits the checks of the whole machine. With 0, only other runs' limits hold.
	CheckJobs int
}

// Executor runs jobs on this machine. It is safe for concurrent use.
type Executor struct {
	opts   Options
	runner *runner.Runner
	// workers holds the worktrees that workers use, and cleanRoom makes the clones for checks that count.
	workers   *worktree.Pool
	cleanRoom *worktree.CleanRoom
	kept      keptSlots
	checkLine *checkslot.Line
	// watch is nil where workers are contained.
	watch *checkoutWatch
	modes *modeWatch

	mu   sync.Mutex
	jobs map[string]*runningJob
}

var _ work.Executor = (*Executor)(nil)

// runningJob is a job from the first mention of its id until its result is collected.
type runningJob struct {
	ctx    context.Context
	cancel context.CancelFunc
	start  sync.Once
	// done is closed once result and err are set.
	done   chan struct{}
	result work.Result
	err    error
}

// New returns an Executor, and warnings about the config. An error is a reason
// to refuse the run.
func New(opts Options) (e *Executor, warnings []string, err error) {
	copies, unmatched, err := opts.Repo.Copies(opts.Copy)
	if err != nil {
		return nil, nil, err
	}
	for _, pattern := range unmatched {
		warnings = append(warnings, fmt.Sprintf("copy: no file matches %q", pattern))
	}
	e = &Executor{
		opts:   opts,
		runner: runner.New(opts.Run, findSecrets(opts.Repo.Top, opts.Callers, copies, opts.AgentEnv)),
		kept:   keptSlots{limit: opts.MaxKept},
		jobs:   map[string]*runningJob{},

		checkLine: checkslot.Open(opts.StateDir),
	}
	ofRunner, err := e.runner.Prepare(runner.Settings{
		Repo:     opts.Repo,
		StateDir: opts.StateDir,
		Contain:  opts.Contain,
		Writable: opts.Writable,
		Setup:    opts.Setup,
		Copies:   copies,
	})
	if err != nil {
		return nil, nil, err
	}
	e.openPools(copies)
	if err := e.workers.Tidy(); err != nil {
		warnings = append(warnings, err.Error())
	}
	e.modes = &modeWatch{repo: opts.Repo, tracked: e.runner.Tracked()}
	if !e.runner.Contained() {
		e.watch = newCheckoutWatch(opts.Repo)
	}
	return e, append(warnings, ofRunner...), nil
}

func (e *Executor) openPools(copies []string) {
	e.workers = e.opts.Repo.Pool(e.opts.StateDir, worktree.Provisioning{
		Name:        e.opts.RepoName,
		Contained:   e.runner.Contained(),
		Copies:      copies,
		Setup:       e.opts.Setup,
		RunSetup:    e.runSetup,
		SetupInputs: e.opts.SetupInputs,
		Cache:       e.opts.Cache,
	})
	clones := worktree.CloneSettings{
		Name:      e.opts.RepoName,
		Target:    e.opts.Target,
		Copies:    copies,
		FillCache: e.runner.FillCache,
		Warm:      e.opts.WarmCleanRoom,
		Cache:     e.opts.Cache,
	}
	if len(e.opts.Setup) > 0 {
		clones.RunSetup = e.runSetup
	}
	e.cleanRoom = e.opts.Repo.CleanRoom(e.opts.StateDir, clones)
}

// Close leaves the worktrees ready for the next run. No job may be under way.
func (e *Executor) Close() error { return errors.Join(e.workers.Close(), e.cleanRoom.Close()) }

// Do implements work.Executor.
func (e *Executor) Do(ctx context.Context, job work.Job, emit func(work.Event) error) (work.Result, error) {
	running := e.lookUp(job.ID)
	running.start.Do(func() {
		go func() {
			defer close(running.done)
			defer running.cancel()
			running.result, running.err = e.run(running.ctx, job, emit)
		}()
	})
	select {
	case <-ctx.Done():
		return work.Result{}, context.Cause(ctx)
	case <-running.done:
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.jobs, job.ID)
	return running.result, running.err
}

// Cancel implements work.Executor.
func (e *Executor) Cancel(_ context.Context, id string) error {
	e.lookUp(id).cancel()
	return nil
}

func (e *Executor) lookUp(id string) *runningJob {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.jobs[id] == nil {
		ctx, cancel := context.WithCancel(context.Background())
		e.jobs[id] = &runningJob{ctx: ctx, cancel: cancel, done: make(chan struct{})}
	}
	return e.jobs[id]
}

func (e *Executor) run(ctx context.Context, job work.Job, emit func(work.Event) error) (work.Result, error) {
	switch {
	case job.Edit != nil:
		edited, err := e.edit(ctx, *job.Edit, emit)
		return work.Result{Edited: edited}, err
	case job.Check != nil:
		checked, err := e.checkInTurn(ctx, *job.Check)
		return work.Result{Checked: &checked}, err
	case job.Consult != nil:
		consulted, err := e.consult(ctx, *job.Consult, emit)
		return work.Result{Consulted: &consulted}, err
	}
	return work.Result{}, fmt.Errorf("job %s asks for nothing", job.ID)
}

// The driver shares this machine's repository, and so uses the methods below
// whichever Executor does its jobs.

// Workers returns the pool of the workers' worktrees, in which git also merges.
func (e *Executor) Workers() *worktree.Pool { return e.workers }

// Contained reports whether the writes of this machine's workers are limited.
func (e *Executor) Contained() bool { return e.runner.Contained() }

// Mask hides the run's secrets in s.
func (e *Executor) Mask(s string) string { return e.runner.Mask(s) }

// Differences says how the clean room differs from the user's checkout, for a command that
// has failed there and may pass for the user. Each line says what to do.
func (e *Executor) Differences(failure *work.Failure) string {
	lines := e.runner.Differences(failure.FirstErrors + failure.Output)
	return text.Safe("If it passes in your checkout, this is what differs:\n- " + strings.Join(lines, "\n- "))
}

// Secrets returns the values that Mask hides.
func (e *Executor) Secrets() *secret.Masker { return e.runner.Secrets() }

// AppendLog adds a line of ours to one of the run's logs.
func (e *Executor) AppendLog(name, line string) error {
	log, err := e.openLog(name)
	if err != nil {
		return err
	}
	log.Printf("ralph: %s", line)
	return log.Close()
}

func (e *Executor) openLog(name string) (*joblog.Log, error) {
	return e.runner.OpenLog(filepath.Join(e.opts.LogDir, name))
}

func commandPurpose(p work.Purpose) runner.Purpose {
	purpose := runner.Purpose{Step: p.Step, Attempt: p.Attempt, Base: p.Base}
	if p.Answer != "" {
		purpose.Env = []string{"RALPH_ANSWER=" + p.Answer}
	}
	return purpose
}
