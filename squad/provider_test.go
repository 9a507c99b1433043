package squad_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
)

// open returns a Squad for the repository whose only agent is the given one.
func open(t *testing.T, r *testkit.Repo, agent provider.Provider) *squad.Squad {
	t.Helper()
	sq, err := squad.Open(squad.Options{Dir: r.Dir, Home: r.Home, Providers: map[string]provider.Provider{"test": agent}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { sq.Close() })
	return sq
}

func variable(req provider.Request, name string) string {
	for _, entry := range req.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func soon() time.Time { return time.Now().Add(50 * time.Millisecond) }

// scripted is an agent that remembers conversations, and does as its function says.
type scripted struct {
	calls atomic.Int64
	work  func(call int64, req provider.Request) (provider.Result, error)
}

func (s *scripted) Capabilities() provider.Capabilities {
	return provider.Capabilities{Name: "test", Resume: true}
}

func (s *scripted) Work(_ context.Context, req provider.Request) (provider.Result, error) {
	return s.work(s.calls.Add(1), req)
}

func finish(req provider.Request) (provider.Result, error) {
	return provider.Result{Output: "done"}, os.WriteFile(filepath.Join(req.Dir, variable(req, "RALPH_STEP")), nil, 0o644)
}

func attempts(n int) func(*squad.Job) { return func(job *squad.Job) { job.Config.Attempts = n } }

// runSteps runs the steps a and b, one at a time.
func runSteps(t *testing.T, agent provider.Provider, adjust func(*squad.Job)) (*squad.Squad, *squad.Status) {
	t.Helper()
	r := testkit.New(t)
	r.Sh("git config user.name Test; git config user.email test@example.com; git config commit.gpgSign false")
	job := squad.Job{Config: squad.DefaultConfig(), Plan: &plan.Plan{Steps: []plan.Step{
		{ID: "a", Title: "A", AcceptFiles: []string{"a"}}, {ID: "b", Title: "B", AcceptFiles: []string{"b"}},
	}}}
	job.Config.Jobs = 1
	adjust(&job)
	sq := open(t, r, agent)
	status, err := sq.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return sq, status
}

func TestARefusalBurnsNoAttempt(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]*provider.Error{
		"not logged in":     {Kind: provider.Unusable, Message: "run `agent login`"},
		"a long rate limit": {Kind: provider.RateLimited, Message: "over the limit", RetryAt: time.Now().Add(24 * time.Hour)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			agent := &scripted{work: func(call int64, req provider.Request) (provider.Result, error) {
				if call == 1 {
					return provider.Result{}, refusal
				}
				return finish(req)
			}}
			sq, status := runSteps(t, agent, attempts(1))
			for _, step := range status.Steps {
				if step.Outcome != squad.OutcomeWaiting || step.Attempts != 0 || !strings.Contains(step.Reason, refusal.Message) {
					t.Errorf("%+v", step)
				}
			}
			if status.State != squad.RunWaiting || agent.calls.Load() != 1 {
				t.Errorf("the run is %s after %d calls", status.State, agent.calls.Load())
			}
			if status, err := sq.Resume(t.Context(), "", squad.Limits{}); err != nil || status.State != squad.RunFinished {
				t.Errorf("resumed: %+v, %v", status, err)
			}
		})
	}
}

func TestARateLimitPausesTheWholeProvider(t *testing.T) {
	t.Parallel()
	var reset time.Time
	_, status := runSteps(t, &scripted{work: func(call int64, req provider.Request) (provider.Result, error) {
		if call == 1 {
			reset = time.Now().Add(500 * time.Millisecond)
			return provider.Result{}, &provider.Error{Kind: provider.RateLimited, Message: "over the limit", RetryAt: reset}
		}
		if time.Now().Before(reset) {
			t.Errorf("call %d came before the limit ended", call)
		}
		return finish(req)
	}}, attempts(1))
	if status.State != squad.RunFinished || status.Steps[0].Attempts != 1 {
		t.Errorf("%+v", status)
	}
}

func TestARetryContinuesTheConversation(t *testing.T) {
	t.Parallel()
	_, status := runSteps(t, &scripted{work: func(_ int64, req provider.Request) (provider.Result, error) {
		step := variable(req, "RALPH_STEP")
		if req.Resume.ID == "" {
			return provider.Result{Output: "done", Session: provider.Session{ID: "about " + step}}, nil
		}
		if req.Resume.ID != "about "+step {
			t.Errorf("step %s was given the conversation %q", step, req.Resume.ID)
		}
		return finish(req)
	}}, attempts(2))
	if status.State != squad.RunFinished {
		t.Errorf("%+v", status)
	}
}
