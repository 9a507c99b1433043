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

const maxNameLength = 64

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// WorkerOptions describes a worker.
type WorkerOptions struct {
	Name string
	// Remote is the URL of the one git remote that it serves.
	Remote string
	// StateDir holds its clone, worktrees and logs.
	StateDir string
	// Limits says how many jobs of each kind it does at once.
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
	repo     *worktree.Repo
	exchange worktree.Exchange
	runs     openRuns
	// busy counts the loops that poll, and the jobs under way.
	busy sync.WaitGroup
}

// Serve does jobs until ctx ends, and then finishes those that it has.
func Serve(ctx context.Context, opts WorkerOptions) error {
	if !validName.MatchString(opts.Name) {
		return fmt.Errorf("%q cannot be a worker's name: use at most %d letters, digits, dots and dashes",
			opts.Name, maxNameLength)
	}
	broker, err := Dial()
	if err != nil {
		return err
	}
	defer broker.Close()
	folder := fmt.Sprintf("%s-%.4x", opts.Name, sha256.Sum256([]byte(opts.Remote)))
	dir := filepath.Join(opts.StateDir, "workers", folder)
	held, err := lock.Try(filepath.Join(dir, "lock"))
	if errors.Is(err, lock.ErrHeld) {
		return fmt.Errorf("a worker named %s serves this remote here already: choose another --name", opts.Name)
	}
	if err != nil {
		return err
	}
	defer held.Release()
	repo, err := worktree.Init(filepath.Join(dir, "clone"))
	if err != nil {
		return err
	}
	if _, err := opts.Machine(""); err != nil {
		return err
	}
	w := &worker{opts: opts, broker: broker, dir: dir, repo: repo, exchange: repo.Exchange(opts.Remote)}
	w.runs = openRuns{worker: w, byKey: map[string]*openRun{}}
	remoteID, err := identify(ctx, w.exchange)
	if err != nil {
		return unavailable("the git remote cannot be used: " + err.Error())
	}

	opts.Say(fmt.Sprintf("worker %s takes jobs from %s; the files of `copy` belong in %s",
		opts.Name, broker.Address(), repo.Top))
	for kind, limit := range opts.Limits {
		if limit > 0 {
			w.startPolling(ctx, remoteID, kind, limit)
		}
	}
	<-ctx.Done()
	opts.Say("taking no more jobs, and finishing those under way; a second signal drops them")
	w.busy.Wait()
	w.runs.closeAll()
	return nil
}

func (w *worker) startPolling(ctx context.Context, remoteID string, kind Kind, limit int) {
	room := newRoom(limit)
	w.busy.Go(func() { w.poll(ctx, queueName(remoteID, kind, ""), kind, room) })
	if kind == Agents || kind == Checks {
		w.busy.Go(func() { w.poll(ctx, queueName(remoteID, kind, w.opts.Name), kind, room) })
	}
}

// poll takes the jobs of one queue while there is room for them.
func (w *worker) poll(ctx context.Context, queue string, kind Kind, room *room) {
	serverIsUp := true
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
			if serverIsUp {
				w.opts.Say(fmt.Sprintf("waiting for %s jobs: %s", kind, noServer(w.broker, err)))
			}
			pause(ctx, time.Second)
		}
		serverIsUp = err == nil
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
