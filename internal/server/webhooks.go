package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/google/uuid"

	"github.com/ralph-squad/ralph/store"
)

// maxWebhooks is the most that one task may have.
const maxWebhooks = 8

// mayPush reports whether an address is an HTTP URL at a host that the operator has listed.
func (s *Server) mayPush(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	defaultPort, isHTTP := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	host := u.Hostname()
	if !isHTTP || host == "" {
		return false
	}
	hostAndPort := net.JoinHostPort(host, cmp.Or(u.Port(), defaultPort))
	return slices.ContainsFunc(s.PushHosts, func(listed string) bool {
		return strings.EqualFold(strings.Trim(listed, "[]"), host) || strings.EqualFold(listed, hostAndPort)
	})
}

var errPushIsOff = a2a.NewError(a2a.ErrPushNotificationNotSupported,
	"push notifications are off: have the operator list a host with --push-host")

func (s *Server) refusePush(address string) error {
	if len(s.PushHosts) == 0 {
		return errPushIsOff
	}
	return refuse(a2a.ErrInvalidParams, "the server may not push to %.200q: "+
		"it takes an http or https URL at a host that the operator lists with --push-host", address)
}

// newWebhook returns a webhook that will be sent everything that happens from now on.
func (s *Server) newWebhook(r store.Request, config *a2a.PushConfig) (store.Webhook, error) {
	config.TaskID = a2a.TaskID(r.ID)
	config.ID = cmp.Or(config.ID, uuid.NewString())
	existing, err := s.DB.Webhooks(r.ID)
	if err != nil {
		return store.Webhook{}, err
	}
	others := slices.DeleteFunc(existing, func(w store.Webhook) bool { return w.ID == config.ID })
	if len(others) >= maxWebhooks {
		return store.Webhook{}, refuse(a2a.ErrInvalidParams,
			"task %s has %d push configurations, and may have no more: delete one", r.ID, maxWebhooks)
	}
	encoded, err := json.Marshal(config)
	if err != nil {
		return store.Webhook{}, err
	}
	sent, err := s.DB.LastSeq(r.HistoryID())
	return store.Webhook{Request: r.ID, ID: config.ID, Config: string(encoded), Sent: sent}, err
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
		err = s.DB.Write(func(tx *store.Tx) error { return tx.AddWebhook(&w) })
		if err == nil && !r.State.Terminal() {
			s.background.Go(func() { s.push(w) })
		}
		return err
	})
}

// ListTaskPushConfigs returns all of a task's webhooks.
func (s *Server) ListTaskPushConfigs(
	_ context.Context, req *a2a.ListTaskPushConfigRequest,
) (*a2a.ListTaskPushConfigResponse, error) {
	if len(s.PushHosts) == 0 {
		return nil, errPushIsOff
	}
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
	if len(s.PushHosts) == 0 {
		return errPushIsOff
	}
	return s.exclusively(func() error {
		r, err := s.request(req.TaskID)
		if err != nil {
			return err
		}
		return s.DB.Write(func(tx *store.Tx) error { return tx.DeleteWebhook(r.ID, req.ID) })
	})
}
