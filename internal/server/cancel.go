package server

import (
	"context"
	"errors"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/store"
)

// CancelTask stops a task's work, and returns when the task has ended.
func (s *Server) CancelTask(ctx context.Context, req *a2a.CancelTaskRequest) (*a2a.Task, error) {
	var r store.Request
	err := s.exclusively(func() (err error) {
		r, err = s.request(req.ID)
		if err != nil || r.State.Terminal() {
			return err
		}
		return s.startCancel(r)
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

// startCancel stores the cancel with a fence, and has an owner carry it out. The caller holds s.mu.
func (s *Server) startCancel(r store.Request) error {
	r.Canceling = true
	err := s.DB.WriteDurably(func(tx *store.Tx) error {
		return errors.Join(tx.SaveRequest(r, r.Owner), r.Feed().Fence(tx))
	})
	if err != nil {
		return err
	}
	if o := s.owners[r.ID]; o != nil {
		o.interrupt()
		return nil
	}
	return s.takeOver(r)
}
