// Package server offers the squad as an A2A agent. The SDK's transports call
// our own request handler, since the SDK's would keep a second copy of each
// task: here the database alone says what a task is and where it stands.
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
	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
)

// Engine is what the server needs of a squad.Squad.
type Engine interface {
	Run(ctx context.Context, job squad.Job) (*squad.Status, error)
	Resume(ctx context.Context, run string, limits squad.Limits) (*squad.Status, error)
	Answer(ctx context.Context, run, step, answer string) (*squad.Status, error)
	Approve(ctx context.Context, run string, steps ...string) (*squad.Status, error)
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
	// Tasks is how many run at once, and Queue how many more may wait.
	Tasks, Queue int
	// URL is where callers reach the server. Empty means where they fetched its card.
	URL, Version string
	// Log is told what the operator should know.
	Log func(text string)
}

// Server implements a2asrv.RequestHandler.
type Server struct {
	Options
	lock   *lock.Lock
	turns  *semaphore.Weighted
	client *http.Client

	// ctx ends at Close, and busy counts all that may still write.
	ctx  context.Context
	stop context.CancelFunc
	busy sync.WaitGroup

	// mu puts admission, cancel and reply in one order.
	mu     sync.Mutex
	closed bool
	owners map[string]*owner

	news broadcast
}

var errClosed = a2a.NewError(a2a.ErrServerError, "the server is shutting down: its tasks go on when it is started again")

// Start takes over the repository's tasks, and goes on with those under way.
func Start(opts Options) (*Server, error) {
	held, err := lock.Try(opts.DB.NamedLock("serve", opts.Repo))
	if errors.Is(err, lock.ErrHeld) {
		return nil, errors.New("this repository is being served already: stop that `ralph squad serve` first")
	} else if err != nil {
		return nil, err
	}
	s := &Server{Options: opts, lock: held, turns: semaphore.NewWeighted(int64(opts.Tasks)), owners: map[string]*owner{},
		// A redirect could lead to a host that is not listed.
		client: &http.Client{Timeout: 15 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	if err := s.exclusively(s.recover); err != nil {
		s.Close()
		return nil, err
	}
	s.busy.Go(s.watchOperator)
	return s, nil
}

// watchOperator calls catchUp now and then, for as long as any task waits.
func (s *Server) watchOperator() {
	for s.ctx.Err() == nil {
		changed := s.news.wait()
		if _, waiting, err := s.DB.Requests(s.Repo, store.RequestFilter{State: store.InputRequired}); waiting == 0 && err == nil {
			select {
			case <-changed:
			case <-s.ctx.Done():
			}
		} else if progress.Sleep(s.ctx, 2*time.Second) {
			_ = s.exclusively(s.catchUp) // the next look tries again
		}
	}
}

// catchUp replies anew to the tasks whose wait the operator has ended from a
// terminal. Their feeds stay fenced.
func (s *Server) catchUp() error {
	open, err := s.DB.OpenRequests(s.Repo)
	for _, r := range open {
		if r.State != store.InputRequired || r.Canceling {
			continue
		}
		run, err := s.DB.Run(r.ID)
		if _, waits := s.awaited(r); err != nil || waits || !run.Ended.After(r.Updated) || s.DB.Live(r.ID) {
			continue
		}
		r.State, r.Step, r.Updated = store.Working, "", time.Now()
		if err := s.takeOver(r, store.Message{Run: r.Feed().Run, Kind: store.KindStarted, State: r.State}); err != nil {
			return err
		}
	}
	return err
}

func (s *Server) recover() error {
	open, err := s.DB.OpenRequests(s.Repo)
	if err != nil {
		return err
	}
	for _, r := range open {
		if r.State != store.InputRequired || r.Canceling {
			if err := s.takeOver(r); err != nil {
				return err
			}
		}
	}
	webhooks, err := s.DB.OwedWebhooks(s.Repo)
	for _, w := range webhooks {
		s.busy.Go(func() { s.push(w) })
	}
	return err
}

// takeOver gives a request a new owner, with its fence and slots as they are.
func (s *Server) takeOver(r store.Request, news ...store.Message) error {
	r.Owner++
	if err := s.DB.Write(func(tx *store.Tx) error {
		err := errors.Join(tx.SaveRequest(r, r.Owner-1), tx.PassFeed(r.Feed()))
		for _, m := range news {
			err = errors.Join(err, tx.Log(m))
		}
		return err
	}); err != nil {
		return err
	}
	return s.dispatch(r)
}

// Close closes admission, and then waits until the runs have saved their work.
// Nothing is written after it. It returns how many tasks were under way.
func (s *Server) Close() (interrupted int) {
	s.mu.Lock()
	s.closed, interrupted = true, len(s.owners)
	s.mu.Unlock()
	s.stop()
	s.busy.Wait()
	s.client.CloseIdleConnections()
	s.lock.Release()
	return interrupted
}

// exclusively runs fn with no admission, cancel or reply beside it, unless the
// server has closed.
func (s *Server) exclusively(fn func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	defer s.news.send()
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

// broadcast wakes all who wait for history to grow.
type broadcast struct {
	mu   sync.Mutex
	next chan struct{}
}

// wait returns a channel that the next send closes.
func (b *broadcast) wait() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

func (b *broadcast) send() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}
