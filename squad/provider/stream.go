package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	maxDenied = 20
	maxDetail = 200
	// An agent may ride out a short rate limit by itself: this many refusals in
	// a row, or a wait longer than this, end it.
	maxRefusals = 3
	maxOwnWait  = 30 * time.Second
)

// stream is what an agent's events have said so far. The goroutine that copies
// stderr calls diagnostic alone, which touches nothing but stderr.
type stream struct {
	req  Request
	cfg  Config
	stop func()

	output, stderr tail
	session        string
	// usage is this invocation's, and total the conversation's.
	usage, total Usage
	denied       []string
	failure      *Error
	// refusals counts the model's errors since it last replied.
	refusals int
	// begun: the conversation exists. replied: the model has answered once.
	// finished: the protocol reports success. stopped: we ended the program.
	begun, replied, finished, stopped bool
	// midLine is set while the log's last line is open.
	midLine bool
}

func newStream(req Request, cfg Config, stop func()) *stream {
	return &stream{
		req: req, cfg: cfg, stop: stop, total: req.Resume.Used,
		output: tail{limit: maxOutput}, stderr: tail{limit: maxReason},
	}
}

// decode reads an event as far as its fields have the expected types.
func decode[E any](s *stream, line []byte) (event E) {
	var mismatch *json.UnmarshalTypeError
	if err := json.Unmarshal(line, &event); err != nil && !errors.As(err, &mismatch) {
		s.log(brief(string(line), maxReason))
	}
	return event
}

func (s *stream) diagnostic(text string) {
	s.stderr.add(text)
	s.req.emit(Event{Text: text})
}

// write adds a piece of text to the log.
func (s *stream) write(text string) {
	if text != "" {
		s.midLine = !strings.HasSuffix(text, "\n")
		s.req.emit(Event{Text: text})
	}
}

func (s *stream) endLine() {
	if s.midLine {
		s.write("\n")
	}
}

// log adds text to the log on lines of its own.
func (s *stream) log(text string) {
	if text != "" {
		s.endLine()
		s.write(strings.TrimSuffix(text, "\n") + "\n")
	}
}

func (s *stream) begin(session string) {
	s.begun = true
	if sessionID.MatchString(session) {
		s.session = session
	}
}

// progress notes that the model has replied.
func (s *stream) progress() { s.begun, s.replied, s.refusals = true, true, 0 }

// say records a whole message from the agent. The last one is its output.
func (s *stream) say(text string) {
	s.progress()
	if text != "" {
		s.output.set(text)
		s.log(text)
	}
}

// toolInput has the arguments that say most about a call, in every spelling.
type toolInput struct {
	Command     string `json:"command"`
	FilePath    string `json:"file_path"`
	FileName    string `json:"filePath"`
	Pattern     string `json:"pattern"`
	Path        string `json:"path"`
	Description string `json:"description"`
}

func (t toolInput) String() string {
	return cmp.Or(t.Command, t.FilePath, t.FileName, t.Pattern, t.Path, t.Description)
}

func (s *stream) tool(name, detail string) {
	s.progress()
	if name = brief(name, maxDetail); name != "" {
		s.log(strings.TrimSpace("> " + name + " " + brief(detail, maxDetail)))
		s.req.emit(Event{Tool: name})
	}
}

func (s *stream) deny(tool, detail string) {
	what := withReason(brief(tool, maxDetail), brief(detail, maxDetail))
	if len(s.denied) < maxDenied && !slices.Contains(s.denied, what) {
		s.denied = append(s.denied, what)
		s.log("denied: " + what)
	}
}

// used sets what this invocation has used so far.
func (s *stream) used(u Usage) {
	// An agent reports a cost of zero for a model whose price it does not know.
	if u = u.sane(); u.hasTokens() && u.dollars() == 0 {
		u.CostUSD = nil
	}
	s.usage = s.cfg.price(u)
	if u.hasTokens() {
		s.req.emit(Event{Usage: new(s.usage)})
	}
}

// usedInAll sets the conversation's running total.
func (s *stream) usedInAll(total Usage) {
	if total = total.sane(); total.hasTokens() {
		s.total = total
		s.used(total.since(s.req.Resume.Used))
	}
}

func (s *stream) finish() {
	if !s.stopped {
		s.finished, s.failure = true, nil
	}
}

// fail records an error that ends the agent's work. What a program says after
// we have stopped it is only the echo of that.
func (s *stream) fail(e Error) {
	if !s.stopped {
		s.finished, s.failure = false, &e
		s.log("error: " + brief(e.Message, maxReason))
	}
}

// retrying records an error after which the agent means to try again, and ends
// the agent where that is futile. Credentials that worked a moment ago get one
// more try, since the agent may be renewing a token.
func (s *stream) retrying(e Error) {
	if e.Kind != Failed {
		s.refusals++
	}
	if e.Kind == Unusable && (!s.replied || s.refusals > 1) ||
		e.Kind == RateLimited && (s.refusals >= maxRefusals || time.Until(e.RetryAt) > maxOwnWait) {
		s.fail(e)
		s.stopped = true
		s.stop()
		return
	}
	s.log("retrying: " + brief(e.Message, maxReason))
}

const statusOverloaded = 529

// kindOf classifies the HTTP status of a model's refusal.
func kindOf(status int) Failure {
	switch status {
	case http.StatusUnauthorized:
		return Unusable
	case http.StatusTooManyRequests, http.StatusServiceUnavailable, statusOverloaded:
		return RateLimited
	}
	return Failed
}
