package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/store"
)

// push sends a task's history to a webhook, in order, until the task ends or the webhook is removed.
func (s *Server) push(w store.Webhook) {
	r, err := s.request(a2a.TaskID(w.Request))
	if err != nil {
		return
	}
	var config a2a.PushConfig
	if err := json.Unmarshal([]byte(w.Config), &config); err != nil {
		return
	}
	if !s.mayPush(config.URL) {
		return // the operator has taken its host off the list
	}
	for m, err := range s.follow(s.ctx, r, w.Sent) {
		if err != nil || !s.hasWebhook(w) {
			return
		}
		err = s.pushMessage(w, &config, r, m)
		if s.ctx.Err() != nil {
			return
		}
		if err != nil && !errors.Is(err, store.ErrFenced) {
			s.Log(fmt.Sprintf("task %s: a push was given up: %v", r.ID, err))
		}
		w.Sent = m.Seq
		err = s.DB.Write(func(tx *store.Tx) error { return tx.AdvanceWebhook(w) })
		if err != nil || m.State.Terminal() {
			return
		}
	}
}

// pushMessage posts the events of one message, with retries.
func (s *Server) pushMessage(w store.Webhook, config *a2a.PushConfig, r store.Request, m store.Message) error {
	events, err := s.events(r, m)
	if err != nil {
		return err
	}
	for _, event := range events {
		post := func() error { return s.post(w, config, m, event) }
		if err := progress.Retry(s.ctx, post(), progress.Pauses(m.Kind), post); err != nil {
			return err
		}
	}
	return nil
}

// hasWebhook reports whether a webhook is known to be still there.
func (s *Server) hasWebhook(w store.Webhook) bool {
	found, err := s.DB.HasWebhook(w)
	return found && err == nil
}

// isOutdated reports whether it is too late to push a message, because the feed has
// been fenced since. A reply is never outdated.
func (s *Server) isOutdated(id string, m store.Message) bool {
	if m.Kind == store.KindReply {
		return false
	}
	// If the request or its feed cannot be read, open is false and the message is not sent.
	r, _ := s.request(a2a.TaskID(id))
	open, _ := r.Feed().IsOpen(s.DB)
	later, _ := s.DB.RequestHistory(r, m.Seq)
	return !open || slices.ContainsFunc(later, func(next store.Message) bool { return next.Kind == store.KindReply })
}

func (s *Server) post(w store.Webhook, config *a2a.PushConfig, m store.Message, event a2a.Event) error {
	if !s.hasWebhook(w) || s.isOutdated(w.Request, m) {
		return store.ErrFenced
	}
	body, err := json.Marshal(a2a.StreamResponse{Event: event})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(s.ctx, http.MethodPost, config.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if config.Token != "" {
		req.Header.Set("A2A-Notification-Token", config.Token)
	}
	if auth := config.Auth; auth != nil && auth.Credentials != "" {
		req.Header.Set("Authorization", auth.Scheme+" "+auth.Credentials)
	}
	response, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %s", req.URL.Host, response.Status)
	}
	return nil
}
