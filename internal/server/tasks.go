package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/store"
)

var states = map[store.State]a2a.TaskState{
	store.Submitted: a2a.TaskStateSubmitted, store.Working: a2a.TaskStateWorking, store.InputRequired: a2a.TaskStateInputRequired,
	store.Completed: a2a.TaskStateCompleted, store.Failed: a2a.TaskStateFailed, store.Canceled: a2a.TaskStateCanceled,
	store.Rejected: a2a.TaskStateRejected,
}

// statusAt returns a task's status as of one entry of its history.
func statusAt(r store.Request, m store.Message) a2a.TaskStatus {
	status := a2a.TaskStatus{State: states[m.State], Timestamp: &m.At}
	if m.Text != "" {
		status.Message = &a2a.Message{ID: m.ID, TaskID: a2a.TaskID(r.ID), ContextID: r.Context, Role: a2a.MessageRoleAgent,
			Parts: a2a.ContentParts{a2a.NewTextPart(m.Text)}, Metadata: map[string]any{"kind": string(m.Kind)}}
	}
	return status
}

// task returns a request as it stands, with at most length messages if that is set.
func (s *Server) task(r store.Request, length *int, artifacts bool) (*a2a.Task, error) {
	history, err := s.DB.History(r, 0)
	if err != nil {
		return nil, err
	}
	return s.taskAt(r, history, length, artifacts)
}

// taskAt takes the state from the history, which was committed together with
// it, so that the two always agree.
func (s *Server) taskAt(r store.Request, history []store.Message, length *int, artifacts bool) (task *a2a.Task, err error) {
	task = &a2a.Task{ID: a2a.TaskID(r.ID), ContextID: r.Context}
	for _, m := range history {
		if task.Status = statusAt(r, m); m.Kind == store.KindCaller {
			var said a2a.Message
			if err := json.Unmarshal([]byte(m.Body), &said); err != nil {
				return nil, err
			}
			task.History = append(task.History, &said)
		} else if task.Status.Message != nil {
			task.History = append(task.History, task.Status.Message)
		}
	}
	if length != nil {
		task.History = task.History[len(task.History)-min(max(*length, 0), len(task.History)):]
	}
	if artifacts && history[len(history)-1].Kind == store.KindReply {
		task.Artifacts, err = s.artifacts(r)
	}
	return task, err
}

// events returns what a stream or a webhook is sent for an entry of history.
func (s *Server) events(r store.Request, m store.Message) (events []a2a.Event, err error) {
	if m.Kind == store.KindReply {
		artifacts, err := s.artifacts(r)
		if err != nil {
			return nil, err
		}
		for _, artifact := range artifacts {
			events = append(events, &a2a.TaskArtifactUpdateEvent{TaskID: a2a.TaskID(r.ID), ContextID: r.Context, Artifact: artifact, LastChunk: true})
		}
	}
	return append(events, &a2a.TaskStatusUpdateEvent{TaskID: a2a.TaskID(r.ID), ContextID: r.Context, Status: statusAt(r, m)}), nil
}

// follow yields a request's history after a Seq, as it grows. It ends only with an error.
func (s *Server) follow(ctx context.Context, r store.Request, after int64) iter.Seq2[store.Message, error] {
	return func(yield func(store.Message, error) bool) {
		for {
			grown := s.news.wait()
			history, err := s.DB.History(r, after)
			for _, m := range history {
				if after = m.Seq; !yield(m, nil) {
					return
				}
			}
			if err == nil {
				select {
				case <-grown:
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

// turn admits a message, and returns history up to it.
func (s *Server) turn(req *a2a.SendMessageRequest) (store.Request, []store.Message, error) {
	r, err := s.admit(req)
	if err != nil {
		return r, nil, err
	}
	history, err := s.DB.History(r, 0)
	if err != nil {
		return r, nil, err
	}
	return r, history[:latestTurn(history)+1], nil
}

// SendMessage returns at the reply, unless the caller asks for it at once.
func (s *Server) SendMessage(ctx context.Context, req *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	r, history, err := s.turn(req)
	if err != nil {
		return nil, err
	}
	config := cmp.Or(req.Config, &a2a.SendMessageConfig{})
	if config.ReturnImmediately {
		return s.task(r, config.HistoryLength, true)
	}
	for m, err := range s.follow(ctx, r, history[len(history)-1].Seq) {
		if err != nil {
			return nil, err
		}
		if history = append(history, m); m.Kind == store.KindReply {
			break
		}
	}
	return s.taskAt(r, history, config.HistoryLength, true)
}

// SendStreamingMessage streams a task from the message to the reply.
func (s *Server) SendStreamingMessage(ctx context.Context, req *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return s.stream(ctx, func() (store.Request, []store.Message, error) { return s.turn(req) })
}

// SubscribeToTask streams a task from now to its reply.
func (s *Server) SubscribeToTask(ctx context.Context, req *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	return s.stream(ctx, func() (store.Request, []store.Message, error) {
		r, err := s.request(req.ID)
		if err != nil {
			return r, nil, err
		} else if r.State.Terminal() {
			return r, nil, refuse(a2a.ErrUnsupportedOperation, "task %s is %s, so nothing more will come: get it instead", r.ID, r.State)
		}
		history, err := s.DB.History(r, 0)
		return r, history, err
	})
}

// stream yields the task as of the history that begin returns, and then its events.
func (s *Server) stream(ctx context.Context, begin func() (store.Request, []store.Message, error)) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		var task *a2a.Task
		r, history, err := begin()
		if err == nil {
			task, err = s.taskAt(r, history, nil, true)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		last := history[len(history)-1]
		if !yield(task, nil) || last.Kind == store.KindReply {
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

// GetTask returns a task as it stands.
func (s *Server) GetTask(_ context.Context, req *a2a.GetTaskRequest) (*a2a.Task, error) {
	r, err := s.request(req.ID)
	if err != nil {
		return nil, err
	}
	return s.task(r, req.HistoryLength, true)
}

// ListTasks returns a page of tasks, the latest to change first.
func (s *Server) ListTasks(_ context.Context, req *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	size := cmp.Or(req.PageSize, 50)
	if size < 1 || size > 100 {
		return nil, refuse(a2a.ErrInvalidParams, "pageSize must be from 1 to 100")
	}
	filter := store.RequestFilter{Context: req.ContextID, State: store.State(req.Status), Limit: size + 1}
	for ours, theirs := range states {
		if theirs == req.Status {
			filter.State = ours
		}
	}
	if req.StatusTimestampAfter != nil {
		filter.Since = *req.StatusTimestampAfter
	}
	if req.PageToken != "" {
		var updated int64
		if _, err := fmt.Sscanf(req.PageToken, "%d.%d", &updated, &filter.After.Seq); err != nil {
			return nil, refuse(a2a.ErrInvalidParams, "pageToken is not one of this server's")
		}
		filter.After.Updated = time.UnixMilli(updated)
	}
	page, total, err := s.DB.Requests(s.Repo, filter)
	list := &a2a.ListTasksResponse{Tasks: make([]*a2a.Task, min(len(page), size)), TotalSize: total, PageSize: size}
	for i := 0; i < len(list.Tasks) && err == nil; i++ {
		list.Tasks[i], err = s.task(page[i], req.HistoryLength, req.IncludeArtifacts)
	}
	if len(page) > size {
		list.NextPageToken = fmt.Sprintf("%d.%d", page[size-1].Updated.UnixMilli(), page[size-1].Seq)
	}
	return list, err
}
