package check

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

// BaselineLog is the name of the log of the suites that run on steps' bases.
const BaselineLog = "proof.log"

// maxRemembered is the number of commits whose results in the clean room are kept.
const maxRemembered = 64

// Baselines finds out how suites end on a step's base. They run in the clean room,
// once for each distinct suite and tree, and a failure is not tried again. It is
// safe for concurrent use.
type Baselines struct {
	repo     *worktree.Repo
	executor work.Executor
	// running has an entry for each run that is under way.
	running chan struct{}

	// A run may serve several steps, so it ends with ctx and not with any of them.
	ctx  context.Context
	stop context.CancelFunc
	runs sync.WaitGroup

	mu    sync.Mutex
	byKey map[baselineKey]*baseline
	// seen holds what has passed on the latest commits in the clean room, oldest first.
	seen []*seenCommit
}

type baselineKey struct {
	tree     string
	commands string
	// step is set only if the commands may do something else for each step.
	step string
}

// baseline is one run. Its outcome and err are set once done is closed.
type baseline struct {
	done    chan struct{}
	outcome Outcome
	err     error
}

// Outcome is how one run of a suite ended.
type Outcome struct {
	// Failure is nil if the suite passed.
	Failure  *work.Failure
	Commands []work.CommandResult
}

// SetupFailed reports whether the suite never started.
func (o Outcome) SetupFailed() bool { return o.Failure != nil && o.Failure.Suite.Empty() }

// NewBaselines returns Baselines that run at most limit suites at once.
func NewBaselines(repo *worktree.Repo, executor work.Executor, limit int) *Baselines {
	b := &Baselines{
		repo:     repo,
		executor: executor,
		running:  make(chan struct{}, limit),
		byKey:    map[baselineKey]*baseline{},
	}
	b.ctx, b.stop = context.WithCancel(context.Background())
	return b
}

// Close ends the runs that are under way, and waits for them.
func (b *Baselines) Close() {
	b.stop()
	b.runs.Wait()
}

// Start begins to run a suite on its Base, so that Wait need not wait long.
func (b *Baselines) Start(suite work.Suite) error {
	_, err := b.start(suite)
	return err
}

// Wait returns how a suite ends on its Base.
func (b *Baselines) Wait(ctx context.Context, suite work.Suite) (Outcome, error) {
	run, err := b.start(suite)
	if err != nil {
		return Outcome{}, err
	}
	select {
	case <-ctx.Done():
		return Outcome{}, ctx.Err()
	case <-run.done:
		return run.outcome, run.err
	}
}

func (b *Baselines) start(suite work.Suite) (*baseline, error) {
	failure, err := missingFile(b.repo, suite.Base, suite)
	if err != nil {
		return nil, err
	}
	run := &baseline{done: make(chan struct{}), outcome: Outcome{Failure: failure}}
	if failure != nil || len(suite.Commands) == 0 {
		close(run.done)
		return run, nil
	}
	key := baselineKey{commands: fmt.Sprintf("%q", suite.Commands)}
	key.tree, err = b.repo.Tree(suite.Base)
	if err != nil {
		return nil, err
	}
	if NamesStep(suite.Commands, b.repo.Top) {
		key.step = suite.Step
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	if started := b.byKey[key]; started != nil {
		return started, nil
	}
	b.byKey[key] = run
	b.runs.Go(func() {
		defer close(run.done)
		b.running <- struct{}{}
		defer func() { <-b.running }()
		job := work.Check{Commit: suite.Base, Suites: []work.Suite{suite}, CleanRoom: true, Log: BaselineLog}
		run.outcome, run.err = runOnce(b.ctx, b.executor, job)
	})
	return run, nil
}

// missingFile returns a failure if a commit lacks one of a suite's accept-files.
func missingFile(repo Repo, commit string, suite work.Suite) (*work.Failure, error) {
	for _, path := range suite.Files {
		found, err := repo.HasPath(commit, path)
		if err != nil {
			return nil, err
		}
		if !found {
			return &work.Failure{Summary: fmt.Sprintf("the file %s does not exist", path), Suite: suite}, nil
		}
	}
	return nil, nil
}

// runOnce runs a job of one suite whose failure is no surprise. It is not tried
// again, and its result is not stored among the run's checks.
func runOnce(ctx context.Context, executor work.Executor, check work.Check) (Outcome, error) {
	if ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	job := work.Job{ID: rand.Text(), Check: &check}
	result, err := work.Run(ctx, executor, job, func(work.Event) error { return nil })
	if err != nil {
		return Outcome{}, err
	}
	if result.Checked.Interrupted {
		return Outcome{}, context.Canceled
	}
	outcome := Outcome{Failure: result.Checked.Failure}
	for _, suite := range result.Checked.Suites {
		outcome.Commands = append(outcome.Commands, suite.Commands...)
	}
	return outcome, nil
}

// seenCommit is what has passed on one commit in the clean room. Every base has
// been there, so most questions about a base need no run of their own.
type seenCommit struct {
	commit string
	// gate holds the result of each of the gate's commands.
	gate map[string]work.CommandResult
	// accepted holds the ids of the steps whose acceptance has passed.
	accepted map[string]bool
}

// Watching returns b's executor, with b taking note of what passes in the clean room.
func (b *Baselines) Watching() work.Executor { return watcher{Executor: b.executor, baselines: b} }

type watcher struct {
	work.Executor
	baselines *Baselines
}

func (w watcher) Do(ctx context.Context, job work.Job, emit func(work.Event) error) (work.Result, error) {
	result, err := w.Executor.Do(ctx, job, emit)
	if err == nil && job.Check != nil && job.Check.CleanRoom {
		w.baselines.note(*job.Check, *result.Checked)
	}
	return result, err
}

func (b *Baselines) note(job work.Check, checked work.Checked) {
	if checked.Failure != nil || checked.Interrupted {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := b.findSeen(job.Commit)
	if seen == nil {
		seen = &seenCommit{commit: job.Commit, gate: map[string]work.CommandResult{}, accepted: map[string]bool{}}
		b.seen = append(b.seen, seen)
		b.seen = slices.Delete(b.seen, 0, max(0, len(b.seen)-maxRemembered))
	}
	for i, ran := range checked.Suites {
		suite := job.Suites[i]
		if !suite.IsGate {
			seen.accepted[suite.Step] = true
			continue
		}
		for _, result := range ran.Commands {
			seen.gate[result.Command] = result
		}
	}
}

// findSeen returns nil for a commit that is not remembered. The caller holds mu.
func (b *Baselines) findSeen(commit string) *seenCommit {
	at := slices.IndexFunc(b.seen, func(seen *seenCommit) bool { return seen.commit == commit })
	if at < 0 {
		return nil
	}
	return b.seen[at]
}

// sawAccepted reports whether a step's acceptance is known to pass on a commit.
func (b *Baselines) sawAccepted(commit, step string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := b.findSeen(commit)
	return seen != nil && seen.accepted[step]
}

// sawGate returns how the gate's commands ended on a commit, if that is known of all.
func (b *Baselines) sawGate(commit string, gate []string) (results []work.CommandResult, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := b.findSeen(commit)
	if seen == nil {
		return nil, len(gate) == 0
	}
	for _, command := range gate {
		result, found := seen.gate[command]
		if !found {
			return nil, false
		}
		results = append(results, result)
	}
	return results, true
}
