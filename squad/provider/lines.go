package provider

import "bytes"

const (
	// keptString is the least that is kept of the end of a string in an event.
	keptString = 2 * maxOutput
	// maxLine limits a line once its strings have been shortened.
	maxLine = 4 << 20
)

// lineWriter splits an agent's stdout into JSON events and other text, in flat
// memory. A long string loses its start as it arrives, so that an event with a
// huge text in it still parses.
type lineWriter struct {
	event func([]byte)
	text  func(string)

	line              []byte
	dropped           bool
	inString, escaped bool
	// start is where the open string's text begins in line. cut, if past start,
	// is a later place where it could begin without breaking an escape.
	start, cut int
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		body, ended := bytes.CutSuffix(piece, []byte("\n"))
		for i := 0; i < len(body) && !w.dropped; i++ {
			w.add(body[i])
		}
		if ended {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) add(b byte) {
	w.line = append(w.line, b)
	end := len(w.line)
	w.dropped = end > maxLine
	switch {
	case w.escaped:
		w.escaped = false
	case b == '"':
		w.inString = !w.inString
		w.start, w.cut = end, end
		return
	case !w.inString:
		return
	case b == '\\':
		w.escaped = true
		return
	}
	if end-w.cut >= keptString {
		w.line = append(w.line[:w.start], w.line[w.cut:]...)
		w.cut = len(w.line)
	}
}

func (w *lineWriter) flush() {
	line := bytes.TrimSpace(w.line)
	switch {
	case w.dropped:
		w.text("ralph: skipped a line of output that is too long to read\n")
	case len(line) == 0:
	case line[0] == '{':
		w.event(line)
	default:
		w.text(string(bytes.ToValidUTF8(line, nil)) + "\n")
	}
	*w = lineWriter{event: w.event, text: w.text, line: w.line[:0]}
}
