package squad

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
)

// callWorker names the call that does a step's work, in the store's usage.
const callWorker = "worker"

// call is one invocation of an agent.
type call struct {
	// name tells the call from the others of the same attempts.
	name  string
	agent *agent
	// attempts share the call's usage. Those that have a log get its text.
	attempts  []*attempt
	site      runner.Site
	extraDirs []string
	prompt    string
	model     string
	access    provider.Access
	resume    provider.Session
}

// storeError is a failure to store a call's usage, which is not the agent's.
type storeError struct{ error }

// converse makes a call within the run's time limits, and stores its usage.
func (w *workshop) converse(ctx context.Context, c call) (provider.Result, error) {
	limited, cancel := context.WithTimeoutCause(ctx, w.cfg.Timeout,
		fmt.Errorf("%s timed out after %s (see --timeout)", c.agent.name, w.cfg.Timeout))
	defer cancel()
	limited, alive, rest := watchForStall(limited, w.cfg.StallTimeout, c.agent.name)
	defer rest()
	m := meter{workshop: w, call: c}
	result, err := c.agent.Work(limited, provider.Request{
		Prompt: c.prompt, Dir: c.site.Dir, ExtraDirs: c.extraDirs, TempDir: c.site.Temp, Env: c.site.AgentEnv(),
		Model: c.model, Access: c.access, Resume: c.resume,
		Exec: func(ctx context.Context, cmd provider.Command) (int, error) {
			spec := proc.Spec{Args: cmd.Args, Env: cmd.Env, Stdin: cmd.Stdin, Writable: cmd.Writable}
			// One lock, since the two may be the same writer.
			var mu sync.Mutex
			spec.Stdout, spec.Stderr = &pulseWriter{&mu, cmd.Stdout, alive}, &pulseWriter{&mu, cmd.Stderr, alive}
			return c.site.Exec(ctx, spec)
		},
		Emit: func(event provider.Event) {
			alive()
			if event.Usage != nil {
				m.report(*event.Usage)
			}
			for _, a := range c.attempts {
				if a.narrator != nil && event.Tool != "" {
					a.narrator.Saw(event.Tool)
				}
				if a.log != nil && event.Tool != "" {
					a.log.Printf("[%s]", event.Tool)
				} else if a.log != nil {
					_, _ = io.WriteString(a.log, event.Text) // Close reports what fails
				}
			}
		},
	})
	// An agent that was ended for its time has submitted nothing, whatever it says.
	if limited.Err() != nil && ctx.Err() == nil {
		err = context.Cause(limited)
	}
	if saveErr := m.settle(result.Usage, err); saveErr != nil {
		return result, &storeError{saveErr}
	}
	return result, err
}

// watchForStall returns a context that ends when alive has not been called for limit.
func watchForStall(ctx context.Context, limit time.Duration, who string) (_ context.Context, alive, stop func()) {
	if limit == 0 {
		return ctx, func() {}, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("%s stalled: it was silent for %s (see stall_timeout)", who, limit)) })
	return ctx, func() { timer.Reset(limit) }, func() { timer.Stop(); cancel(nil) }
}

// pulseWriter takes any output as a sign of life.
type pulseWriter struct {
	mu    *sync.Mutex
	to    io.Writer
	alive func()
}

func (p *pulseWriter) Write(data []byte) (int, error) {
	p.alive()
	if p.to == nil {
		return len(data), nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.to.Write(data)
}

// meter stores a call's usage as it grows, so that a crash loses little of it.
type meter struct {
	*workshop
	call call

	mu     sync.Mutex
	latest provider.Usage
	stored time.Time
}

func (m *meter) report(u provider.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.latest = u; time.Since(m.stored) >= time.Second {
		m.stored = time.Now()
		_ = m.save(u) // settle tries again, and reports
	}
}

func (m *meter) settle(u provider.Usage, ending error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if u == (provider.Usage{}) {
		u = m.latest
	}
	// A call that was turned away at the door is known to have cost nothing.
	if refusal, ok := errors.AsType[*provider.Error](ending); ok && refusal.Kind != provider.Failed && u == (provider.Usage{}) {
		u.CostUSD = new(0.0)
	}
	return m.save(u)
}

// save splits the usage evenly over the call's steps, so that it counts once.
func (m *meter) save(u provider.Usage) error {
	n := int64(len(m.call.attempts))
	return m.db.Write(func(tx *store.Tx) error {
		for i, a := range m.call.attempts {
			share := func(total int64) int64 { return (total + n - 1 - int64(i)) / n }
			row := store.Usage{Run: m.id, Task: a.step.ID, Attempt: a.task.Attempt, Call: m.call.name, Provider: m.call.agent.name,
				InputTokens: share(u.InputTokens), CachedTokens: share(u.CachedTokens), OutputTokens: share(u.OutputTokens)}
			if u.CostUSD != nil {
				row.CostUSD = new(*u.CostUSD / float64(n))
			}
			if err := tx.SaveUsage(row); err != nil {
				return err
			}
		}
		return nil
	})
}
