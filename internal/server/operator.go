package server

import (
	"errors"
	"fmt"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/store"
)

// This file tells a caller what the operator has done to a waiting task's run.
//
// A task changes only while its caller looks or listens. So a message is always
// taken as the answer to a question that the caller has been shown.

// operatorPoll is how often a stream or a webhook looks for what the operator has done.
const operatorPoll = 2 * time.Second

// catchUp gives a waiting task a new reply, if its run has gone on and stopped again.
// That is one write: the task is never working in between, and no work starts.
func (s *Server) catchUp(id a2a.TaskID) error {
	if r, err := s.request(id); err != nil || !s.movedOn(r) {
		return err
	}
	err := s.exclusively(func() error {
		r, err := s.request(id)
		if err != nil || !s.movedOn(r) {
			return err
		}
		text, err := s.prepareReply(&r, nil)
		if err != nil {
			return err
		}
		s.Log(fmt.Sprintf("task %s is %s", r.ID, r.State))
		return s.save(r, r.Owner, store.KindReply, text)
	})
	if errors.Is(err, errClosed) {
		return nil // the next server catches up
	}
	return err
}

func (s *Server) catchUpAll() error {
	unfinished, err := s.DB.UnfinishedRequests(s.Repo)
	for _, r := range unfinished {
		err = errors.Join(err, s.catchUp(a2a.TaskID(r.ID)))
	}
	return err
}

// movedOn reports whether a request waits for an answer that its run no longer needs.
func (s *Server) movedOn(r store.Request) bool {
	if !waitsForCaller(r) {
		return false
	}
	run, err := s.DB.Run(r.ID)
	if err != nil || !run.Ended.After(r.Updated) || s.DB.Live(r.ID) {
		return false
	}
	_, waits := s.waitingStep(r)
	return !waits
}
