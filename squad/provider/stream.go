package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

const (
	maxDenied = 20
	maxDetail = 200
	// An agent may wait out a short rate limit, or renew its login, by itself. It is stopped
	// after maxAPIErrors errors in a row, or if it means to wait longer than maxOwnWait.
	maxAPIErrors = 3
	maxOwnWait   = 30 * time.Second
)

// stream collects what an agent's events report during one invocation. It has no lock:
// the goroutine that copies stderr calls only addStderr, which touches only stderr.
type stream struct {
	req Request
	cfg Config
	// stop ends the agent's program.
	stop func()

	output  tail
	stderr  tail
	session string
	// usage covers this invocation, and total the whole conversation.
	usage   Usage
	total   Usage
	denied  []string
	failure *failure
	// apiErrors counts the rate limits and account errors since the model last replied.
	apiErrors int
	// begun is set once the conversation exists.
	begun bool
	// replied is set once the model has answered.
	replied bool
	// finished is set when the agent reports success.
	finished bool
	// stopped is set once stop has been called.
	stopped bool
	// midLine is set while the log's last line has no line end.
	midLine bool
}

func newStream(req Request, cfg Config, stop func()) *stream {
	return &stream{
		req:    req,
		cfg:    cfg,
		stop:   stop,
		total:  req.Resume.Used,
		output: tail{limit: maxOutput},
		stderr: tail{limit: maxReason},
	}
}

// decode parses an event. A field of an unexpected type stays zero. A line that is not JSON is logged.
func decode[E any](s *stream, line []byte) (event E) {
	var mismatch *json.UnmarshalTypeError
	err := json.Unmarshal(line, &event)
	if err != nil && !errors.As(err, &mismatch) {
		s.log(shortLine(string(line), maxReason))
	}
	return event
}

// addStderr records text from the agent's stderr.
func (s *stream) addStderr(text string) {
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

// noteReply notes that the model has replied.
func (s *stream) noteReply() {
	s.begun = true
	s.replied = true
	s.apiErrors = 0
}

// addMessage records a whole message from the agent. The last one is its output.
func (s *stream) addMessage(text string) {
	s.noteReply()
	if text != "" {
		s.output.set(text)
		s.log(text)
	}
}

// toolInput holds the arguments that best describe a tool call, under the names that each agent uses.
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

func (s *stream) addToolCall(name, detail string) {
	s.noteReply()
	name = shortLine(name, maxDetail)
	if name != "" {
		s.log(strings.TrimSpace("> " + name + " " + shortLine(detail, maxDetail)))
		s.req.emit(Event{Tool: name})
	}
}

func (s *stream) addDenial(tool, detail string) {
	what := withReason(shortLine(tool, maxDetail), shortLine(detail, maxDetail))
	if len(s.denied) < maxDenied && !slices.Contains(s.denied, what) {
		s.denied = append(s.denied, what)
		s.log("denied: " + what)
	}
}

// setUsage sets what this invocation has used so far.
func (s *stream) setUsage(u Usage) {
	s.usage = s.cfg.price(u.clamped().withoutZeroCost())
	if s.usage.hasTokens() || s.usage.dollars() > 0 {
		s.req.emit(Event{Usage: new(s.usage)})
	}
}

// setTotalUsage sets the conversation's running total.
func (s *stream) setTotalUsage(total Usage) {
	total = total.clamped()
	if total.hasTokens() {
		s.total = total
		s.setUsage(total.since(s.req.Resume.Used))
	}
}

// finish records that the agent reports success.
func (s *stream) finish() {
	if !s.stopped {
		s.finished = true
		s.failure = nil
	}
}

// fail records an error that ends the agent's work. An error after we have
// stopped the program is caused by the stop, and is ignored.
func (s *stream) fail(f failure) {
	if !s.stopped {
		s.finished = false
		s.failure = &f
		s.log("error: " + shortLine(f.message, maxReason))
	}
}

// retrying records an error that the agent will retry, and stops the agent if that is hopeless.
func (s *stream) retrying(f failure) {
	if f.cause != causeOther {
		s.apiErrors++
	}
	if s.apiErrors >= maxAPIErrors || time.Until(f.retryAt) > maxOwnWait {
		s.fail(f)
		s.stopped = true
		s.stop()
		return
	}
	s.log("retrying: " + shortLine(f.message, maxReason))
}
