package provider

import "bytes"

const (
	// keptString is how many bytes are always kept from the end of a string in an event.
	keptString = 2 * maxOutput
	// maxLine limits a line once its strings have been shortened.
	maxLine = 4 << 20
)

// lineWriter splits an agent's stdout into JSON events and other text, in bounded
// memory. A long string loses its start as it arrives, so that an event with a
// huge text in it still parses.
type lineWriter struct {
	event func([]byte)
	text  func(string)

	line []byte
	// tooLong is set once the line is longer than maxLine.
	tooLong bool
	// inString is set inside a JSON string, and escaped right after a backslash in one.
	inString bool
	escaped  bool
	// start is the offset in line of the current string's text.
	start int
	// cut is the offset up to which that text is dropped when it next grows by keptString.
	// It never falls right after a backslash.
	cut int
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		body, ended := bytes.CutSuffix(piece, []byte("\n"))
		for i := 0; i < len(body) && !w.tooLong; i++ {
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
	w.tooLong = end > maxLine
	switch {
	case w.escaped:
		w.escaped = false
	case b == '"':
		w.inString = !w.inString
		w.start = end
		w.cut = end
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
	case w.tooLong:
		w.text("ralph: skipped a line of output that is too long to read\n")
	case len(line) == 0:
	case line[0] == '{':
		w.event(line)
	default:
		w.text(string(bytes.ToValidUTF8(line, nil)) + "\n")
	}
	*w = lineWriter{event: w.event, text: w.text, line: w.line[:0]}
}
