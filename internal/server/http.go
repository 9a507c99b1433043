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

const (
	// maxBody is the size of the largest request.
	maxBody = 1 << 20
	// bodyTimeout is how long a request may take to arrive.
	bodyTimeout = time.Minute
)

// Handler serves JSON-RPC at the root and REST below it, both to callers with the token.
// It serves the agent card to anyone.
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

// guard checks a request's token and size before it passes the request on.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.hasToken(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, http.StatusUnauthorized, "send the server's token in the header Authorization: Bearer TOKEN")
			return
		}
		body, err := readBody(w, r)
		switch {
		case errors.As(err, new(*http.MaxBytesError)):
			writeError(w, http.StatusRequestEntityTooLarge,
				"the request is larger than 1 MB: split the plan over several tasks")
		case err != nil:
			writeError(w, http.StatusBadRequest, "the request did not arrive whole: "+err.Error())
		default:
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(s.Token)) == 1
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	// The deadline is removed again, because it would cut off a stream.
	_ = connection.SetReadDeadline(time.Time{})
	return body, err
}

func writeError(w http.ResponseWriter, code int, why string) {
	type refusal struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(map[string]refusal{"error": {code, why}}) // the caller may have gone
}

// card returns the agent card. Anyone can read it, so it says nothing about the repository.
func (s *Server) card(url string) *a2a.AgentCard {
	return &a2a.AgentCard{
		Name:        "Ralph Squad",
		Version:     s.Version,
		Description: "Changes one git repository with coding agents in parallel, and merges only what it has verified.",
		SupportedInterfaces: []*a2a.AgentInterface{
			a2a.NewAgentInterface(url, a2a.TransportProtocolJSONRPC),
			a2a.NewAgentInterface(url, a2a.TransportProtocolHTTPJSON),
		},
		Capabilities:         a2a.AgentCapabilities{Streaming: true, PushNotifications: len(s.PushHosts) > 0},
		SecuritySchemes:      a2a.NamedSecuritySchemes{"bearer": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"}},
		SecurityRequirements: a2a.SecurityRequirementsOptions{{"bearer": {}}},
		DefaultInputModes:    []string{"text/markdown", "text/plain", "application/json"},
		DefaultOutputModes:   []string{"text/plain", "application/json"},
		Skills: []a2a.AgentSkill{{
			ID:   "run-plan",
			Name: "Run a plan or a task",
			Tags: []string{"code", "git", "refactor"},
			Description: "Takes one task, or a Markdown plan whose bullets run in parallel " +
				"and whose numbered items run in turn. " +
				"Answers with each step's evidence and the resulting commit.",
			Examples: []string{"Write an upgrade note. `accept-file: docs/upgrade.md`"},
		}},
	}
}

// GetExtendedAgentCard returns an error: there is only the public card.
func (s *Server) GetExtendedAgentCard(context.Context, *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	return nil, a2a.ErrExtendedCardNotConfigured
}
