package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// maxBody is the largest request, and bodyTime how long it may take to arrive.
const maxBody, bodyTime = 1 << 20, time.Minute

// Handler serves the agent card to anyone, and to callers with the token
// JSON-RPC at the root and REST below it.
func (s *Server) Handler() http.Handler {
	alive := a2asrv.WithTransportKeepAlive(30 * time.Second)
	mux := http.NewServeMux()
	mux.HandleFunc(a2asrv.WellKnownAgentCardPath, func(w http.ResponseWriter, r *http.Request) {
		a2asrv.NewStaticAgentCardHandler(s.card(cmp.Or(s.URL, "http://"+r.Host))).ServeHTTP(w, r)
	})
	mux.Handle("/{$}", s.guard(a2asrv.NewJSONRPCHandler(s, alive)))
	mux.Handle("/", s.guard(a2asrv.NewRESTHandler(s, alive)))
	return mux
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), []byte(s.Token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			turnAway(w, http.StatusUnauthorized, "send the server's token in the header Authorization: Bearer TOKEN")
			return
		}
		// The deadline is lifted again, or it would end a stream.
		connection := http.NewResponseController(w)
		_ = connection.SetReadDeadline(time.Now().Add(bodyTime))
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		_ = connection.SetReadDeadline(time.Time{})
		if errors.As(err, new(*http.MaxBytesError)) {
			turnAway(w, http.StatusRequestEntityTooLarge, "the request is larger than 1 MB: split the plan over several tasks")
		} else if err != nil {
			turnAway(w, http.StatusBadRequest, "the request did not arrive whole: "+err.Error())
		} else {
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}
	})
}

func turnAway(w http.ResponseWriter, code int, why string) {
	type refusal struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(map[string]refusal{"error": {code, why}}) // the caller may have gone
}

// card says nothing of the repository, since it needs no token.
func (s *Server) card(url string) *a2a.AgentCard {
	return &a2a.AgentCard{
		Name: "Ralph Squad", Version: s.Version,
		Description: "Changes one git repository with coding agents in parallel, and merges only what it has verified.",
		SupportedInterfaces: []*a2a.AgentInterface{
			a2a.NewAgentInterface(url, a2a.TransportProtocolJSONRPC), a2a.NewAgentInterface(url, a2a.TransportProtocolHTTPJSON),
		},
		Capabilities:         a2a.AgentCapabilities{Streaming: true, PushNotifications: len(s.PushHosts) > 0},
		SecuritySchemes:      a2a.NamedSecuritySchemes{"bearer": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"}},
		SecurityRequirements: a2a.SecurityRequirementsOptions{{"bearer": {}}},
		DefaultInputModes:    []string{"text/markdown", "text/plain", "application/json"},
		DefaultOutputModes:   []string{"text/plain", "application/json"},
		Skills: []a2a.AgentSkill{{
			ID: "run-plan", Name: "Run a plan or a task", Tags: []string{"code", "git", "refactor"},
			Description: "Takes one task, or a Markdown plan whose bullets run in parallel and whose numbered items run in turn. " +
				"Answers with each step's evidence and the resulting commit.",
			Examples: []string{"Write an upgrade note. `accept-file: docs/upgrade.md`"},
		}},
	}
}

// GetExtendedAgentCard refuses: the public card says all.
func (s *Server) GetExtendedAgentCard(context.Context, *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	return nil, a2a.ErrExtendedCardNotConfigured
}
