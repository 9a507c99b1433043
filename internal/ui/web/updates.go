package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

const (
	// minPause is the least time between two looks at a run.
	minPause = 500 * time.Millisecond
	// restFactor is how many times longer the pause is than the work before it.
	// So the page of a very large run takes little from the run itself.
	restFactor = 8
	// stoppedInterval is how often a stopped run is read without any event.
	stoppedInterval = 5 * time.Second
)

// serveUpdates sends the live parts of a page as a server-sent event, at first
// and then whenever they differ. The event's data is a JSON string of HTML.
func (s *Server) serveUpdates(w http.ResponseWriter, r *http.Request, render func() ([]byte, error)) {
	w.Header().Set("Content-Type", "text/event-stream")
	watcher := runWatcher{server: s, run: r.PathValue("run")}
	var sent []byte
	for {
		started := time.Now()
		if watcher.mayHaveChanged() {
			html, err := render()
			if err != nil {
				// The browser shows that it has lost contact, and connects again.
				return
			}
			if !bytes.Equal(html, sent) && sendEvent(w, html) != nil {
				return
			}
			sent = html
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(max(minPause, restFactor*time.Since(started))):
		}
	}
}

func sendEvent(w http.ResponseWriter, html []byte) error {
	fmt.Fprint(w, "data: ")
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(string(html)); err != nil {
		return err
	}
	fmt.Fprint(w, "\n")
	return http.NewResponseController(w).Flush()
}

// runWatcher spares the work of reading a stopped run again and again.
type runWatcher struct {
	server *Server
	// run is empty for the list of runs.
	run      string
	lastSeq  int64
	wasLive  bool
	lastRead time.Time
}

func (w *runWatcher) mayHaveChanged() bool {
	if w.run == "" {
		return true
	}
	sq := w.server.opts.Squad
	live, liveErr := sq.Live(w.run)
	events, eventsErr := sq.Events(w.run, w.lastSeq)
	if len(events) > 0 {
		w.lastSeq = events[len(events)-1].Seq
	}
	quiet := liveErr == nil && eventsErr == nil && !live && !w.wasLive && len(events) == 0
	w.wasLive = live
	if quiet && time.Since(w.lastRead) < stoppedInterval {
		return false
	}
	w.lastRead = time.Now()
	return true
}
