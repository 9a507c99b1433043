package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/store"
)

var states = map[store.State]a2a.TaskState{
	store.Submitted:     a2a.TaskStateSubmitted,
	store.Working:       a2a.TaskStateWorking,
	store.InputRequired: a2a.TaskStateInputRequired,
	store.Completed:     a2a.TaskStateCompleted,
	store.Failed:        a2a.TaskStateFailed,
	store.Canceled:      a2a.TaskStateCanceled,
	store.Rejected:      a2a.TaskStateRejected,
}

// statusAt returns a task's status as of one entry of its history.
func statusAt(r store.Request, m store.Message) a2a.TaskStatus {
	status := a2a.TaskStatus{State: states[m.State], Timestamp: &m.At}
	if m.Text != "" {
		status.Message = &a2a.Message{
			ID:        m.ID,
			TaskID:    a2a.TaskID(r.ID),
			ContextID: r.Context,
			Role:      a2a.MessageRoleAgent,
			Parts:     a2a.ContentParts{a2a.NewTextPart(m.Text)},
			Metadata:  map[string]any{"kind": string(m.Kind)},
		}
	}
	return status
}

func checkHistoryLength(length *int) error {
	if length != nil && *length < 0 {
		return refuse(a2a.ErrInvalidParams, "historyLength is %d, and must be 0 or more", *length)
	}
	return nil
}

// task returns a request as it stands, with at most length messages if that is set.
func (s *Server) task(r store.Request, length *int, artifacts bool) (*a2a.Task, error) {
	history, err := s.DB.RequestHistory(r, 0)
	if err != nil {
		return nil, err
	}
	return s.taskAt(r, history, length, artifacts)
}

// taskAt returns the task as of the end of history. Its state is taken from
// history too, and not from r, so that the two always agree.
func (s *Server) taskAt(
	r store.Request, history []store.Message, length *int, artifacts bool,
) (task *a2a.Task, err error) {
	task = &a2a.Task{ID: a2a.TaskID(r.ID), ContextID: r.Context}
	for _, m := range history {
		task.Status = statusAt(r, m)
		if m.Kind == store.KindCaller {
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
		task.History = task.History[len(task.History)-min(*length, len(task.History)):]
	}
	if artifacts && history[len(history)-1].Kind == store.KindReply {
		task.Artifacts, err = s.artifacts(r)
	}
	return task, err
}

// GetTask returns a task as it stands.
func (s *Server) GetTask(_ context.Context, req *a2a.GetTaskRequest) (*a2a.Task, error) {
	if err := checkHistoryLength(req.HistoryLength); err != nil {
		return nil, err
	}
	if err := s.catchUp(req.ID); err != nil {
		return nil, err
	}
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
	if err := checkHistoryLength(req.HistoryLength); err != nil {
		return nil, err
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
	if err := s.catchUpAll(); err != nil {
		return nil, err
	}
	page, total, err := s.DB.RequestPage(s.Repo, filter)
	list := &a2a.ListTasksResponse{Tasks: make([]*a2a.Task, min(len(page), size)), TotalSize: total, PageSize: size}
	for i := 0; i < len(list.Tasks) && err == nil; i++ {
		list.Tasks[i], err = s.task(page[i], req.HistoryLength, req.IncludeArtifacts)
	}
	if len(page) > size {
		list.NextPageToken = fmt.Sprintf("%d.%d", page[size-1].Updated.UnixMilli(), page[size-1].Seq)
	}
	return list, err
}
