package server

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/store"
)

// events returns what a stream or a webhook is sent for an entry of history.
func (s *Server) events(r store.Request, m store.Message) (events []a2a.Event, err error) {
	if m.Kind == store.KindReply {
		artifacts, err := s.artifacts(r)
		if err != nil {
			return nil, err
		}
		for _, artifact := range artifacts {
			events = append(events, &a2a.TaskArtifactUpdateEvent{
				TaskID:    a2a.TaskID(r.ID),
				ContextID: r.Context,
				Artifact:  artifact,
				LastChunk: true,
			})
		}
	}
	status := &a2a.TaskStatusUpdateEvent{TaskID: a2a.TaskID(r.ID), ContextID: r.Context, Status: statusAt(r, m)}
	return append(events, status), nil
}

// follow yields a request's history after a Seq, as it grows. It ends only with an error.
func (s *Server) follow(ctx context.Context, r store.Request, after int64) iter.Seq2[store.Message, error] {
	return func(yield func(store.Message, error) bool) {
		for {
			grown := s.changed.wait()
			history, err := s.DB.RequestHistory(r, after)
			for _, m := range history {
				after = m.Seq
				if !yield(m, nil) {
					return
				}
			}
			if err == nil {
				select {
				case <-grown:
					continue
				case <-time.After(operatorPoll):
					_ = s.catchUp(a2a.TaskID(r.ID)) // the next round tries again
					continue
				case <-ctx.Done():
					err = ctx.Err()
				case <-s.ctx.Done():
					err = errClosed
				}
			}
			yield(store.Message{}, err)
			return
		}
	}
}

// admitWithHistory admits a message, and returns the history up to and including it.
func (s *Server) admitWithHistory(req *a2a.SendMessageRequest) (store.Request, []store.Message, error) {
	r, err := s.admit(req)
	if err != nil {
		return r, nil, err
	}
	history, err := s.DB.RequestHistory(r, 0)
	if err != nil {
		return r, nil, err
	}
	return r, history[:lastFromCaller(history)+1], nil
}

func configOf(req *a2a.SendMessageRequest) *a2a.SendMessageConfig {
	return cmp.Or(req.Config, &a2a.SendMessageConfig{})
}

// SendMessage admits a message and waits for the reply, unless the caller asks it not to wait.
func (s *Server) SendMessage(ctx context.Context, req *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	r, history, err := s.admitWithHistory(req)
	if err != nil {
		return nil, err
	}
	config := configOf(req)
	if config.ReturnImmediately {
		return s.task(r, config.HistoryLength, true)
	}
	for m, err := range s.follow(ctx, r, history[len(history)-1].Seq) {
		if err != nil {
			return nil, err
		}
		history = append(history, m)
		if m.Kind == store.KindReply {
			break
		}
	}
	return s.taskAt(r, history, config.HistoryLength, true)
}

// SendStreamingMessage streams a task from the message to the reply.
func (s *Server) SendStreamingMessage(ctx context.Context, req *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return s.stream(ctx, configOf(req).HistoryLength, func() (store.Request, []store.Message, error) {
		return s.admitWithHistory(req)
	})
}

// SubscribeToTask streams a task from now to its next reply. If the task waits for
// input, the stream waits with it.
func (s *Server) SubscribeToTask(ctx context.Context, req *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	return s.stream(ctx, nil, func() (store.Request, []store.Message, error) {
		r, err := s.request(req.ID)
		if err != nil {
			return r, nil, err
		}
		if r.State.Terminal() {
			return r, nil, refuse(a2a.ErrUnsupportedOperation,
				"task %s is %s, so nothing more will come: get it instead", r.ID, r.State)
		}
		history, err := s.DB.RequestHistory(r, 0)
		return r, history, errors.Join(err, s.catchUp(req.ID))
	})
}

// stream yields the task as of the history that begin returns, and then its events.
func (s *Server) stream(
	ctx context.Context, historyLength *int, begin func() (store.Request, []store.Message, error),
) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		var task *a2a.Task
		r, history, err := begin()
		if err == nil {
			task, err = s.taskAt(r, history, historyLength, true)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		last := history[len(history)-1]
		if !yield(task, nil) || last.State.Terminal() {
			return
		}
		for m, err := range s.follow(ctx, r, last.Seq) {
			var events []a2a.Event
			if err == nil {
				events, err = s.events(r, m)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, event := range events {
				if !yield(event, nil) {
					return
				}
			}
			if m.Kind == store.KindReply {
				return
			}
		}
	}
}
