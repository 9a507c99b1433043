// Package web serves the pages of `ralph squad web`, on which a person follows
// the runs of a repository, reviews their work and steers them.
package web

import (
	"context"
	"crypto/rand"
	"embed"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

//go:embed templates static
var files embed.FS

// Options says what a Server serves.
type Options struct {
	// Squad is used to read runs.
	Squad *squad.Squad
	// Open returns a Squad for one command.
	Open func(squad.Options) (*squad.Squad, error)
	// Host is a name that the server answers to, besides localhost and its own address.
	Host string
	// PublicURL, if set, is where a proxy serves the pages. It has no path.
	PublicURL *url.URL
	Masker    *secret.Masker
	// OnEvent receives the events of the runs that the server drives.
	OnEvent func(squad.Event)
	// OnStopped is called when a run that the server drove has stopped, with the
	// error that stopped it, if any. What it returns is shown on the run's pages.
	OnStopped func(run string, err error) error
}

// Server is the handler of all pages.
type Server struct {
	opts      Options
	token     string
	clean     report.Cleaner
	routes    *http.ServeMux
	templates *template.Template

	// ctx is what commands run under, so that they outlive their requests.
	ctx      context.Context
	commands sync.WaitGroup
	// streams counts the requests for updates that are being served.
	streams atomic.Int32

	// mu guards the fields below.
	mu sync.Mutex
	// lateErrors holds the latest of each run.
	lateErrors map[string]lateError
	// closed is set once no more commands are accepted.
	closed bool
}

// New returns a server with a new token. The end of ctx interrupts the runs
// that the server drives.
func New(ctx context.Context, opts Options) *Server {
	s := &Server{
		opts:       opts,
		token:      rand.Text(),
		clean:      report.Cleaner{Masker: opts.Masker},
		routes:     http.NewServeMux(),
		ctx:        ctx,
		lateErrors: map[string]lateError{},
	}
	s.templates = template.Must(report.Parts().Funcs(s.templateFuncs()).ParseFS(files, "templates/*.html"))
	s.routes.Handle("GET /{$}", s.page("list", s.loadList))
	s.routes.Handle("GET /runs/{run}", s.page("run", s.loadRun))
	s.routes.Handle("GET /runs/{run}/step", s.page("step", s.loadStep))
	s.routes.Handle("GET /runs/{run}/diff", s.page("run-diff", s.loadRunDiff))
	s.routes.HandleFunc("POST /runs/{run}/{verb}", s.serveCommand)
	s.routes.Handle("GET /static/{file}", http.FileServerFS(files))
	s.routes.HandleFunc("GET /static/parts.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, report.Style) // the browser has gone
	})
	return s
}

// URL returns the address of the first page, for a server at HOST:PORT.
func (s *Server) URL(address string) string { return "http://" + address + s.link("/") }

// PublicURL returns the address of the first page behind the proxy.
func (s *Server) PublicURL() string { return s.opts.PublicURL.String() + s.link("/") }

// Close refuses further commands, and waits for those that are under way. End
// the server's context first, or that lasts until its runs stop by themselves.
func (s *Server) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.commands.Wait()
}

// link returns the address of a path, with the token and with parameters that
// are given as name and value in turn. The token is never put in a cookie,
// because a browser would send that to every other port of the machine too.
func (s *Server) link(path string, parameters ...string) string {
	query := url.Values{"token": {s.token}}
	for i := 0; i < len(parameters); i += 2 {
		query.Set(parameters[i], parameters[i+1])
	}
	return path + "?" + query.Encode()
}

// runLink returns the address of a run's page, or of a path below it.
func (s *Server) runLink(run, below string, parameters ...string) string {
	return s.link("/runs/"+url.PathEscape(run)+below, parameters...)
}

// stepLink has the step's id as a parameter, since an id such as ".." cannot be in a path.
func (s *Server) stepLink(run, step string, parameters ...string) string {
	return s.runLink(run, "/step", append([]string{"id", step}, parameters...)...)
}
