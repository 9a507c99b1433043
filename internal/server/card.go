package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// serveCard sends the agent card, with the headers that let a caller keep it.
func (s *Server) serveCard(w http.ResponseWriter, r *http.Request) {
	card := s.card(cmp.Or(s.URL, "http://"+r.Host))
	encoded, err := json.Marshal(card)
	if err != nil {
		writeError(w, http.StatusInternalServerError, err.Error())
		return
	}
	tag := fmt.Sprintf(`"%.16x"`, sha256.Sum256(encoded))
	w.Header().Set("Cache-Control", "max-age=300")
	w.Header().Set("ETag", tag)
	w.Header().Set("Last-Modified", s.started.UTC().Format(http.TimeFormat))
	if r.Method == http.MethodGet && strings.Contains(r.Header.Get("If-None-Match"), tag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	a2asrv.NewStaticAgentCardHandler(card).ServeHTTP(w, r)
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
	return nil, refuse(a2a.ErrUnsupportedOperation, "the server has no extended card: get the public one")
}
