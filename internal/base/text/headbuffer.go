package text

import "sync"

// HeadBuffer is a writer that keeps the first Size bytes that it is given. It is
// safe for concurrent use.
type HeadBuffer struct {
	Size int

	mu   sync.Mutex
	kept []byte
}

// Write never fails.
func (b *HeadBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.kept = append(b.kept, data[:min(len(data), b.Size-len(b.kept))]...)
	return len(data), nil
}

func (b *HeadBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.kept)
}
