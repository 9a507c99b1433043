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

// owner takes a request from its caller's latest message to the reply.
type owner struct {
	*Server
	r store.Request
	// opening and latest are the caller's messages, as they were stored.
	opening, latest a2a.Message
	reporter        *progress.Reporter
	// interrupt ends the work, for a cancel.
	interrupt context.CancelFunc
}

// dispatch sends a stored request's receipt and starts its owner. It is called exclusively.
func (s *Server) dispatch(r store.Request) error {
	history, err := s.DB.History(r, 0)
	if err != nil {
		return err
	}
	o, turn := &owner{Server: s, r: r}, history[latestTurn(history)]
	if err := errors.Join(json.Unmarshal([]byte(history[0].Body), &o.opening), json.Unmarshal([]byte(turn.Body), &o.latest)); err != nil {
		return fmt.Errorf("read task %s: %w", r.ID, err)
	}
	o.reporter = progress.Start(outbox{progress.Stored{DB: s.DB, Feed: r.Feed()}, &s.news},
		progress.Cadence{Began: turn.At, Interval: s.Config.ProgressInterval}, s.relay(r.ID))
	o.complain(o.reporter.Flush())
	var work context.Context
	work, o.interrupt = context.WithCancel(s.ctx)
	s.owners[r.ID] = o
	s.busy.Go(func() {
		defer o.interrupt()
		o.serve(work)
	})
	return nil
}

func (o *owner) complain(err error) {
	if err != nil && !errors.Is(err, errClosed) {
		o.Log(fmt.Sprintf("task %s: %v", o.r.ID, err))
	}
}

func (o *owner) serve(work context.Context) {
	defer o.reporter.Stop()
	var fault error
	if !o.r.Canceling {
		fault = o.work(work)
	}
	if o.ctx.Err() != nil {
		return // the next server goes on from what is stored
	}
	// A store that fails for a while must not leave the caller waiting for good.
	conclude := func() error { return o.conclude(fault) }
	o.complain(progress.Retry(o.ctx, conclude(), progress.Pauses(store.KindReply), conclude))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.resign()
}

// resign never removes an owner that has replaced this one.
func (o *owner) resign() {
	if o.owners[o.r.ID] == o {
		delete(o.owners, o.r.ID)
	}
}

// work waits for a turn, and has the engine do what the latest message asks.
func (o *owner) work(ctx context.Context) error {
	if err := o.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer o.turns.Release(1)
	if err := o.exclusively(o.begin); err != nil || ctx.Err() != nil {
		return err
	}
	if _, err := o.DB.Run(o.r.ID); errors.Is(err, store.ErrNotFound) {
		job, err := o.jobOf(o.r.ID, &o.opening)
		if err == nil {
			_, err = o.Engine.Run(ctx, job)
		}
		return err
	}
	said, err := textOf(&o.latest)
	switch step, waits := o.awaited(o.r); {
	case err != nil:
	case waits && step.Question != "":
		_, err = o.Engine.Answer(ctx, o.r.ID, step.ID, said)
	case waits:
		_, err = o.Engine.Approve(ctx, o.r.ID, step.ID)
	case !o.DB.Live(o.r.ID):
		_, err = o.Engine.Resume(ctx, o.r.ID, squad.Limits{})
	}
	// The operator may be driving the run from a terminal.
	for o.DB.Live(o.r.ID) && progress.Sleep(ctx, time.Second) {
		continue
	}
	return err
}

func (o *owner) begin() error {
	r, err := o.request(a2a.TaskID(o.r.ID))
	if err != nil || r.State == store.Working || r.Canceling {
		return err
	}
	r.State = store.Working
	return o.save(r, store.KindStarted, "")
}

func (o *owner) save(r store.Request, kind store.Kind, text string) error {
	r.Updated = time.Now()
	return o.DB.Write(func(tx *store.Tx) error {
		if err := tx.SaveRequest(r, o.r.Owner); err != nil {
			return err
		}
		return tx.Log(store.Message{Run: r.Feed().Run, Kind: kind, State: r.State, Text: text})
	})
}

// conclude fences the feed and replies. A cancel that comes before the reply is
// carried out first.
func (o *owner) conclude(fault error) error {
	if err := o.reporter.Fence(); err != nil {
		return err
	}
	for canceled := false; ; canceled = true {
		replied := false
		err := o.exclusively(func() error {
			r, err := o.request(a2a.TaskID(o.r.ID))
			if err != nil || r.Canceling && !canceled {
				return err
			}
			text, err := o.verdict(&r, fault)
			if err == nil {
				err = o.save(r, store.KindReply, text)
			}
			if replied = err == nil; replied {
				o.resign()
				o.Log(fmt.Sprintf("task %s is %s", r.ID, r.State))
			}
			return err
		})
		if err == nil && !replied {
			err = o.cancelRun()
		}
		if replied || err != nil {
			return err
		}
	}
}

func (o *owner) cancelRun() error {
	run, err := o.DB.Run(o.r.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	tasks, tasksErr := o.DB.Tasks(o.r.ID)
	open := slices.ContainsFunc(tasks, func(k store.Task) bool { return !k.State.Terminal() }) || run.Hold != ""
	if err = errors.Join(err, tasksErr); err == nil && open && run.State != store.RunCanceled {
		_, err = o.Engine.Cancel(o.ctx, o.r.ID)
	}
	return err
}
