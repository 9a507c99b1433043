package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
)

// rig is a server on a real database, under a fake clock. It is its own Engine,
// whose runs last until the test says how one ends.
type rig struct {
	*Server
	t     *testing.T
	opts  Options
	began time.Time
	ends  chan store.RunState
	// blind keeps the server from reading a run, and so from replying.
	blind atomic.Bool

	mu    sync.Mutex
	calls []string
}

func rigged(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		db, err := store.Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		r := &rig{t: t, began: time.Now(), ends: make(chan store.RunState)}
		r.opts = Options{Engine: r, DB: db, Repo: "repo", Config: squad.DefaultConfig(), Tasks: 1, Queue: 1, Log: func(string) {}}
		r.start()
		defer func() { r.Close() }()
		test(r)
	})
}

func (r *rig) start() {
	var err error
	r.Server, err = Start(r.opts)
	r.must(err)
	synctest.Wait()
}

// restart leaves the tasks as a kill would, since Close does not write to them.
func (r *rig) restart(down time.Duration) {
	r.Close()
	time.Sleep(down)
	r.start()
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) equal(got, want string) {
	r.t.Helper()
	if got != want {
		r.t.Fatalf("got:  %s\nwant: %s", got, want)
	}
}

func (r *rig) refused(err, kind error, phrase string) {
	r.t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), phrase) {
		r.t.Fatalf("got %v, want %v with %q", err, kind, phrase)
	}
}

func message(id string, task a2a.TaskID, text string) *a2a.SendMessageRequest {
	return &a2a.SendMessageRequest{Config: &a2a.SendMessageConfig{ReturnImmediately: true},
		Message: &a2a.Message{ID: id, TaskID: task, Role: a2a.MessageRoleUser, Parts: a2a.ContentParts{a2a.NewTextPart(text)}}}
}

func (r *rig) try(req *a2a.SendMessageRequest) error {
	_, err := r.SendMessage(r.t.Context(), req)
	return err
}

func (r *rig) send(id string, task a2a.TaskID, text string) a2a.TaskID {
	r.t.Helper()
	result, err := r.SendMessage(r.t.Context(), message(id, task, text))
	r.must(err)
	synctest.Wait()
	return result.TaskInfo().TaskID
}

func (r *rig) end(state store.RunState) {
	r.ends <- state
	synctest.Wait()
}

// history lists a task's entries with their times, and a reply by its state.
func (r *rig) history(id a2a.TaskID) string {
	synctest.Wait()
	history, err := r.DB.RequestHistory(store.Request{ID: string(id)}, 0)
	r.must(err)
	var entries []string
	for _, m := range history {
		name := string(m.Kind)
		if m.Kind == store.KindReply {
			name = string(m.State)
		}
		if m.Kind != store.KindStarted {
			entries = append(entries, strings.TrimSuffix(fmt.Sprint(name, "@", int(m.At.Sub(r.began).Minutes())), "@0"))
		}
	}
	return strings.Join(entries, " ")
}

func (r *rig) called() string {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.calls, ", ")
}

func (r *rig) note(call string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, call)
}

func (r *rig) put(id string, state store.RunState) (*squad.Status, error) {
	task := store.Task{Run: id, ID: "1", State: store.Working}
	switch state {
	case store.RunWaiting:
		task.State, task.Question = store.InputRequired, "Which?"
	case store.RunFailed, store.RunCanceled:
		task.State = store.State(state)
	}
	return nil, r.opts.DB.Write(func(tx *store.Tx) error {
		return errors.Join(tx.SaveRun(store.Run{ID: id, State: state}), tx.SaveTask(task))
	})
}

func (r *rig) drive(ctx context.Context, id, call string) (*squad.Status, error) {
	r.note(call)
	if _, err := r.put(id, store.RunRunning); err != nil {
		return nil, err
	}
	select {
	case state := <-r.ends:
		return r.put(id, state)
	case <-ctx.Done():
		return r.put(id, store.RunInterrupted)
	}
}

func (r *rig) Run(ctx context.Context, job squad.Job) (*squad.Status, error) {
	if err := r.opts.DB.Write(func(tx *store.Tx) error { return tx.CreateRun(store.Run{ID: job.ID}, "", []store.Task{{ID: "1"}}) }); err != nil {
		return nil, err
	}
	return r.drive(ctx, job.ID, "run "+job.Plan.Steps[0].Title)
}

func (r *rig) Resume(ctx context.Context, id string, _ squad.Limits) (*squad.Status, error) {
	if r.opts.DB.Live(id) {
		return nil, squad.ErrRunning
	}
	if run, err := r.opts.DB.Run(id); run.State != store.RunInterrupted {
		return nil, err
	}
	return r.drive(ctx, id, "resume")
}

func (r *rig) Do(ctx context.Context, id string, command squad.Command) (*squad.Status, error) {
	return r.drive(ctx, id, fmt.Sprint(command.Verb, " ", command.Text))
}

func (r *rig) Cancel(_ context.Context, id string, _ ...string) (*squad.Status, error) {
	r.note("cancel")
	return r.put(id, store.RunCanceled)
}

func (r *rig) Status(id string) (*squad.Status, error) {
	if r.blind.Load() {
		return nil, errors.New("the run cannot be read")
	}
	run, err := r.opts.DB.Run(id)
	task, taskErr := r.opts.DB.FindTask(id, "1")
	return &squad.Status{Run: id, State: squad.RunState(run.State), Steps: []squad.StepStatus{{ID: "1", State: squad.State(task.State), Question: task.Question}}}, errors.Join(err, taskErr)
}
