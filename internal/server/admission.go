package server

import (
	"cmp"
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
// starts its work. A repeat of the latest message succeeds, and starts nothing.
func (s *Server) admit(req *a2a.SendMessageRequest) (r store.Request, err error) {
	text, err := textOf(req.Message)
	if err != nil {
		return r, err
	}
	if err := checkMediaTypes(req.Message); err != nil {
		return r, err
	}
	config := configOf(req)
	if err := checkHistoryLength(config.HistoryLength); err != nil {
		return r, err
	}
	webhook := config.PushConfig
	if webhook != nil && !s.mayPush(webhook.URL) {
		return r, s.refusePush(webhook.URL)
	}
	err = s.exclusively(func() (err error) {
		var stored bool
		r, stored, err = s.requestFor(req.Message)
		if err != nil {
			return err
		}
		if stored {
			repeat, err := s.validateFollowUp(r, req.Message, text)
			if repeat || err != nil {
				return err
			}
		}
		r, err = s.accept(r, req.Message, webhook)
		return err
	})
	return r, err
}

// requestFor returns the stored request that a message belongs to, or else a new one.
func (s *Server) requestFor(m *a2a.Message) (r store.Request, stored bool, err error) {
	if m.TaskID != "" {
		r, err = s.request(m.TaskID)
		return r, true, err
	}
	r, err = s.DB.RequestByFirstMessage(s.Repo, m.ID)
	if !errors.Is(err, store.ErrNotFound) {
		return r, true, err
	}
	r, err = s.newRequest(m)
	return r, false, err
}

// newRequest returns the request that a first message opens, if there is room and its plan is allowed.
func (s *Server) newRequest(m *a2a.Message) (store.Request, error) {
	r := store.Request{
		ID:           time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8]),
		Repo:         s.Repo,
		Context:      cmp.Or(m.ContextID, a2a.NewContextID()),
		FirstMessage: m.ID,
	}
	if len(s.owners) >= s.Tasks+s.Queue {
		return r, refuse(a2a.ErrServerError,
			"the queue is full: %d tasks are under way or wait for their turn. Send it again later", len(s.owners))
	}
	_, err := s.jobOf(r.ID, m)
	return r, err
}

// validateFollowUp checks a message to a stored task. It reports whether the message
// repeats the latest one, and returns an error if the task cannot take it.
func (s *Server) validateFollowUp(r store.Request, m *a2a.Message, text string) (repeat bool, err error) {
	if m.ContextID != "" && m.ContextID != r.Context {
		return false, refuse(a2a.ErrInvalidParams, "task %s is not in the context %.100q", r.ID, m.ContextID)
	}
	history, err := s.DB.RequestHistory(r, 0)
	if err != nil {
		return false, err
	}
	latest := history[lastFromCaller(history)]
	switch {
	case latest.ID == m.ID:
		var stored a2a.Message
		if err := json.Unmarshal([]byte(latest.Body), &stored); err != nil {
			return false, err
		}
		storedText, _ := textOf(&stored) // it was readable when it was admitted
		if storedText != text {
			return false, refuse(a2a.ErrInvalidParams,
				"task %s has had another message with the id %.100q: give each message an id of its own", r.ID, m.ID)
		}
		return true, nil
	case slices.ContainsFunc(history, func(old store.Message) bool { return old.ID == m.ID }):
		return false, refuse(a2a.ErrInvalidParams,
			"task %s has had the message %.100q, and has moved on since", r.ID, m.ID)
	case r.State.Terminal():
		return false, refuse(a2a.ErrUnsupportedOperation,
			"task %s is %s, and takes no more messages: send one without a taskId", r.ID, r.State)
	case r.Canceling:
		return false, refuse(a2a.ErrUnsupportedOperation, "task %s is being canceled", r.ID)
	case r.State != store.InputRequired:
		return false, refuse(a2a.ErrUnsupportedOperation,
			"task %s is %s, and has asked for nothing: wait for it, or cancel it", r.ID, r.State)
	}
	step, waits := s.waitingStep(r)
	if waits {
		return false, checkAnswer(step, text)
	}
	return false, nil
}

// lastFromCaller returns the index of the caller's latest message. A history always starts with one.
func lastFromCaller(history []store.Message) int {
	at := len(history) - 1
	for history[at].Kind != store.KindCaller {
		at--
	}
	return at
}

// accept stores a message with its receipt, and starts a new owner for it.
func (s *Server) accept(r store.Request, m *a2a.Message, push *a2a.PushConfig) (store.Request, error) {
	stored := *m
	stored.TaskID = a2a.TaskID(r.ID)
	stored.ContextID = r.Context
	body, err := json.Marshal(stored)
	if err != nil {
		return r, err
	}
	var webhook store.Webhook
	if push != nil {
		webhook, err = s.newWebhook(r, push)
		if err != nil {
			return r, err
		}
	}
	r.Owner++
	r.State = store.Submitted
	r.Updated = time.Now()
	message := store.Message{
		ID:    m.ID,
		Run:   r.HistoryID(),
		Kind:  store.KindCaller,
		State: r.State,
		Body:  string(body),
	}
	err = s.DB.WriteDurably(func(tx *store.Tx) (err error) {
		if r.Seq == 0 {
			err = tx.AddRequest(r)
		} else {
			err = tx.SaveRequest(r, r.Owner-1)
		}
		if err == nil && push != nil {
			err = tx.AddWebhook(&webhook)
		}
		if err != nil {
			return err
		}
		return errors.Join(
			tx.AddMessage(message),
			r.Feed().Open(tx),
			r.Feed().Put(tx, progress.Receipt(s.Config.ProgressInterval)),
		)
	})
	if err != nil {
		return r, err
	}
	if push != nil {
		s.background.Go(func() { s.push(webhook) })
	}
	return r, s.startOwner(r)
}
