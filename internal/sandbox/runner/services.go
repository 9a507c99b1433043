package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/ralph-squad/ralph/internal/base/awake"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
)

const (
	// portPoll lies between two tries of a service's port.
	portPoll = 20 * time.Millisecond
	// lingerTime is how long a port may still answer after its last service has ended, as a container's does.
	lingerTime = 10 * time.Second
)

// ServiceError says why a service is not there.
type ServiceError struct {
	Command string
	// What is the end of a sentence about the service.
	What string
	// Output is the end of what it printed, with secrets masked.
	Output string
}

func (e *ServiceError) Error() string {
	return fmt.Sprintf("the service `%s` %s", text.Line(e.Command, 300), e.What)
}

// Services holds the services that run in one worktree. Nil has none.
type Services []*service

type service struct {
	command string
	stop    context.CancelFunc
	// ended is closed once the service's processes are gone, and ending and output are set.
	// cleaned is closed once its TMPDIR is gone too.
	ended, cleaned chan struct{}
	ending         string
	output         string
}

// StartServices starts the commands in order, each once the one before answers on its port.
// It waits at most limit for each. If one fails, none is left running, and the error is a
// *ServiceError. They end with ctx, or with Stop.
func (s Site) StartServices(
	ctx context.Context, commands []string, limit time.Duration, log *joblog.Log,
) (started Services, err error) {
	for i, command := range commands {
		port := s.worktree.Port + i
		log.Printf("ralph: service on port %d: %s", port, command)
		next, err := s.startService(ctx, command, port, limit)
		if failed, ok := errors.AsType[*ServiceError](err); ok {
			log.Printf("%s\nralph: %v", failed.Output, failed)
		}
		if err != nil {
			started.Stop()
			return nil, err
		}
		started = append(started, next)
	}
	return started, nil
}

func (s Site) startService(ctx context.Context, command string, port int, limit time.Duration) (*service, error) {
	failed := &ServiceError{Command: s.runner.Mask(command)}
	// Another program's answer must not be taken for the service's.
	if !await(ctx, min(limit, lingerTime), func() bool { return !answers(port) }) {
		failed.What = fmt.Sprintf("cannot have port %d, on which another program listens: end that one", port)
		return nil, cmp.Or[error](context.Cause(ctx), failed)
	}
	v, err := s.launch(ctx, command, port)
	if err != nil {
		return nil, err
	}
	settled := await(ctx, limit, func() bool { return v.hasEnded() || answers(port) })
	if settled && !v.hasEnded() {
		return v, nil
	}
	Services{v}.Stop()
	failed.Output = v.output
	if settled {
		failed.What = v.ending + " before it was ready: it must listen on $RALPH_PORT, and stay in the foreground"
	} else {
		failed.What = fmt.Sprintf("did not answer on $RALPH_PORT (%d) in %s (see --check-timeout)", port, limit)
	}
	return nil, cmp.Or[error](context.Cause(ctx), failed)
}

// launch starts a service with its own port, and with an empty TMPDIR that goes with it.
func (s Site) launch(ctx context.Context, command string, port int) (*service, error) {
	temp, err := os.MkdirTemp(s.Temp, "")
	if err != nil {
		return nil, err
	}
	s.Env = append(slices.Clone(s.Env), "RALPH_PORT="+strconv.Itoa(port), "TMPDIR="+temp)
	ctx, stop := context.WithCancel(ctx)
	v := &service{
		command: s.runner.Mask(command),
		stop:    stop,
		ended:   make(chan struct{}),
		cleaned: make(chan struct{}),
	}
	go func() {
		defer close(v.cleaned)
		defer os.RemoveAll(temp)
		defer close(v.ended)
		tail := text.NewTailBuffer(maxOutput + s.runner.masker.Longest())
		exit, err := s.runShell(ctx, command, tail)
		v.output = text.Tail(s.runner.Mask(tail.String()), maxOutput)
		v.ending = fmt.Sprintf("exited %d", exit)
		if err != nil {
			v.ending = fmt.Sprintf("was lost (%s)", s.runner.Mask(err.Error()))
		}
	}()
	return v, nil
}

func (v *service) hasEnded() bool {
	select {
	case <-v.ended:
		return true
	default:
		return false
	}
}

// Ended returns the first service that has ended by itself, or nil.
func (all Services) Ended() *ServiceError {
	for _, v := range all {
		if v.hasEnded() {
			return &ServiceError{Command: v.command, What: v.ending + " while it was needed", Output: v.output}
		}
	}
	return nil
}

// Stop ends the services, the last one first, and waits until their processes are gone.
func (all Services) Stop() {
	for _, v := range slices.Backward(all) {
		v.stop()
		<-v.cleaned
	}
}

// await reports whether something has happened within a limit.
func await(ctx context.Context, limit time.Duration, happened func() bool) bool {
	ctx, cancel := awake.WithTimeout(ctx, limit, errTimeout)
	defer cancel()
	for !happened() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(portPoll):
		}
	}
	return true
}

// answers reports whether a port on loopback takes a connection.
func answers(port int) bool {
	for _, host := range []string{"127.0.0.1", "::1"} {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(host, strconv.Itoa(port)), time.Second)
		if err == nil {
			conn.Close()
			return true
		}
	}
	return false
}
