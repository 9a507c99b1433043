package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/ralph-squad/ralph/internal/base/awake"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/squad/provider"
)

// agentCall is one invocation of an agent.
type agentCall struct {
	agent     work.Agent
	prompt    string
	access    provider.Access
	site      runner.Site
	extraDirs []string
	// logs each get all that the agent says.
	logs []*joblog.Log
}

// agentReply is how a call ended. Its texts are masked.
type agentReply struct {
	work.Consulted
	exitCode int
	denied   []string
}

// callAgent makes a call within the run's time limits. An error comes from emit:
// what goes wrong with the agent is in the reply.
func (e *Executor) callAgent(ctx context.Context, call agentCall, emit func(work.Event) error) (agentReply, error) {
	name := call.agent.Provider
	timedOut := fmt.Errorf("%s timed out after %s (see --timeout)", name, e.opts.Timeout)
	limited, cancel := awake.WithTimeout(ctx, e.opts.Timeout, timedOut)
	defer cancel()
	signOfLife := func() {}
	if e.opts.StallTimeout > 0 {
		stalled := fmt.Errorf("%s stalled: it was silent for %s (see stall_timeout)", name, e.opts.StallTimeout)
		limited, cancel, signOfLife = awake.WithIdleTimeout(limited, e.opts.StallTimeout, stalled)
		defer cancel()
	}
	limited, stop := context.WithCancelCause(limited)
	defer stop(nil)
	l := &listener{logs: call.logs, emit: emit, stop: stop, signOfLife: signOfLife}
	// A contained agent's run could not write to .git, so there the refusal only says so sooner.
	if e.opts.RefuseNested || e.runner.Contained() {
		l.env = []string{"RALPH_AGENT_DIR=" + call.site.Dir}
	}

	result, err := e.opts.Agents[name].Work(limited, provider.Request{
		Prompt:    call.prompt,
		Dir:       call.site.Dir,
		ExtraDirs: call.extraDirs,
		TempDir:   call.site.Temp,
		Env:       call.site.AgentEnv(),
		Model:     call.agent.Model,
		Access:    call.access,
		Resume:    call.agent.Resume,
		Exec:      func(ctx context.Context, cmd provider.Command) (int, error) { return l.exec(ctx, call.site, cmd) },
		Emit:      l.onEvent,
	})
	// An agent that was ended for its time has not finished, whatever it says.
	if limited.Err() != nil && ctx.Err() == nil {
		err = context.Cause(limited)
	}

	reply := agentReply{exitCode: result.ExitCode}
	reply.Output = e.Mask(result.Output)
	reply.Session = result.Session
	reply.Usage = result.Usage
	for _, denied := range result.Denied {
		reply.denied = append(reply.denied, e.Mask(denied))
	}
	refusal, _ := errors.AsType[*provider.Error](err)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		reply.Interrupted = true
	case refusal != nil && refusal.Kind != provider.Failed:
		reply.Refusal = &provider.Error{Kind: refusal.Kind, Message: e.Mask(refusal.Message), RetryAt: refusal.RetryAt}
	default:
		reply.Error = e.Mask(err.Error())
	}
	return reply, l.finish(reply)
}

// listener passes on what an agent does during a call, and ends one that falls silent.
type listener struct {
	// env holds variables for each of the agent's programs.
	env []string

	logs []*joblog.Log
	emit func(work.Event) error
	stop context.CancelCauseFunc
	// signOfLife puts off the stall timeout.
	signOfLife func()

	mu         sync.Mutex
	usage      provider.Usage
	calledTool bool
	emitErr    error
}

func (l *listener) onEvent(event provider.Event) {
	l.signOfLife()
	for _, log := range l.logs {
		if event.Tool != "" {
			log.Printf("[%s]", event.Tool)
		} else {
			_, _ = io.WriteString(log, event.Text) // Close reports what fails
		}
	}
	if event.Tool == "" && event.Usage == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if event.Tool != "" {
		l.calledTool = true
	}
	if event.Usage != nil {
		l.usage = *event.Usage
	}
	if err := l.emit(work.Event{Tool: event.Tool, Usage: event.Usage}); err != nil {
		l.emitErr = err
		l.stop(err)
	}
}

// finish reports what the call has used in all.
func (l *listener) finish(reply agentReply) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	usage := reply.Usage
	if usage == (provider.Usage{}) {
		usage = l.usage
	}
	// A call that was refused before it used anything is known to have cost nothing.
	// One that had called tools has used something, even if it has not said so.
	if reply.Refusal != nil && usage == (provider.Usage{}) && !l.calledTool {
		usage.CostUSD = new(0.0)
	}
	return errors.Join(l.emitErr, l.emit(work.Event{FinalUsage: &usage}))
}

// exec runs one of the agent's programs, and takes any output as a sign of life.
func (l *listener) exec(ctx context.Context, site runner.Site, cmd provider.Command) (int, error) {
	var mu sync.Mutex // one for both, since they may be the same writer
	return site.Exec(ctx, proc.Spec{
		Args:     cmd.Args,
		Env:      slices.Concat(l.env, cmd.Env),
		Stdin:    cmd.Stdin,
		Stdout:   &watchedWriter{mu: &mu, to: cmd.Stdout, listener: l},
		Stderr:   &watchedWriter{mu: &mu, to: cmd.Stderr, listener: l},
		Writable: cmd.Writable,
	})
}

type watchedWriter struct {
	mu       *sync.Mutex
	to       io.Writer
	listener *listener
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.listener.signOfLife()
	if w.to == nil {
		return len(data), nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(data)
}
