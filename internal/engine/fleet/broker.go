// Package fleet runs jobs on other machines. It has both ends: the Executor,
// which a driver uses, and the Worker, which serves it.
//
// A job and its result travel through a git remote, each as one commit. A Broker
// holds the lease: who has the job and whether they are alive. It carries a result
// only where losing it costs little. Neither end has a store, and neither gives a
// verdict on a step.
package fleet

import (
	"context"
	"errors"
	"time"
)

// Connect returns the Broker. It is nil in a program that links none, which
// keeps that program small. It must not need the server to be up.
var Connect func() (Broker, error)

var (
	// ErrNotLinked means that this program has no Broker.
	ErrNotLinked = errors.New("this needs the program ralph-fleet")
	// ErrUnavailable means that the server, the remote or a worker is missing.
	ErrUnavailable = errors.New("the fleet is not available")
	// ErrUnfit means that the server answers, but lacks a setting. Waiting does not help.
	ErrUnfit = errors.New("it cannot serve a fleet as it is set up")
	// ErrGone means that the Broker does not know a dispatch, or that its lease has ended.
	ErrGone = errors.New("the lease has ended")
)

// Dial returns the Broker that this program links.
func Dial() (Broker, error) {
	if Connect == nil {
		return nil, ErrNotLinked
	}
	return Connect()
}

// Broker gives each dispatch to at most one worker, and never repeats it. An
// error other than ErrGone says nothing of the dispatch: call again.
type Broker interface {
	// Address says where the server is, for messages.
	Address() string
	Close()

	// Start queues a dispatch, unless there is one with its ID. It reports
	// whether that one has ended already.
	Start(ctx context.Context, dispatch Dispatch) (ended bool, err error)
	// Watch returns the state of a dispatch. Given the last state, it first waits a
	// few seconds for that to change.
	Watch(ctx context.Context, id string, last State) (State, error)
	// Cancel takes a dispatch out of its queue, or asks its worker to stop.
	Cancel(ctx context.Context, id string) error
	// Workers names those that have asked a queue for work in the last minutes.
	Workers(ctx context.Context, queue string) ([]string, error)

	// Poll waits for a dispatch. It returns nil if none has come for a while.
	Poll(ctx context.Context, queue, worker string) (*Lease, error)
	// Heartbeat renews a lease, and reports whether the driver has canceled the job.
	Heartbeat(ctx context.Context, lease *Lease, beat []byte) (canceled bool, err error)
	// Complete ends a lease.
	Complete(ctx context.Context, lease *Lease, reply []byte) error
}

// Dispatch is one offer of a job to the workers of a queue.
type Dispatch struct {
	ID     string
	Queue  string
	Ticket []byte
	// QueueTime is how long it may wait for a worker.
	QueueTime time.Duration
	// LeaseTime is how long its worker may be silent.
	LeaseTime time.Duration
}

// State is what a Broker knows of a dispatch.
type State struct {
	// Worker is empty until one has taken the dispatch.
	Worker string
	// Beat is the latest heartbeat, if there has been one.
	Beat  []byte
	Ended bool
	// Canceled is set once the driver has asked the worker to stop.
	Canceled bool
	// Reply is set if the worker has completed the dispatch within its lease.
	Reply []byte

	// Instance and Cursor are the Broker's own.
	Instance string
	Cursor   []byte
}

// Lease is a dispatch that a worker has taken.
type Lease struct {
	// ID is that of the dispatch.
	ID     string
	Worker string
	Ticket []byte
	// Time is how long the worker may be silent.
	Time  time.Duration
	Token []byte
}

// callTime limits one call of a Broker that is not meant to wait.
const callTime = 10 * time.Second

// pause waits for a time, or until ctx ends.
func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
