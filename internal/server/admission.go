package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/store"
)

// admit checks a message against the stored task, and only then stores it and
// starts its work. A repeat of the latest message starts nothing, and succeeds.
func (s *Server) admit(req *a2a.SendMessageRequest) (r store.Request, err error) {
	said, err := textOf(req.Message)
	if err != nil {
		return r, err
	}
	var webhook *a2a.PushConfig
	if req.Config != nil && req.Config.PushConfig != nil {
		if webhook = req.Config.PushConfig; !s.mayPush(webhook.URL) {
			return r, s.refusePush(webhook.URL)
		}
	}
	err = s.exclusively(func() (err error) {
		m, known := req.Message, true
		if m.TaskID != "" {
			r, err = s.request(m.TaskID)
		} else if r, err = s.DB.RequestOpenedBy(s.Repo, m.ID); errors.Is(err, store.ErrNotFound) {
			known = false
			r, err = s.newRequest(m)
		}
		if err != nil {
			return err
		}
		if known {
			if repeat, err := s.vet(r, m, said); repeat || err != nil {
				return err
			}
		}
		r, err = s.accept(r, m, webhook)
		return err
	})
	return r, err
}

func (s *Server) newRequest(m *a2a.Message) (store.Request, error) {
	r := store.Request{ID: time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8]), Repo: s.Repo,
		Context: cmp.Or(m.ContextID, a2a.NewContextID()), Opening: m.ID}
	if len(s.owners) >= s.Tasks+s.Queue {
		return r, refuse(a2a.ErrServerError, "the queue is full: %d tasks are under way or wait for their turn. Send it again later", len(s.owners))
	}
	_, err := s.jobOf(r.ID, m)
	return r, err
}

// vet says whether a message to a stored task repeats its latest, or why the
// task cannot take it.
func (s *Server) vet(r store.Request, m *a2a.Message, said string) (repeat bool, refusal error) {
	if m.ContextID != "" && m.ContextID != r.Context {
		return false, refuse(a2a.ErrInvalidParams, "task %s is not in the context %.100q", r.ID, m.ContextID)
	}
	history, err := s.DB.History(r, 0)
	if err != nil {
		return false, err
	}
	switch latest := history[latestTurn(history)]; {
	case latest.ID == m.ID:
		var stored a2a.Message
		if err := json.Unmarshal([]byte(latest.Body), &stored); err != nil {
			return false, err
		}
		if before, _ := textOf(&stored); before != said { // it was readable then
			return false, refuse(a2a.ErrInvalidParams, "task %s has had another message with the id %.100q: give each message an id of its own", r.ID, m.ID)
		}
		return true, nil
	case slices.ContainsFunc(history, func(old store.Message) bool { return old.ID == m.ID }):
		return false, refuse(a2a.ErrInvalidParams, "task %s has had the message %.100q, and has moved on since", r.ID, m.ID)
	case r.State.Terminal():
		return false, refuse(a2a.ErrUnsupportedOperation, "task %s is %s, and takes no more messages: send one without a taskId", r.ID, r.State)
	case r.Canceling:
		return false, refuse(a2a.ErrUnsupportedOperation, "task %s is being canceled", r.ID)
	case r.State != store.InputRequired:
		return false, refuse(a2a.ErrUnsupportedOperation, "task %s is %s, and has asked for nothing: wait for it, or cancel it", r.ID, r.State)
	}
	if step, waits := s.awaited(r); waits && step.Question == "" && !approves.MatchString(said) {
		return false, refuse(a2a.ErrInvalidParams, "step %s waits for approval: send \"approve\", or cancel the task", r.Step)
	}
	return false, nil
}

// awaited returns the step that the caller was last asked about, if it still
// waits for just that.
func (s *Server) awaited(r store.Request) (step store.Task, waits bool) {
	if r.Step == "" {
		return step, false
	}
	step, err := s.DB.FindTask(r.ID, r.Step)
	return step, err == nil && step.State == store.InputRequired && step.Attempt == r.Attempt
}

// latestTurn returns where in a request's history its caller last spoke.
func latestTurn(history []store.Message) int {
	at := len(history) - 1
	for history[at].Kind != store.KindCaller {
		at--
	}
	return at
}

// accept stores a message with its receipt, and starts a new owner on it.
func (s *Server) accept(r store.Request, m *a2a.Message, webhook *a2a.PushConfig) (store.Request, error) {
	stored := *m
	stored.TaskID, stored.ContextID = a2a.TaskID(r.ID), r.Context
	body, err := json.Marshal(stored)
	if err != nil {
		return r, err
	}
	var w store.Webhook
	if webhook != nil {
		if w, err = s.newWebhook(r, webhook); err != nil {
			return r, err
		}
	}
	r.Owner, r.State, r.Updated = r.Owner+1, store.Submitted, time.Now()
	if err := s.DB.WriteDurably(func(tx *store.Tx) (err error) {
		if r.Seq == 0 {
			err = tx.AddRequest(r)
		} else {
			err = tx.SaveRequest(r, r.Owner-1)
		}
		if err == nil && webhook != nil {
			w.Seq, err = tx.AddWebhook(w)
		}
		if err != nil {
			return err
		}
		return errors.Join(tx.Log(store.Message{ID: m.ID, Run: r.Feed().Run, Kind: store.KindCaller, State: r.State, Body: string(body)}),
			tx.OpenFeed(r.Feed()), tx.Hold(r.Feed(), progress.Receipt(s.Config.ProgressInterval)))
	}); err != nil {
		return r, err
	}
	if webhook != nil {
		s.busy.Go(func() { s.push(w) })
	}
	return r, s.dispatch(r)
}

// CancelTask ends a task's work, and returns when the task has ended.
func (s *Server) CancelTask(ctx context.Context, req *a2a.CancelTaskRequest) (*a2a.Task, error) {
	var r store.Request
	err := s.exclusively(func() (err error) {
		if r, err = s.request(req.ID); err != nil || r.State.Terminal() {
			return err
		}
		r.Canceling = true
		if err := s.DB.WriteDurably(func(tx *store.Tx) error {
			return errors.Join(tx.SaveRequest(r, r.Owner), tx.Fence(r.Feed()))
		}); err != nil {
			return err
		}
		if o := s.owners[r.ID]; o != nil {
			o.interrupt()
			return nil
		}
		return s.takeOver(r)
	})
	if err != nil {
		return nil, err
	}
	for m, err := range s.follow(ctx, r, 0) {
		switch {
		case err != nil:
			return nil, err
		case m.State == store.Canceled:
			return s.task(r, nil, true)
		case m.State.Terminal():
			return nil, refuse(a2a.ErrTaskNotCancelable, "task %s has ended already: it is %s", r.ID, m.State)
		}
	}
	return nil, errClosed
}
