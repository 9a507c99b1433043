package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	evidence "github.com/ralph-squad/ralph/orch/a2a"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
)

// maxEvidence is how much output and diff one answer carries for all its steps.
const maxEvidence = 4 << 20

// verdict gives a request the state that its stopped run calls for, and returns
// what to tell the caller. Fault is the engine's error, if any.
func (s *Server) verdict(r *store.Request, fault error) (string, error) {
	r.Step, r.Attempt = "", 0
	if _, err := s.DB.Run(r.ID); errors.Is(err, store.ErrNotFound) {
		if r.State = store.Canceled; r.Canceling {
			return "Canceled before any work began.", nil
		}
		r.State = store.Rejected
		return fmt.Sprintf("Nothing ran: %v", fault), nil
	}
	run, err := s.Engine.Status(r.ID)
	if err != nil {
		return "", err
	}
	asking := slices.IndexFunc(run.Steps, func(step squad.StepStatus) bool { return step.State == squad.StateInputRequired })
	switch {
	case run.State == squad.RunFinished:
		r.State = store.Completed
	case r.Canceling || run.State == squad.RunCanceled:
		r.State = store.Canceled
	case asking >= 0:
		step, err := s.DB.FindTask(r.ID, run.Steps[asking].ID)
		if r.State, r.Step, r.Attempt = store.InputRequired, step.ID, step.Attempt; step.Question == "" {
			return fmt.Sprintf("Step %s waits for approval: %s\nSend \"approve\", or cancel the task.", step.ID, step.Title), err
		}
		return fmt.Sprintf("Step %s asks: %s", step.ID, step.Question), err
	case run.State == squad.RunFailed:
		r.State = store.Failed
	default:
		if r.State = store.InputRequired; fault != nil {
			return fmt.Sprintf("%s\nThe run has stopped: %v\nOnce that is mended, send any message to go on.", account(run), fault), nil
		}
		return account(run) + "\nOnce that is mended, send any message to go on.", nil
	}
	return account(run), nil
}

// account says what has become of a run, and why of each step that is not complete.
func account(run *squad.Status) string {
	lines := []string{fmt.Sprintf("Run %s %s: %s.", run.Run, report.Headline(run.State), report.Tally(run.Steps))}
	if run.Commit != run.Base {
		lines = append(lines, "The verified commit is "+run.Commit+".")
	}
	if run.Reason != "" {
		lines = append(lines, "Nothing more can land: "+run.Reason)
	}
	for _, step := range run.Steps {
		if step.State == squad.StateCompleted && !step.Verified && step.Attempts > 0 {
			lines = append(lines, "Step "+step.ID+" was judged, not verified.")
		} else if step.State != squad.StateCompleted && step.Reason != "" {
			lines = append(lines, "Step "+step.ID+": "+text.Line(step.Reason, 500))
		}
	}
	return text.Head(strings.Join(lines, "\n"), 16<<10)
}

// artifacts returns each step's evidence, and then the run as --json prints it.
func (s *Server) artifacts(r store.Request) ([]*a2a.Artifact, error) {
	if _, err := s.DB.Run(r.ID); errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	run, err := s.Engine.Status(r.ID)
	if err != nil {
		return nil, err
	}
	var all []*a2a.Artifact
	room := maxEvidence
	for _, step := range run.Steps {
		stored, err := s.DB.LatestMessage(r.ID, step.ID, store.KindEvidence)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		var m a2a.Message
		if err = errors.Join(err, json.Unmarshal([]byte(stored.Body), &m)); err != nil {
			return nil, err
		}
		ev, err := evidence.EvidenceFromMessage(&m)
		if err != nil {
			return nil, err
		}
		if room -= len(ev.Output) + len(ev.Diff); room < 0 {
			ev.Output, ev.Diff = "", ""
		}
		all = append(all, &a2a.Artifact{ID: a2a.ArtifactID("step:" + step.ID), Name: "evidence", Description: step.Title,
			Parts:    a2a.ContentParts{a2a.NewDataPart(ev)},
			Metadata: map[string]any{"step": step.ID, "state": step.State, "outcome": step.Outcome, "verified": step.Verified, "commit": step.Commit}})
	}
	return append(all, &a2a.Artifact{ID: "result", Name: "result", Parts: a2a.ContentParts{a2a.NewDataPart(run)}}), nil
}
