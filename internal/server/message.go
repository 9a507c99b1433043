package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
)

// textOf returns what a caller's message says.
func textOf(m *a2a.Message) (string, error) {
	if m == nil || m.ID == "" || m.Role != a2a.MessageRoleUser {
		return "", refuse(a2a.ErrInvalidParams, "a message needs a messageId, and the role %s", a2a.MessageRoleUser)
	}
	var texts []string
	for _, part := range m.Parts {
		if part == nil {
			continue
		}
		switch content := part.Content.(type) {
		case a2a.Text:
			texts = append(texts, string(content))
		case a2a.Raw:
			texts = append(texts, string(content))
		case a2a.Data:
			encoded, err := json.Marshal(content.Value)
			if err != nil {
				return "", err
			}
			texts = append(texts, string(encoded))
		default:
			return "", refuse(a2a.ErrUnsupportedContentType,
				"the server fetches no URL: put the plan itself in the message")
		}
	}
	all := strings.Join(texts, "\n\n")
	if strings.TrimSpace(all) == "" {
		return "", refuse(a2a.ErrInvalidParams, "the message is empty: send a plan, a task or an answer as text")
	}
	return all, nil
}

// textTypes matches the media types that can hold a plan or an answer. Many clients
// send every file as application/octet-stream.
var textTypes = regexp.MustCompile(`(?i)^(text/|application/(octet-stream|(x-|.*\+)?(json|yaml|markdown))\s*(;|$))`)

// checkMediaTypes refuses a message with a part that is not text, by its label or by its bytes.
func checkMediaTypes(m *a2a.Message) error {
	for i, part := range m.Parts {
		if part == nil {
			continue
		}
		mediaType := cmp.Or(part.MediaType, "text/plain")
		if textTypes.MatchString(mediaType) {
			if !isBinary(part.Raw()) {
				continue
			}
			mediaType = "binary data"
		}
		return refuse(a2a.ErrUnsupportedContentType,
			"part %d is %.100s, which the server cannot read: send text, Markdown or JSON", i+1, mediaType)
	}
	return nil
}

func isBinary(content []byte) bool {
	if utf8.Valid(content) && !bytes.Contains(content, []byte{0}) {
		return false
	}
	// It may still be text in another encoding, such as UTF-16.
	return !strings.HasPrefix(http.DetectContentType(content), "text/")
}

var listItem = regexp.MustCompile(`(?m)^\s*([-*+]|\d+[.)])\s`)

// planOf reads a caller's first message as a plan. A message that lists no steps is one task.
func planOf(m *a2a.Message) (*plan.Plan, error) {
	source, err := textOf(m)
	if err != nil {
		return nil, err
	}
	if m.Metadata["as"] != "task" {
		p, err := plan.Parse("message", []byte(source), plan.Options{})
		planErr, ok := errors.AsType[*plan.Error](err)
		hasNoSteps := ok && strings.Contains(planErr.Cause, "no step")
		if !hasNoSteps || listItem.MatchString(source) {
			return p, err
		}
	}
	item := "- " + strings.ReplaceAll(strings.TrimLeft(strings.TrimSpace(source), "# "), "\n", "\n  ")
	return plan.Parse("message", []byte(item), plan.Options{Format: plan.FormatRalph})
}

// jobOf returns the job that a caller's first message asks for, if it is allowed.
func (s *Server) jobOf(id string, m *a2a.Message) (squad.Job, error) {
	p, err := planOf(m)
	job := squad.Job{ID: id, Plan: p, Config: s.Config}
	if err == nil {
		err = job.Validate()
	}
	if _, isRefusal := errors.AsType[*a2a.Error](err); isRefusal {
		return job, err
	}
	if err != nil {
		return job, refuse(a2a.ErrInvalidParams, "%v", err)
	}
	if guesses := p.Guesses(); len(guesses) > 0 {
		return job, refuse(a2a.ErrInvalidParams, "the plan has more than one reading (%s): send the output of "+
			"`ralph squad plan --print`, or set the metadata \"as\" to \"task\" to make one step of it", guesses[0])
	}
	for _, step := range p.Steps {
		if !s.AllowCommands && (step.Run != "" || step.Findings != "" || len(step.Accept) > 0) {
			return job, refuse(a2a.ErrInvalidParams,
				"step %s (line %d) has a shell command, and this server runs none of a caller's: "+
					"use `accept-file:` in place of `run:` and `accept:`, or have the operator pass --allow-commands",
				step.ID, step.Line)
		}
	}
	return job, nil
}
