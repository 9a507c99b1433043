// Package server offers the squad as an A2A agent.
//
// Each A2A task is stored as a request, and has one run. A caller's message is
// admitted (admission.go) and given to an owner (owner.go), which drives the run
// until there is a result or a question, and then stores a reply (reply.go).
// Streams and webhooks only read the stored history. What the operator does to a
// waiting run becomes a reply when the caller next looks (operator.go).
//
// Server replaces the SDK's request handler, which would keep a second copy of
// each task. Here the database alone says where a task stands.
package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"golang.org/x/sync/semaphore"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
)

// Engine is what the server needs of a squad.Squad.
type Engine interface {
	Run(ctx context.Context, job squad.Job) (*squad.Status, error)
	Resume(ctx context.Context, run string, limits squad.Limits) (*squad.Status, error)
	Do(ctx context.Context, run string, command squad.Command) (*squad.Status, error)
	Cancel(ctx context.Context, run string, steps ...string) (*squad.Status, error)
	Status(run string) (*squad.Status, error)
}

// Options is what the operator has chosen.
type Options struct {
	Engine Engine
	DB     *store.Store
	// Repo is the common git folder of the one repository that is served.
	Repo   string
	Config squad.Config
	Token  string
	// AllowCommands lets a caller's plan hold shell commands.
	AllowCommands bool
	// PushHosts holds the hosts, each with or without a port, that may be pushed to.
	PushHosts []string
	// Tasks is how many tasks run at once.
	Tasks int
	// Queue is how many more may wait.
	Queue int
	// URL is where callers reach the server. Empty means where they fetched its card.
	URL string
	// Version is shown on the agent card.
	Version string
	// Log is told what the operator should know.
	Log func(text string)
}

// Server implements a2asrv.RequestHandler.
type Server struct {
	Options
	lock *lock.Lock
	// running limits how many tasks run at once.
	running *semaphore.Weighted
	client  *http.Client
	started time.Time

	// ctx ends at Close.
	ctx  context.Context
	stop context.CancelFunc
	// background counts the goroutines that may still write.
	background sync.WaitGroup

	// mu keeps admissions, cancels and replies from overlapping.
	mu     sync.Mutex
	closed bool
	owners map[string]*owner

	// readingEvidence has callers take turns, since each needs megabytes while it reads.
	readingEvidence sync.Mutex

	// changed is signaled whenever a request's history may have grown.
	changed broadcast
}

var errClosed = a2a.NewError(a2a.ErrServerError,
	"the server is shutting down: its tasks go on when it is started again")

// Start takes over the repository's tasks, and resumes those that were under way.
func Start(opts Options) (*Server, error) {
	held, err := lock.Try(opts.DB.NamedLock("serve", opts.Repo))
	if errors.Is(err, lock.ErrHeld) {
		return nil, errors.New("this repository is being served already: stop that `ralph squad serve` first")
	}
	if err != nil {
		return nil, err
	}
	s := &Server{
		Options: opts,
		lock:    held,
		running: semaphore.NewWeighted(int64(opts.Tasks)),
		started: time.Now(),
		owners:  map[string]*owner{},
		client: &http.Client{
			Timeout: 15 * time.Second,
			// A redirect could lead to a host that is not listed.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	if err := s.exclusively(s.resumeAll); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close stops admitting messages, and waits until the runs have saved their work.
// Nothing is written after it returns. It returns how many tasks were under way.
func (s *Server) Close() (interrupted int) {
	s.mu.Lock()
	s.closed = true
	interrupted = len(s.owners)
	s.mu.Unlock()
	s.stop()
	s.background.Wait()
	s.client.CloseIdleConnections()
	s.lock.Release()
	return interrupted
}

// exclusively runs fn while no other admission, cancel or reply is under way.
// If the server has closed, it returns errClosed instead.
func (s *Server) exclusively(fn func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	defer s.changed.signal()
	return fn()
}

// request returns a task of this repository by its exact id.
func (s *Server) request(id a2a.TaskID) (store.Request, error) {
	r, err := s.DB.Request(s.Repo, string(id))
	if errors.Is(err, store.ErrNotFound) {
		err = refuse(a2a.ErrTaskNotFound, "there is no task %.100q", id)
	}
	return r, err
}

func refuse(kind error, format string, args ...any) error {
	return a2a.NewError(kind, fmt.Sprintf(format, args...))
}
