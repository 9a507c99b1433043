package server

import (
	"errors"
	"time"

	"github.com/ralph-squad/ralph/internal/database/requests"
	"github.com/ralph-squad/ralph/internal/engine/progress"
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

// takeOver gives a request a new owner, and adds messages to its history. Its feed
// keeps its fence and its slots.
func (s *Server) takeOver(r requests.Request, messages ...store.Message) error {
	r.Owner++
	err := s.DB.Write(func(tx *store.Tx) error {
		err := errors.Join(requests.Save(tx, r, r.Owner-1), r.Feed().TakeOver(tx))
		for _, m := range messages {
			err = errors.Join(err, tx.AddMessage(m))
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.startOwner(r)
}

// watchOperator calls catchUp every two seconds, for as long as any task waits for its caller.
func (s *Server) watchOperator() {
	for s.ctx.Err() == nil {
		changed := s.changed.wait()
		_, waiting, err := requests.Page(s.DB, s.Repo, requests.Filter{State: store.InputRequired})
		if waiting == 0 && err == nil {
			select {
			case <-changed:
			case <-s.ctx.Done():
			}
			continue
		}
		if progress.Sleep(s.ctx, 2*time.Second) {
			_ = s.exclusively(s.catchUp) // the next round tries again
		}
	}
}

// catchUp finds the waiting tasks whose run the operator has moved on from a terminal,
// and gives each an owner that sends a new reply. Their feeds stay fenced.
func (s *Server) catchUp() error {
	unfinished, err := requests.Unfinished(s.DB, s.Repo)
	if err != nil {
		return err
	}
	for _, r := range unfinished {
		if !waitsForCaller(r) || !s.movedOn(r) {
			continue
		}
		r.State = store.Working
		r.Step = ""
		r.Updated = time.Now()
		started := store.Message{Run: r.HistoryID(), Kind: store.KindStarted, State: r.State}
		if err := s.takeOver(r, started); err != nil {
			return err
		}
	}
	return nil
}

// movedOn reports whether a request's run has gone on and stopped again since the last reply.
func (s *Server) movedOn(r requests.Request) bool {
	run, err := s.DB.Run(r.ID)
	if err != nil {
		return false
	}
	if !run.Ended.After(r.Updated) || s.DB.Live(r.ID) {
		return false
	}
	_, waits := s.waitingStep(r)
	return !waits
}
