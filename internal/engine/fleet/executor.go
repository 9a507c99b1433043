package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

// Options describes a run to its Executor.
type Options struct {
	Settings work.Settings
	// Folder holds the run's refs. No other run may have the same, on any machine.
	Folder string
	Repo   *worktree.Repo
	// Remote is the name or URL of the git remote that the workers share.
	Remote string
	// LogDir holds the run's logs.
	LogDir string
	// Local does the jobs that stay on the driver, at most LocalJobs at once.
	Local     work.Executor
	LocalJobs int
	// RemoteCleanRoom trusts workers with the clean room.
	RemoteCleanRoom bool
	// Lease is how long a worker may be silent, and Wait how long the run waits
	// for the server, the remote or a worker.
	Lease time.Duration
	Wait  time.Duration
	// HasVerdict reports whether a reviewer's reply settles its review.
	HasVerdict func(work.Consulted) bool

	Listener Listener
}

// Listener is the driver, as its Executor sees it.
type Listener interface {
	// Placed is told which worker does an attempt. It may be told twice.
	Placed(attempt work.Purpose, worker string) error
	// LastWorker returns the worker that a step was last placed on, or "".
	LastWorker(step string) (string, error)
	// Say tells the user of trouble in the fleet.
	Say(news string)
}

// Executor is the work.Executor of a run with a fleet. It is safe for concurrent use.
type Executor struct {
	opts     Options
	broker   Broker
	exchange worktree.Exchange
	// localJobs has an entry for each job that is under way on the driver.
	localJobs chan struct{}

	// Begin or Resume sets these before any job starts.
	base    string
	needs   []string
	resumed bool

	mu       sync.Mutex
	remoteID string
	jobs     map[string]*remoteJob
	// lastWork is when a job of the run was last seen on a worker.
	lastWork time.Time
	// said holds when each piece of news was last told.
	said map[string]time.Time
	// losses counts the workers that each step has lost.
	losses map[string]int
	// lost holds the workers that have not been heard of since they lost a lease.
	lost map[string]bool
}

var _ work.Executor = (*Executor)(nil)

// NewExecutor returns an Executor without calling the server or the remote.
func NewExecutor(opts Options) (*Executor, error) {
	_, unmatched, err := opts.Repo.Copies(opts.Settings.Copy)
	if err != nil {
		return nil, err
	}
	broker, err := Dial()
	if err != nil {
		return nil, err
	}
	return &Executor{
		opts:      opts,
		broker:    broker,
		exchange:  opts.Repo.Exchange(opts.Remote),
		localJobs: make(chan struct{}, opts.LocalJobs),
		needs:     without(opts.Settings.Copy, unmatched),
		jobs:      map[string]*remoteJob{},
		said:      map[string]time.Time{},
		losses:    map[string]int{},
		lost:      map[string]bool{},
	}, nil
}

// Close hangs up. Jobs that are under way go on.
func (e *Executor) Close() { e.broker.Close() }

// Begin proves that a new run can use the fleet, and sends its base ahead.
func (e *Executor) Begin(ctx context.Context, base string) error {
	e.base = base
	if err := e.exchange.CanCarry(base); err != nil {
		return cannotCarry(err)
	}
	if err := e.reachServer(ctx); err != nil {
		return unavailable(noServer(e.broker, err))
	}
	// The base goes first: once it is there, no Clean removes the remote's id.
	if err := e.exchange.Push(ctx, e.opts.Folder+"/base", base); err != nil {
		return unavailable(noRemote(err))
	}
	if err := e.exchange.PushTags(ctx, tagsOf(e.opts.Folder), base); err != nil {
		return unavailable(noRemote(err))
	}
	if _, err := e.identify(ctx); err != nil {
		return unavailable(noRemote(err))
	}
	return nil
}

