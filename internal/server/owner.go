package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
)

// lockPoll is how often an owner looks whether another driver has left its run.
const lockPoll = 200 * time.Millisecond

// owner drives a request from its caller's latest message to the reply.
type owner struct {
	*Server
	// r is the request as it was when this owner got it.
	r store.Request
	// first and latest are the caller's messages, as they were stored.
	first    a2a.Message
	latest   a2a.Message
	reporter *progress.Reporter
	// interrupt stops the work when the caller cancels.
	interrupt context.CancelFunc
}

// startOwner sends a stored request's receipt and starts its owner. The caller holds s.mu.
func (s *Server) startOwner(r store.Request) error {
	history, err := s.DB.RequestHistory(r, 0)
	if err != nil {
		return err
	}
	o := &owner{Server: s, r: r}
	latest := history[lastFromCaller(history)]
	err = errors.Join(
		json.Unmarshal([]byte(history[0].Body), &o.first),
		json.Unmarshal([]byte(latest.Body), &o.latest),
	)
	if err != nil {
		return fmt.Errorf("read task %s: %w", r.ID, err)
	}

	out := outbox{Stored: progress.Stored{DB: s.DB, Feed: r.Feed()}, changed: &s.changed}
	cadence := progress.Cadence{Began: latest.At, Interval: s.Config.ProgressInterval}
	o.reporter = progress.Start(out, cadence, s.relay(r.ID))
	o.logError(o.reporter.Flush())

	ctx, interrupt := context.WithCancel(s.ctx)
	o.interrupt = interrupt
	s.owners[r.ID] = o
	s.background.Go(func() {
		defer interrupt()
		o.serve(ctx)
	})
	return nil
}

func (o *owner) logError(err error) {
	if err != nil && !errors.Is(err, errClosed) {
		o.Log(fmt.Sprintf("task %s: %v", o.r.ID, err))
	}
}

// serve does the work, replies, and unregisters the owner.
func (o *owner) serve(ctx context.Context) {
	defer o.reporter.Stop()
	var runErr error
	if !o.r.Canceling {
		runErr = o.work(ctx)
	}
	if o.ctx.Err() != nil {
		return // the server is closing, and the next one resumes from what is stored
	}
	// The reply is retried, so that a passing failure of the store does not leave the caller waiting forever.
	finish := func() error { return o.finish(runErr) }
	o.logError(progress.Retry(o.ctx, finish(), progress.Pauses(store.KindReply), finish))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unregister()
}

// unregister removes the owner from the server, unless a newer one has replaced it.
func (o *owner) unregister() {
	if o.owners[o.r.ID] == o {
		delete(o.owners, o.r.ID)
	}
}

// work waits until the task may run, and then has the engine do what the latest message asks.
func (o *owner) work(ctx context.Context) error {
	if err := o.running.Acquire(ctx, 1); err != nil {
		return err
	}
	defer o.running.Release(1)
	if err := o.exclusively(o.markWorking); err != nil || ctx.Err() != nil {
		return err
	}
	if _, err := o.DB.Run(o.r.ID); errors.Is(err, store.ErrNotFound) {
		return o.startRun(ctx)
	}
	// The operator may have the run open, and the workers of a killed server keep its
	// lock until they have ended. A request to go on then waits for its turn.
	for {
		err := o.continueRun(ctx)
		if !o.awaitStop(ctx) || !errors.Is(err, squad.ErrRunning) {
			return err
		}
	}
}

// awaitStop waits until nobody drives the run. It reports false if ctx has ended.
func (o *owner) awaitStop(ctx context.Context) bool {
	for o.DB.Live(o.r.ID) {
		if !progress.Sleep(ctx, lockPoll) {
			return false
		}
	}
	return ctx.Err() == nil
}

func (o *owner) startRun(ctx context.Context) error {
	job, err := o.jobOf(o.r.ID, &o.first)
	if err != nil {
		return err
	}
	_, err = o.Engine.Run(ctx, job)
	return err
}

// continueRun takes the latest message as the answer to a waiting step, or else as a request to resume.
func (o *owner) continueRun(ctx context.Context) error {
	text, err := textOf(&o.latest)
	if err != nil {
		return err
	}
	if step, waits := o.waitingStep(o.r); waits {
		return o.answer(ctx, o.r.ID, step, text)
	}
	_, err = o.Engine.Resume(ctx, o.r.ID, squad.Limits{})
	return err
}

func (o *owner) markWorking() error {
	r, err := o.request(a2a.TaskID(o.r.ID))
	if err != nil || r.State == store.Working || r.Canceling {
		return err
	}
	r.State = store.Working
	r.Updated = time.Now()
	return o.save(r, o.r.Owner, store.KindStarted, "")
}

// save stores the request and adds a message to its history, unless it has a newer owner.
func (s *Server) save(r store.Request, owner int, kind store.Kind, text string) error {
	return s.DB.Write(func(tx *store.Tx) error {
		if err := tx.SaveRequest(r, owner); err != nil {
			return err
		}
		return tx.AddMessage(store.Message{Run: r.HistoryID(), Kind: kind, State: r.State, Text: text})
	})
}

// finish fences the feed and replies. If the caller has canceled by then, the run
// is canceled first. runErr is the engine's error, if any.
func (o *owner) finish(runErr error) error {
	if err := o.reporter.Fence(); err != nil {
		return err
	}
	runCanceled := false
	for {
		replied, err := o.reply(runErr, runCanceled)
		if replied || err != nil {
			return err
		}
		if err := o.cancelRun(); err != nil {
			return err
		}
		runCanceled = true
	}
}

// reply stores the reply and unregisters the owner. It does neither if the caller
// has canceled and the run has yet to be canceled.
func (o *owner) reply(runErr error, runCanceled bool) (replied bool, err error) {
	err = o.exclusively(func() error {
		r, err := o.request(a2a.TaskID(o.r.ID))
		if err != nil {
			return err
		}
		if r.Canceling && !runCanceled {
			return nil
		}
		text, err := o.prepareReply(&r, runErr)
		if err != nil {
			return err
		}
		if err := o.save(r, o.r.Owner, store.KindReply, text); err != nil {
			return err
		}
		replied = true
		o.unregister()
		o.Log(fmt.Sprintf("task %s is %s", r.ID, r.State))
		return nil
	})
	return replied, err
}

// cancelRun cancels the request's run, if it has one with anything left to do.
func (o *owner) cancelRun() error {
	run, err := o.DB.Run(o.r.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	tasks, err := o.DB.Tasks(o.r.ID)
	if err != nil {
		return err
	}
	hasOpenTask := slices.ContainsFunc(tasks, func(task store.Task) bool { return !task.State.Terminal() })
	if run.State != store.RunCanceled && (hasOpenTask || run.WhyNotLanded != "") {
		_, err = o.Engine.Cancel(o.ctx, o.r.ID)
	}
	return err
}
