package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/google/uuid"

	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/store"
)

// maxWebhooks is the most that one task may have.
const maxWebhooks = 8

func (s *Server) mayPush(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return false
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return slices.ContainsFunc(s.PushHosts, func(listed string) bool {
		return strings.EqualFold(strings.Trim(listed, "[]"), u.Hostname()) || strings.EqualFold(listed, net.JoinHostPort(u.Hostname(), port))
	})
}

func (s *Server) refusePush(address string) error {
	kind := a2a.ErrInvalidParams
	if len(s.PushHosts) == 0 {
		kind = a2a.ErrPushNotificationNotSupported
	}
	return refuse(kind, "the server may not push to %.200q: it takes an http or https URL at a host that the operator lists with --push-host", address)
}

// newWebhook returns a webhook that is to be sent all that happens from now on.
func (s *Server) newWebhook(r store.Request, config *a2a.PushConfig) (store.Webhook, error) {
	config.TaskID, config.ID = a2a.TaskID(r.ID), cmp.Or(config.ID, uuid.NewString())
	others, err := s.DB.Webhooks(r.ID)
	if others = slices.DeleteFunc(others, func(w store.Webhook) bool { return w.ID == config.ID }); len(others) >= maxWebhooks {
		return store.Webhook{}, refuse(a2a.ErrInvalidParams, "task %s has %d push configurations, and may have no more: delete one", r.ID, maxWebhooks)
	}
	encoded, encodeErr := json.Marshal(config)
	sent, seqErr := s.DB.LastSeq(r.Feed().Run)
	return store.Webhook{Request: r.ID, ID: config.ID, Config: string(encoded), Sent: sent}, errors.Join(err, encodeErr, seqErr)
}

// CreateTaskPushConfig adds a webhook to a task, or replaces the one with its id.
func (s *Server) CreateTaskPushConfig(_ context.Context, config *a2a.PushConfig) (*a2a.PushConfig, error) {
	if !s.mayPush(config.URL) {
		return nil, s.refusePush(config.URL)
	}
	return config, s.exclusively(func() error {
		r, err := s.request(config.TaskID)
		if err != nil {
			return err
		}
		w, err := s.newWebhook(r, config)
		if err != nil {
			return err
		}
		if err = s.DB.Write(func(tx *store.Tx) (err error) { w.Seq, err = tx.AddWebhook(w); return err }); err == nil && !r.State.Terminal() {
			s.busy.Go(func() { s.push(w) })
		}
		return err
	})
}

// ListTaskPushConfigs returns all of a task's webhooks.
func (s *Server) ListTaskPushConfigs(_ context.Context, req *a2a.ListTaskPushConfigRequest) (*a2a.ListTaskPushConfigResponse, error) {
	r, err := s.request(req.TaskID)
	if err != nil {
		return nil, err
	}
	webhooks, err := s.DB.Webhooks(r.ID)
	list := &a2a.ListTaskPushConfigResponse{Configs: make([]*a2a.PushConfig, len(webhooks))}
	for i, w := range webhooks {
		err = errors.Join(err, json.Unmarshal([]byte(w.Config), &list.Configs[i]))
	}
	return list, err
}

// GetTaskPushConfig returns one of a task's webhooks.
func (s *Server) GetTaskPushConfig(ctx context.Context, req *a2a.GetTaskPushConfigRequest) (*a2a.PushConfig, error) {
	list, err := s.ListTaskPushConfigs(ctx, &a2a.ListTaskPushConfigRequest{TaskID: req.TaskID})
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(list.Configs, func(c *a2a.PushConfig) bool { return c.ID == req.ID }); at >= 0 {
		return list.Configs[at], nil
	}
	return nil, refuse(a2a.ErrTaskNotFound, "task %s has no push configuration %.100q", req.TaskID, req.ID)
}

// DeleteTaskPushConfig removes a webhook, if it exists.
func (s *Server) DeleteTaskPushConfig(_ context.Context, req *a2a.DeleteTaskPushConfigRequest) error {
	return s.exclusively(func() error {
		r, err := s.request(req.TaskID)
		if err != nil {
			return err
		}
		return s.DB.Write(func(tx *store.Tx) error { return tx.DeleteWebhook(r.ID, req.ID) })
	})
}

// push sends a webhook its task's history, in order, until that ends.
func (s *Server) push(w store.Webhook) {
	var config a2a.PushConfig
	r, err := s.request(a2a.TaskID(w.Request))
	if errors.Join(err, json.Unmarshal([]byte(w.Config), &config)) != nil || !s.mayPush(config.URL) {
		return // the operator has taken its host off the list
	}
	for m, err := range s.follow(s.ctx, r, w.Sent) {
		if kept, _ := s.DB.HasWebhook(w); !kept || err != nil {
			return
		}
		events, err := s.events(r, m)
		for i := 0; i < len(events) && err == nil; i++ {
			try := func() error { return s.post(w, &config, m, events[i]) }
			err = progress.Retry(s.ctx, try(), progress.Pauses(m.Kind), try)
		}
		if s.ctx.Err() != nil {
			return
		}
		if err != nil && !errors.Is(err, store.ErrFenced) {
			s.Log(fmt.Sprintf("task %s: a push was given up: %v", r.ID, err))
		}
		if w.Sent = m.Seq; s.DB.Write(func(tx *store.Tx) error { return tx.AdvanceWebhook(w) }) != nil || m.State.Terminal() {
			return
		}
	}
}

// overtaken reports whether a fence has come since an entry that is no reply.
func (s *Server) overtaken(id string, m store.Message) bool {
	if m.Kind == store.KindReply {
		return false
	}
	// An entry that cannot be shown to be current is not sent.
	r, _ := s.request(a2a.TaskID(id))
	sending, _ := s.DB.Sending(r.Feed())
	later, _ := s.DB.History(r, m.Seq)
	return !sending || slices.ContainsFunc(later, func(next store.Message) bool { return next.Kind == store.KindReply })
}

func (s *Server) post(w store.Webhook, config *a2a.PushConfig, m store.Message, event a2a.Event) error {
	if kept, _ := s.DB.HasWebhook(w); !kept || s.overtaken(w.Request, m) {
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
