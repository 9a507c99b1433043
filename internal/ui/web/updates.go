package web

import (
	"bytes"
	"crypto/sha256"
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
	// keepAlive is the longest silence on a stream. A proxy would close a silent one.
	keepAlive = 5 * time.Second
	// maxStreams is how many pages keep their connection. A browser has only six to a server.
	maxStreams = 3
)

// serveUpdates sends the live parts of a page as a server-sent event, at first
// and then whenever they differ. The event's data is a JSON string of HTML.
//
// A hidden page, or one too many, gets one look and no stream. Its browser comes
// back by itself, and names the event that it has.
func (s *Server) serveUpdates(w http.ResponseWriter, r *http.Request, render func() ([]byte, error)) {
	isHidden := r.URL.Query().Has("hidden")
	looksOnce := s.streams.Add(1) > maxStreams || isHidden
	defer s.streams.Add(-1)
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	watcher := runWatcher{server: s, run: r.PathValue("run")}
	sent := r.Header.Get("Last-Event-ID")
	var lastSent time.Time
	for {
		started := time.Now()
		var message []byte
		if watcher.mayHaveChanged() {
			html, err := render()
			if err != nil {
				// The browser shows that it has lost contact, and connects again.
				return
			}
			if id := fmt.Sprintf("%.8x", sha256.Sum256(html)); id != sent {
				message = event(id, html)
				sent = id
			}
		}
		pause := max(minPause, restFactor*time.Since(started))
		if isHidden {
			pause = max(pause, stoppedInterval)
		}
		if len(message) > 0 || time.Since(lastSent) >= keepAlive {
			fmt.Fprintf(w, "%sretry: %d\nevent: alive\ndata:\n\n", message, 2*pause.Milliseconds())
			if http.NewResponseController(w).Flush() != nil || looksOnce {
				return
			}
			lastSent = time.Now()
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(pause):
		}
	}
}

func event(id string, html []byte) []byte {
	message := bytes.NewBufferString("id: " + id + "\ndata: ")
	encoder := json.NewEncoder(message)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(string(html)) // any string can be encoded
	message.WriteString("\n")
	return message.Bytes()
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
