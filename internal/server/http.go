package server

import (
	"bytes"
	"cmp"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

const (
	// maxBody is the size of the largest request.
	maxBody = 1 << 20
	// bodyTimeout is how long a request may take to arrive.
	bodyTimeout = time.Minute
	// keepAlive is the longest silence in a stream.
	keepAlive = 30 * time.Second
)

// Handler serves JSON-RPC at the root and REST below it, both to callers with the token.
// It serves the agent card to anyone.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc(a2asrv.WellKnownAgentCardPath, s.serveCard)
	mux.Handle("/{$}", s.guard(jsonRPC))
	mux.Handle("/", s.guard(rest))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		out := &response{ResponseWriter: w}
		// What is still buffered is sent after the handler has returned.
		defer out.extendDeadline()
		mux.ServeHTTP(out, r)
	})
}

// guard checks a request's token, size, version and parameters before it passes the request on.
func (s *Server) guard(b binding) http.Handler {
	transport := b.transport(s, a2asrv.WithTransportKeepAlive(keepAlive))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.hasToken(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, http.StatusUnauthorized, "send the server's token in the header Authorization: Bearer TOKEN")
			return
		}
		body, err := readBody(w, r)
		if errors.As(err, new(*http.MaxBytesError)) {
			writeError(w, http.StatusRequestEntityTooLarge,
				"the request is larger than 1 MB: split the plan over several tasks")
			return
		}
		if err != nil {
			writeError(w, http.StatusBadRequest, "the request did not arrive whole: "+err.Error())
			return
		}
		r = r.Clone(r.Context())
		body, invalid := b.prepare(r, body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		refusal := cmp.Or(checkVersion(r), invalid)
		if refusal != nil {
			b.refuse(w, r, s, refusal)
			return
		}
		transport.ServeHTTP(w, r)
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
