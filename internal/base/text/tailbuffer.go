package text

import "sync"

// A TailBuffer is a writer that keeps only the end of what it is given. It is
// safe for concurrent use.
type TailBuffer struct {
	mu   sync.Mutex
	size int
	// ring grows to size. After that, new bytes overwrite the oldest.
	ring   []byte
	oldest int
	// truncated is set once a byte has been dropped.
	truncated bool
}

// NewTailBuffer returns a buffer that keeps the last n bytes.
func NewTailBuffer(n int) *TailBuffer { return &TailBuffer{size: max(n, 0)} }

// Write never fails.
func (b *TailBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := len(p)
	b.truncated = b.truncated || len(b.ring)+n > b.size
	p = p[max(0, n-b.size):]
	free := min(b.size-len(b.ring), len(p))
	b.ring = append(b.ring, p[:free]...)
	p = p[free:]
	for len(p) > 0 {
		copied := copy(b.ring[b.oldest:], p)
		p = p[copied:]
		b.oldest = (b.oldest + copied) % b.size
	}
	return n, nil
}

// String returns the bytes kept, less the rest of a character that was cut in
// two. It adds no "…".
func (b *TailBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := string(b.ring[b.oldest:]) + string(b.ring[:b.oldest])
	if b.truncated {
		return fromRuneStart(s)
	}
	return s
}
