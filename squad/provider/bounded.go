package provider

import (
	"os"
	"strings"
	"syscall"
	"unicode/utf8"
)

const (
	maxOutput = 64 << 10
	maxReason = 2 << 10
)

// tail keeps the last limit bytes that it is given.
type tail struct {
	limit int
	buf   []byte
}

func (t *tail) add(s string) {
	t.buf = append(t.buf, s[max(0, len(s)-t.limit):]...)
	// Trim only at twice the limit, so that bytes are seldom moved.
	if len(t.buf) > 2*t.limit {
		t.buf = append(t.buf[:0], t.buf[len(t.buf)-t.limit:]...)
	}
}

func (t *tail) set(s string) {
	t.buf = t.buf[:0]
	t.add(s)
}

func (t *tail) String() string {
	return strings.ToValidUTF8(string(t.buf[max(0, len(t.buf)-t.limit):]), "")
}

// shortLine returns the start of s as one line of about limit bytes at most.
func shortLine(s string, limit int) string {
	more := ""
	if len(s) > limit {
		s = s[:limit]
		more = "…"
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(s, "")), " ") + more
}

// textWriter passes on what is written to it, and never splits a character.
type textWriter struct {
	to func(string)
	// partial is the start of a character whose other bytes have not arrived.
	partial string
}

func (w *textWriter) Write(p []byte) (int, error) {
	s := w.partial + string(p)
	end := len(s)
	// Find the last character, and hold it back if it is incomplete.
	for i := end - 1; i >= max(0, len(s)-utf8.UTFMax); i-- {
		if utf8.RuneStart(s[i]) {
			if !utf8.FullRuneInString(s[i:]) {
				end = i
			}
			break
		}
	}
	w.partial = s[end:]
	if end > 0 {
		w.to(s[:end])
	}
	return len(p), nil
}

func (w *textWriter) flush() {
	if w.partial != "" {
		w.to(w.partial)
		w.partial = ""
	}
}

func (r Request) emit(e Event) {
	if r.Emit != nil {
		r.Emit(e)
	}
}

// readFileEnd returns at most the last megabyte of a file that an agent wrote, or
// nothing if that is not a regular file.
func readFileEnd(path string) []byte {
	// O_NONBLOCK keeps the open from waiting on a named pipe.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data := make([]byte, min(info.Size(), 1<<20))
	n, _ := f.ReadAt(data, info.Size()-int64(len(data))) // A short read is still of use.
	return data[:n]
}
