// Package mockmodel is a scripted language model on loopback, so that tests can
// run real agent CLIs without a real model. It speaks Anthropic Messages,
// OpenAI Responses, OpenAI Chat Completions and Gemini generateContent.
package mockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The tokens that every reply is billed for, so that totals can be counted.
const (
	InputTokens  = 100
	OutputTokens = 20
)

// Reply is the model's next move: an HTTP error if Status is set, with Text as
// its message; else tool calls if there are any; else text.
type Reply struct {
	Text       string
	Calls      []Call
	Status     int
	RetryAfter time.Duration
}

// Call is a call of one of the agent's tools.
type Call struct {
	Name string
	Args map[string]string
	// Namespace and Source are for the Responses format alone. Source is the
	// input of a free-form tool, and replaces Args.
	Namespace, Source string
}

// Script chooses a reply. It is called concurrently.
type Script func(Conversation) Reply

// Server is a running model.
type Server struct {
	// URL has no path: the formats are told apart by how a path ends.
	URL string

	http   *httptest.Server
	mu     sync.Mutex
	script Script
	seen   []Conversation
	billed int
}

// Start serves a script on a free loopback port until Close.
func Start(script Script) *Server {
	s := &Server{script: script}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL
	return s
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

// Play replaces the script.
func (s *Server) Play(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Seen returns every request so far, oldest first.
func (s *Server) Seen() []Conversation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

// Billed returns the number of replies so far that were not errors.
func (s *Server) Billed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.billed
}

// next records a request, and returns its reply and an id for that reply.
func (s *Server) next(c Conversation) (Reply, string) {
	s.mu.Lock()
	s.seen = append(s.seen, c)
	script := s.script
	id := strconv.Itoa(len(s.seen))
	s.mu.Unlock()

	reply := script(c)
	s.mu.Lock()
	defer s.mu.Unlock()
	if reply.Status == 0 {
		s.billed++
	}
	return reply, id
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path
	var encode format
	switch {
	case strings.HasSuffix(path, "/count_tokens"), strings.HasSuffix(path, ":countTokens"):
		send(w, http.StatusOK, object{"input_tokens": InputTokens, "totalTokens": InputTokens})
		return
	case strings.HasSuffix(path, "/messages"):
		encode = messages
	case strings.HasSuffix(path, "/responses"):
		encode = responses
	case strings.HasSuffix(path, "/chat/completions"):
		encode = chat
	case strings.HasSuffix(strings.ToLower(path), "generatecontent"):
		encode = generateContent
	}
	if encode == nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	var req request
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, &req)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	reply, id := s.next(req.conversation(path, body))
	if reply.Status != 0 {
		refuse(w, reply, strings.Contains(path, ":"))
		return
	}
	whole, events := encode(reply, id, req.Model)
	if !req.Stream && !strings.Contains(path, ":stream") {
		send(w, http.StatusOK, whole)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	var stream strings.Builder
	for _, e := range events {
		if name, ok := e["type"].(string); ok {
			stream.WriteString("event: " + name + "\n")
		}
		stream.WriteString("data: " + marshal(e) + "\n\n")
	}
	if strings.HasSuffix(path, "/completions") {
		stream.WriteString("data: [DONE]\n\n")
	}
	_, _ = io.WriteString(w, stream.String()) // The client may have been killed.
}

func refuse(w http.ResponseWriter, reply Reply, numericCode bool) {
	kind := "api_error"
	switch reply.Status {
	case http.StatusBadRequest:
		kind = "invalid_request_error"
	case http.StatusUnauthorized:
		kind = "authentication_error"
	case http.StatusTooManyRequests:
		kind = "rate_limit_error"
	}
	detail := object{"type": kind, "code": kind, "message": cmp.Or(reply.Text, "the script refuses this request")}
	if numericCode {
		detail["code"] = reply.Status
	}
	if reply.RetryAfter > 0 {
		w.Header().Set("Retry-After", fmt.Sprintf("%.0f", reply.RetryAfter.Seconds()))
	}
	send(w, reply.Status, object{"type": "error", "error": detail})
}

func send(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, marshal(body)) // The client may have been killed.
}
