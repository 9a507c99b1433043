package web

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// contentPolicy allows the server's own script and styles, and nothing inline.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

const proxyAdvice = " Behind a proxy, give its address with --url."

// ServeHTTP serves a request that has the token, and comes from no other site.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")

	origin := r.Header.Get("Origin")
	token := r.URL.Query().Get("token")
	switch {
	case !s.answersTo(r):
		const refusal = "This host name is refused. Open the URL that `ralph squad web` printed."
		http.Error(w, refusal+proxyAdvice, http.StatusForbidden)
	case origin != "" && !s.isOwnOrigin(origin, r):
		http.Error(w, "A request from another site is refused."+proxyAdvice, http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		const advice = "The token is missing or wrong. Open the URL that `ralph squad web` printed."
		http.Error(w, advice, http.StatusUnauthorized)
	default:
		s.routes.ServeHTTP(w, r)
	}
}

func (s *Server) isOwnOrigin(origin string, r *http.Request) bool {
	public := s.opts.PublicURL
	return origin == "http://"+r.Host || public != nil && strings.EqualFold(origin, public.String())
}

// answersTo reports whether a request names this server. Another site can make
// a name of its own resolve to this machine, so other names are refused. The
// port may be any, because a tunnel changes it.
func (s *Server) answersTo(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	if public := s.opts.PublicURL; public != nil && strings.EqualFold(host, public.Hostname()) {
		return true
	}
	ip := net.ParseIP(host)
	if ip == nil {
		return host != "" && (strings.EqualFold(host, "localhost") || strings.EqualFold(host, s.opts.Host))
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ip.IsLoopback() || ok && ip.Equal(local.IP)
}
