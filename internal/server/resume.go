package server

import (
	"errors"

	"github.com/ralph-squad/ralph/store"
)

// resumeAll starts the owners and webhooks that were active when the last server stopped.
func (s *Server) resumeAll() error {
	unfinished, err := s.DB.UnfinishedRequests(s.Repo)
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
	webhooks, err := s.DB.ActiveWebhooks(s.Repo)
	for _, w := range webhooks {
		s.background.Go(func() { s.push(w) })
	}
	return err
}

func waitsForCaller(r store.Request) bool { return r.State == store.InputRequired && !r.Canceling }

// takeOver gives a request a new owner. Its feed keeps its fence and its slots.
func (s *Server) takeOver(r store.Request) error {
	r.Owner++
	err := s.DB.Write(func(tx *store.Tx) error {
		return errors.Join(tx.SaveRequest(r, r.Owner-1), r.Feed().TakeOver(tx))
	})
	if err != nil {
		return err
	}
	return s.startOwner(r)
}
