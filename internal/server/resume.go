package server

import (
	"errors"

	"github.com/ralph-squad/ralph/internal/database/requests"
	"github.com/ralph-squad/ralph/store"
)

// resumeAll starts the owners and webhooks that were active when the last server stopped.
func (s *Server) resumeAll() error {
	unfinished, err := requests.Unfinished(s.DB, s.Repo)
	if err != nil {
		return err
	}
	for _, r := range unfinished {
		if waitsForCaller(r) {
			continue
		}
		if err := s.takeOver(r); err != nil {
			return err
		}
	}
	webhooks, err := requests.ActiveWebhooks(s.DB, s.Repo)
	for _, w := range webhooks {
		s.background.Go(func() { s.push(w) })
	}
	return err
}

func waitsForCaller(r requests.Request) bool { return r.State == store.InputRequired && !r.Canceling }

// takeOver gives a request a new owner. Its feed keeps its fence and its slots.
func (s *Server) takeOver(r requests.Request) error {
	r.Owner++
	err := s.DB.Write(func(tx *store.Tx) error {
		return errors.Join(requests.Save(tx, r, r.Owner-1), r.Feed().TakeOver(tx))
	})
	if err != nil {
		return err
	}
	return s.startOwner(r)
}
