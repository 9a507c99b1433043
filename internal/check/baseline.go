package check

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

// BaselineLog is the name of the log of the suites that run on steps' bases.
const BaselineLog = "proof.log"

// Baselines finds out how suites end on a step's base. They run in the clean room,
// once for each distinct suite and tree, and a failure is not tried again. It is
// safe for concurrent use.
type Baselines struct {
	repo     *worktree.Repo
	executor work.Executor
	// limit is the most jobs that may be under way.
	free chan struct{}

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
	suite   work.Suite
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
		free:     make(chan struct{}, limit),
		byKey:    map[baselineKey]*baseline{},
	}
	b.ctx, b.stop = context.WithCancel(context.Background())
	return b
}

// Close ends the runs that are under way, and waits for them.
func (b *Baselines) Close() {
	b.mu.Lock()
	b.stop()
	b.mu.Unlock()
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
	case <-b.ctx.Done():
		return Outcome{}, b.ctx.Err()
	case <-run.done:
		return run.outcome, run.err
	}
}

func (b *Baselines) start(suite work.Suite) (*baseline, error) {
	failure, err := missingFile(b.repo, suite.Base, suite)
	if err != nil {
		return nil, err
	}
	run := &baseline{suite: suite, done: make(chan struct{}), outcome: Outcome{Failure: failure}}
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
		b.free <- struct{}{}
		defer func() { <-b.free }()
		job := work.Check{Commit: suite.Base, CleanRoom: true, Reuse: true, Log: BaselineLog}
		job.Suites = []work.Suite{suite}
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
	checked, err := runCheck(ctx, executor, check)
	return outcomeOf(checked), err
}

// runCheck has the executor do a check. One that is interrupted gives an error.
func runCheck(ctx context.Context, executor work.Executor, check work.Check) (judged, error) {
	job := work.Job{ID: rand.Text(), Check: &check}
	result, err := work.Run(ctx, executor, job, func(work.Event) error { return nil })
	if err != nil {
		return judged{}, err
	}
	if result.Checked.Interrupted {
		return judged{}, context.Canceled
	}
	failure, err := judge(check, result.Checked)
	return judged{Checked: *result.Checked, Failure: failure}, err
}

// outcomeOf reads the result of a job of one suite.
func outcomeOf(checked judged) Outcome {
	outcome := Outcome{Failure: checked.Failure}
	for _, suite := range checked.Suites {
		outcome.Commands = append(outcome.Commands, suite.Commands...)
	}
	return outcome
}

type judged struct {
	work.Checked
	Failure *work.Failure
}