// reachServer asks again if the server is only slow, as one is that has just started.
func (e *Executor) reachServer(ctx context.Context) (err error) {
	const maxTries = 3
	for range maxTries {
		limited, cancel := context.WithTimeout(ctx, callTime)
		_, err = e.broker.Workers(limited, probeQueue)
		if err == nil {
			// Only a question about a dispatch shows whether the server has dispatches at all.
			if _, answer := e.broker.Watch(limited, "_probe", State{}); errors.Is(answer, ErrUnfit) {
				err = answer
			}
		}
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	return err
}

// Resume stands for Begin in a run that has had a driver before.
func (e *Executor) Resume(base string) {
	e.base = base
	e.resumed = true
}

func (e *Executor) identify(ctx context.Context) (string, error) {
	e.mu.Lock()
	known := e.remoteID
	e.mu.Unlock()
	if known != "" {
		return known, nil
	}
	id, err := identify(ctx, e.exchange)
	if err != nil {
		return "", err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.remoteID = id
	return id, nil
}

// Do implements work.Executor.
func (e *Executor) Do(ctx context.Context, job work.Job, emit func(work.Event) error) (work.Result, error) {
	j := e.lookUp(job.ID)
	defer e.forget(job.ID)
	j.job = job
	j.emit = emit
	if e.staysHere(job) {
		return j.runHere(ctx)
	}
	return j.run(ctx)
}

func (j *remoteJob) runHere(ctx context.Context) (work.Result, error) {
	select {
	case j.localJobs <- struct{}{}:
		defer func() { <-j.localJobs }()
	case <-j.canceled.Done():
		return interrupted(j.job), nil
	case <-ctx.Done():
		return work.Result{}, context.Cause(ctx)
	}
	stop := context.AfterFunc(j.canceled, func() { _ = j.opts.Local.Cancel(ctx, j.job.ID) })
	defer stop()
	return j.opts.Local.Do(ctx, j.job, j.emit)
}

// Cancel implements work.Executor.
func (e *Executor) Cancel(_ context.Context, id string) error {
	e.lookUp(id).cancel()
	return nil
}

func (e *Executor) staysHere(job work.Job) bool {
	isFanout := job.Edit != nil && len(job.Edit.Tasks) != 1
	return isFanout || kindOf(job) == CleanRoom && !e.opts.RemoteCleanRoom
}

func (e *Executor) lookUp(id string) *remoteJob {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.jobs[id] == nil {
		canceled, cancel := context.WithCancel(context.Background())
		e.jobs[id] = &remoteJob{Executor: e, canceled: canceled, cancel: cancel}
	}
	return e.jobs[id]
}

func (e *Executor) forget(id string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.jobs, id)
}

// say tells the user something, unless another job has just done so.
func (e *Executor) say(topic, news string) {
	const quietTime = 5 * time.Minute
	e.mu.Lock()
	isNew := time.Since(e.said[topic]) > quietTime
	if isNew {
		e.said[topic] = time.Now()
	}
	e.mu.Unlock()
	if isNew {
		e.opts.Listener.Say(news)
	}
}

// sawWork notes that a worker is busy with one of the run's jobs.
func (e *Executor) sawWork(worker string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lastWork = time.Now()
	delete(e.lost, worker)
}

// idleTime returns for how long no worker has had a job of the run, counted from since.
func (e *Executor) idleTime(since time.Time) time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	return min(time.Since(since), time.Since(e.lastWork))
}

// countLoss notes that a step has lost a worker, and returns how many it has lost.
func (e *Executor) countLoss(step, worker string) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lost[worker] = true
	e.losses[step]++
	return e.losses[step]
}

// preferredWorker returns the worker that has a step's worktree and conversation, or "".
func (e *Executor) preferredWorker(step string) (string, error) {
	worker, err := e.opts.Listener.LastWorker(step)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.lost[worker] {
		return "", err
	}
	return worker, err
}

func unavailable(why string) error { return fmt.Errorf("%w: %s", ErrUnavailable, why) }
