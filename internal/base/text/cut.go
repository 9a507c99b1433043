package text

import (
	"strings"
	"sync"
	"unicode/utf8"
)

const ellipsis = "…"

// Head returns s if it fits in n bytes, and otherwise its start and "…", in at
// most n bytes. It cuts at a line end unless that would lose half the room.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	end := n - len(ellipsis)
	if end < 0 {
		return ""
	}
	if i := strings.LastIndexByte(s[:end], '\n'); i >= end/2 {
		return s[:i+1] + ellipsis
	}
	for range utf8.UTFMax - 1 {
		if end > 0 && !utf8.RuneStart(s[end]) {
			end--
		}
	}
	return s[:end] + ellipsis
}

// Tail returns s if it fits in n bytes, and otherwise "…" and its end, in at
// most n bytes. It cuts at a line end unless that would lose half the room.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	room := n - len(ellipsis)
	if room < 0 {
		return ""
	}
	s = s[len(s)-room:]
	if i := strings.IndexByte(s[:room/2], '\n'); i >= 0 {
		return ellipsis + s[i:]
	}
	return ellipsis + fromRuneStart(s)
}

func fromRuneStart(s string) string {
	for range utf8.UTFMax - 1 {
		if s != "" && !utf8.RuneStart(s[0]) {
			s = s[1:]
		}
	}
	return s
}

// A TailBuffer is a writer that keeps only the end of what it is given. It is
// safe for concurrent use.
type TailBuffer struct {
	mu     sync.Mutex
	size   int
	ring   []byte
	oldest int
	cut    bool
}

// NewTailBuffer returns a buffer that keeps the last n bytes.
func NewTailBuffer(n int) *TailBuffer { return &TailBuffer{size: max(n, 0)} }

// Write never fails.
func (b *TailBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := len(p)
	b.cut = b.cut || len(b.ring)+n > b.size
	p = p[max(0, n-b.size):]
	free := min(b.size-len(b.ring), len(p))
	b.ring = append(b.ring, p[:free]...)
	for p = p[free:]; len(p) > 0; {
		copied := copy(b.ring[b.oldest:], p)
		p, b.oldest = p[copied:], (b.oldest+copied)%b.size
	}
	return n, nil
}

// String returns the bytes kept, less the rest of a character that was cut in
// two. It adds no mark.
func (b *TailBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := string(b.ring[b.oldest:]) + string(b.ring[:b.oldest])
	if b.cut {
		return fromRuneStart(s)
	}
	return s
}
