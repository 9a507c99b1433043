package web

import (
	"bytes"
	"cmp"
	"errors"
	"html/template"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// A page named NAME has two templates. "NAME" is the whole page. "NAME-live" is
// its parts that change: elements with ids, which the script keeps up to date.

// frame is what every page's data has.
type frame struct {
	// Title is that of the browser's tab.
	Title string
	// Trail holds the links to the pages above this one.
	Trail []crumb
	// Events is the address of the page's updates.
	Events string
}

type crumb struct{ Name, Link string }

// pageData is a struct that embeds a frame.
type pageData interface{ isPage() }

func (frame) isPage() {}

// loader reads the data of the page that a request asks for.
type loader func(*http.Request) (pageData, error)

// page returns the handler of a page and of its updates.
func (s *Server) page(name string, load loader) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if wantsUpdates(r) {
			s.serveUpdates(w, r, func() ([]byte, error) { return s.render(r, name+"-live", load) })
			return
		}
		html, err := s.render(r, name, load)
		if err != nil {
			s.fail(w, err)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(html) // the browser has gone
	}
}

func wantsUpdates(r *http.Request) bool { return r.Header.Get("Accept") == "text/event-stream" }

func (s *Server) render(r *http.Request, name string, load loader) ([]byte, error) {
	data, err := load(r)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = s.templates.ExecuteTemplate(&html, name, data)
	return html.Bytes(), err
}

// errBadRequest is matched by the error of a form or an address that makes no sense.
var errBadRequest = errors.New("bad request")

// fail answers with an error, as plain text.
func (s *Server) fail(w http.ResponseWriter, err error) {
	code := http.StatusInternalServerError
	switch {
	case errors.Is(err, errBadRequest):
		code = http.StatusBadRequest
	case errors.Is(err, squad.ErrNoRun), errors.Is(err, squad.ErrNoStep):
		code = http.StatusNotFound
	case errors.Is(err, squad.ErrRefused), errors.Is(err, squad.ErrRunning):
		code = http.StatusConflict
	}
	http.Error(w, s.clean.Text(err.Error()), code)
}

// listCrumb is the link to the list of runs.
func (s *Server) listCrumb() crumb {
	name := "Runs"
	if top := s.opts.Squad.Top(); top != "" {
		name = s.clean.Text(filepath.Base(top))
	}
	return crumb{Name: name, Link: s.link("/")}
}

func (s *Server) templateFuncs() template.FuncMap {
	return template.FuncMap{
		"link":     s.link,
		"runLink":  s.runLink,
		"title":    report.Title,
		"cost":     report.Cost,
		"hasCost":  report.HasCost,
		"runAgain": func() string { return report.RunAgain },
		"line":     text.Line,
		"elapsed":  elapsed,
		"runTone":  runTone,
		"progress": progress,
	}
}

// elapsed returns how long a run took or, if it is running, has taken so far.
func elapsed(run squad.Status) string {
	end := run.Ended
	if run.State == squad.RunRunning {
		end = time.Now()
	}
	if end.IsZero() {
		return ""
	}
	return report.Duration(end.Sub(run.Started))
}

// runTone returns the CSS class that gives a run its colour.
func runTone(state squad.RunState) string {
	tones := map[squad.RunState]string{
		squad.RunRunning:     "work",
		squad.RunFinished:    "passed",
		squad.RunFailed:      "failed",
		squad.RunWaiting:     "waiting",
		squad.RunInterrupted: "waiting",
	}
	return cmp.Or(tones[state], "idle")
}

// segment is a part of a progress bar, measured in steps.
type segment struct {
	Tone         string
	Start, Width int
}

func progress(steps []squad.StepStatus) []segment {
	counts := map[string]int{}
	for _, step := range steps {
		counts[report.Tone(step)]++
	}
	var segments []segment
	start := 0
	for _, tone := range []string{"passed", "failed", "waiting", "work"} {
		segments = append(segments, segment{Tone: tone, Start: start, Width: counts[tone]})
		start += counts[tone]
	}
	return slices.DeleteFunc(segments, func(s segment) bool { return s.Width == 0 })
}
