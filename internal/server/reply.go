package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	evidence "github.com/ralph-squad/ralph/orch/a2a"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
)

// maxEvidence is how much output and diff one answer carries for all its steps.
const maxEvidence = 4 << 20

// prepareReply sets the request's state from that of its stopped run, and returns
// what to tell the caller. runErr is the engine's error, if any.
func (s *Server) prepareReply(r *store.Request, runErr error) (string, error) {
	r.Step = ""
	r.Attempt = 0
	// The time is taken first: a run that stops later has news that the reply may lack.
	r.Updated = time.Now()
	if _, err := s.DB.Run(r.ID); errors.Is(err, store.ErrNotFound) {
		if r.Canceling {
			r.State = store.Canceled
			return "Canceled before any work began.", nil
		}
		r.State = store.Rejected
		return fmt.Sprintf("Nothing ran: %v", runErr), nil
	}
	run, err := s.Engine.Status(r.ID)
	if err != nil {
		return "", err
	}
	asking := slices.IndexFunc(run.Steps, asksCaller)
	reply := summary(run)
	switch {
	case run.State == squad.RunFinished:
		r.State = store.Completed
	case r.Canceling || run.State == squad.RunCanceled:
		r.State = store.Canceled
	case errors.Is(runErr, squad.ErrRedBase):
		r.State = store.Rejected
		return fmt.Sprintf("Nothing can land: %v", runErr), nil
	case asking >= 0:
		question, err := s.prepareQuestion(r, run.Steps[asking])
		return strings.Join(append(doubtLines(run), question), "\n"), err
	case run.State == squad.RunFailed:
		r.State = store.Failed
	default:
		r.State = store.InputRequired
		if runErr != nil {
			reply += fmt.Sprintf("\nThe run has stopped: %v", runErr)
		}
		reply += "\nOnce that is mended, send any message to go on."
	}
	return reply, nil
}

// prepareQuestion makes the request wait for a step, and returns what that step asks.
func (s *Server) prepareQuestion(r *store.Request, step squad.StepStatus) (string, error) {
	task, err := s.DB.FindTask(r.ID, step.ID)
	if err != nil {
		return "", err
	}
	r.State = store.InputRequired
	r.Step = step.ID
	r.Attempt = task.Attempt
	if step.Held {
		const format = "The work of step %s is held: %s\nIts diff is in the artifact step:%s. Read it, and %s."
		return fmt.Sprintf(format, step.ID, step.Title, step.ID, howToJudge), nil
	}
	if step.Question != "" {
		return fmt.Sprintf("Step %s asks: %s", step.ID, step.Question), nil
	}
	const format = "Step %s waits for approval: %s\nSend \"approve\", or cancel the task."
	return fmt.Sprintf(format, step.ID, step.Title), nil
}

// summary says how a run ended, and gives the reason for each step that is not completed.
func summary(run *squad.Status) string {
	lines := doubtLines(run)
	lines = append(lines, fmt.Sprintf("Run %s %s: %s.", run.Run, report.Headline(run.State), report.Tally(run.Steps)))
	if proofs := report.Proofs(run.Steps); proofs != "" {
		lines = append(lines, proofs)
	}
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

// doubtLines returns the lines that lead a reply: the run's first doubts.
func doubtLines(run *squad.Status) []string {
	const few = 10
	doubts := report.Doubts(run)
	var lines []string
	for i, doubt := range doubts {
		if i == few {
			return append(lines, "The result has "+text.Count(len(doubts)-few, "more doubt")+".")
		}
		lines = append(lines, "Doubt: "+text.Line(doubt, 600))
	}
	return lines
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
	s.readingEvidence.Lock()
	defer s.readingEvidence.Unlock()
	var all []*a2a.Artifact
	room := maxEvidence
	for _, step := range run.Steps {
		stored, err := s.DB.LatestMessage(r.ID, step.ID, store.KindEvidence)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		var m a2a.Message
		if err := errors.Join(err, json.Unmarshal([]byte(stored.Body), &m)); err != nil {
			return nil, err
		}
		ev, err := evidence.EvidenceFromMessage(&m)
		if err != nil {
			return nil, err
		}
		room -= len(ev.Output) + len(ev.Diff)
		if room < 0 {
			ev.Output = ""
			ev.Diff = ""
		}
		all = append(all, &a2a.Artifact{
			ID:          a2a.ArtifactID("step:" + step.ID),
			Name:        "evidence",
			Description: step.Title,
			Parts:       a2a.ContentParts{a2a.NewDataPart(ev)},
			Metadata: map[string]any{
				"step":     step.ID,
				"state":    step.State,
				"outcome":  step.Outcome,
				"verified": step.Verified,
				"commit":   step.Commit,
			},
		})
	}
	return append(all, &a2a.Artifact{ID: "result", Name: "result", Parts: a2a.ContentParts{a2a.NewDataPart(run)}}), nil
}
