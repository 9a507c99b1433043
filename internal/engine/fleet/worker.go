package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/worktree"
)

const (
	maxNameLength = 64
	// idCheckInterval is how often a worker looks whether its remote has a new id.
	idCheckInterval = 15 * time.Second
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// WorkerOptions describes a worker.
type WorkerOptions struct {
	Name string
	// Remotes holds the URLs of the git remotes that it serves.
	Remotes []string
	// StateDir holds its clones, worktrees and logs.
	StateDir string
	// Limits says how many jobs of each kind it does at once, for all remotes together.
	Limits map[Kind]int
	// Machine reads the worker's own settings for a checkout.
	Machine func(checkout string) (Machine, error)
	// Say tells whoever runs the worker what it does. It must be safe for concurrent use.
	Say func(news string)
}

// Machine holds the settings that never travel. They are the config's keys of those names.
type Machine struct {
	Contain   bool
	Writable  []string
	Providers map[string]provider.Config
}

// worker serves the jobs of one remote.
type worker struct {
	opts     WorkerOptions
	broker   Broker
	dir      string
	held     *lock.Lock
	repo     *worktree.Repo
	exchange worktree.Exchange
	remoteID string
	runs     openRuns
	// cloneInUse is read-locked by each job, and locked to collect the clone's garbage.
	cloneInUse sync.RWMutex
	// outage is locked by the poll that waits for the server.
	outage sync.Mutex
	// busy counts the loops that poll, and the jobs under way.
	busy sync.WaitGroup
}

// Serve does jobs until ctx ends, and then finishes those that it has.
func Serve(ctx context.Context, opts WorkerOptions) error {
	if !validName.MatchString(opts.Name) {
		return fmt.Errorf("%q cannot be a worker's name: use at most %d letters, digits, dots and dashes",
			opts.Name, maxNameLength)
	}
	if _, err := opts.Machine(""); err != nil {
		return err
	}
	broker, err := Dial()
	if err != nil {
		return err
	}
	defer broker.Close()
	var workers []*worker
	for _, remote := range opts.Remotes {
		w := &worker{opts: opts, broker: broker}
		err := w.open(ctx, remote)
		defer w.held.Release()
		if err != nil {
			return err
		}
		workers = append(workers, w)
	}
	rooms := map[Kind]*room{}
	for kind, limit := range opts.Limits {
		if limit > 0 {
			rooms[kind] = newRoom(limit)
		}
	}
	for _, w := range workers {
		opts.Say(fmt.Sprintf("worker %s takes jobs from %s; the files of `copy` belong in %s",
			opts.Name, broker.Address(), w.repo.Top))
		w.busy.Go(func() { w.takeJobs(ctx, rooms) })
	}
	<-ctx.Done()
	opts.Say("taking no more jobs, and finishing those under way; a second signal drops them")
	for _, w := range workers {
		w.busy.Wait()
		w.runs.closeAll()
	}
	return nil
}

// open locks the worker's folder for a remote, and proves that the remote can be read.
func (w *worker) open(ctx context.Context, remote string) (err error) {
	name := w.opts.Name
	w.dir = filepath.Join(w.opts.StateDir, "workers", fmt.Sprintf("%s-%.4x", name, sha256.Sum256([]byte(remote))))
	w.held, err = lock.Try(filepath.Join(w.dir, "lock"))
	if errors.Is(err, lock.ErrHeld) {
		return fmt.Errorf("a worker named %s serves this remote here already: choose another --name", name)
	}
	if err != nil {
		return err
	}
	w.repo, err = worktree.Init(filepath.Join(w.dir, "clone"))
	if err != nil {
		return err
	}
	w.exchange = w.repo.Exchange(remote)
	w.runs = openRuns{worker: w, byKey: map[string]*openRun{}}
	w.remoteID, err = identify(ctx, w.exchange)
	if err != nil {
		return unavailable("the git remote cannot be used: " + err.Error())
	}
	w.pruneIfIdle(ctx)
	return nil
}

// takeJobs polls the remote's queues until ctx ends.
func (w *worker) takeJobs(ctx context.Context, rooms map[Kind]*room) {
	for ctx.Err() == nil {
		polling, stop := context.WithCancel(ctx)
		for kind, room := range rooms {
			queues := []string{queueName(w.remoteID, kind, "")}
			if kind == Agents || kind == Checks {
				queues = append(queues, queueName(w.remoteID, kind, w.opts.Name))
			}
			for _, queue := range queues {
				w.busy.Go(func() { w.poll(polling, queue, kind, room) })
			}
		}
		w.awaitNewID(ctx)
		stop()
	}
}

// awaitNewID waits until the remote has been cleaned and given another id, or ctx
// ends. Meanwhile it keeps the clone small.
func (w *worker) awaitNewID(ctx context.Context) {
	for ctx.Err() == nil {
		pause(ctx, idCheckInterval)
		if w.runs.closeUnused() {
			w.pruneIfIdle(ctx)
		}
		limited, cancel := context.WithTimeout(ctx, time.Minute)
		id, _ := readID(limited, w.exchange) // a job that needs the remote says what is wrong with it
		cancel()
		if id != "" && id != w.remoteID {
			w.remoteID = id
			return
		}
	}
}

// pruneIfIdle has the clone drop what past jobs have left. A job that comes meanwhile waits.
func (w *worker) pruneIfIdle(ctx context.Context) {
	if !w.cloneInUse.TryLock() {
		return
	}
	defer w.cloneInUse.Unlock()
	if err := w.exchange.Prune(ctx); err != nil && ctx.Err() == nil {
		w.opts.Say("warning: the clone's garbage was not collected: " + err.Error())
	}
}

// poll takes the jobs of one queue while there is room for them.
func (w *worker) poll(ctx context.Context, queue string, kind Kind, room *room) {
	for room.await(ctx) {
		lease, err := w.broker.Poll(ctx, queue, w.opts.Name)
		switch {
		case lease != nil && room.enter():
			w.busy.Go(func() {
				answer, alive := w.serve(lease, kind)
				room.leave()
				if alive {
					w.complete(lease, answer)
				}
			})
		case lease != nil:
			// The other queue of this kind has filled the room since the poll began.
			w.busy.Go(func() { w.complete(lease, reply{}) })
		case err != nil && ctx.Err() == nil:
			w.awaitServer(ctx, err)
		}
	}
}

// awaitServer waits after a poll has failed. Of all the polls that fail together, one
// says so, and says when the server is back.
func (w *worker) awaitServer(ctx context.Context, cause error) {
	pause(ctx, time.Second)
	if !w.outage.TryLock() {
		return
	}
	const quietTime = time.Minute
	defer time.AfterFunc(quietTime, w.outage.Unlock)
	w.opts.Say("waiting: " + noServer(w.broker, cause))
	for ctx.Err() == nil {
		limited, cancel := context.WithTimeout(ctx, callTime)
		_, err := w.broker.Workers(limited, probeQueue)
		cancel()
		if err == nil {
			w.opts.Say("the server answers")
			return
		}
		pause(ctx, time.Second)
	}
}

// complete delivers a reply. It tries for as long as the lease may last.
func (w *worker) complete(lease *Lease, answer reply) {
	ctx, cancel := context.WithTimeout(context.Background(), lease.Time)
	defer cancel()
	for {
		limited, cancel := context.WithTimeout(ctx, callTime)
		err := w.broker.Complete(limited, lease, encode(answer))
		cancel()
		if err == nil {
			return
		}
		if errors.Is(err, ErrGone) || ctx.Err() != nil {
			w.opts.Say("a result came too late: " + err.Error())
			return
		}
		pause(ctx, retryPause)
	}
}

// room limits how many jobs run at once. Unlike a semaphore, it can be waited for
// without being taken, so that several queues can be polled for its last place.
type room struct {
	mu   sync.Mutex
	free int
	// freed is closed, and replaced, each time that a job leaves.
	freed chan struct{}
}

func newRoom(size int) *room { return &room{free: size, freed: make(chan struct{})} }

// await waits for a free place. It reports false if ctx has ended.
func (r *room) await(ctx context.Context) bool {
	for ctx.Err() == nil {
		r.mu.Lock()
		free := r.free
		freed := r.freed
		r.mu.Unlock()
		if free > 0 {
			return true
		}
		select {
		case <-ctx.Done():
		case <-freed:
		}
	}
	return false
}

func (r *room) enter() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.free == 0 {
		return false
	}
	r.free--
	return true
}

func (r *room) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.free++
	close(r.freed)
	r.freed = make(chan struct{})
}
