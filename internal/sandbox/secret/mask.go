// Package secret finds the secrets in an environment and in copied files, and
// masks them in text.
package secret

import (
	"encoding/binary"
	"io"
	"slices"
	"strings"
)

// mask is shorter than any secret, so masking never makes text longer.
const mask = "***"

// keyLen is how many leading bytes of a secret the index looks at.
const keyLen = 4

// A Masker replaces known secrets with "***". It is safe for concurrent use.
// A nil Masker masks nothing.
type Masker struct {
	values   []string // sorted; none holds a line end
	byKey    map[uint32][]string
	mayStart [1 << 16]bool // indexed by a key's hash; false saves a lookup in byKey
	longest  int
	origins  map[string]string // says of each value where it comes from
}

func index(values []string) *Masker {
	slices.Sort(values)
	m := &Masker{values: slices.Compact(values), byKey: map[uint32][]string{}}
	for _, value := range m.values {
		key := binary.LittleEndian.Uint32([]byte(value))
		m.byKey[key] = append(m.byKey[key], value)
		m.mayStart[hash(key)] = true
		m.longest = max(m.longest, len(value))
	}
	return m
}

func hash(key uint32) uint16 { return uint16(key * 2654435761 >> 16) }

// Longest returns the length in bytes of the longest secret. Text that was cut
// before it was masked can show part of a secret only that near the cut.
func (m *Masker) Longest() int {
	if m == nil {
		return 0
	}
	return m.longest
}

// Mask returns s with each secret, or run of overlapping secrets, as "***".
func (m *Masker) Mask(s string) string {
	if m.Longest() == 0 {
		return s
	}
	out, _, _ := m.apply(make([]byte, 0, len(s)), []byte(s), 0, true)
	return string(out)
}

// Writer returns a writer that passes to w what Mask would make of the whole
// stream. It holds back only an ending that may be the start of a secret, and
// so never a complete line. Close flushes that and leaves w open. The writer
// is not safe for concurrent use.
func (m *Masker) Writer(w io.Writer) io.WriteCloser { return &writer{m: m, w: w} }

// apply appends the masked form of src to dst. The first hidden bytes of src
// belong to a secret whose mask is already out. Unless src is the last input,
// apply stops where a secret may be beginning, and hands back the rest and how
// much of that is hidden.
func (m *Masker) apply(dst, src []byte, hidden int, last bool) (out, rest []byte, restHidden int) {
	stop := len(src)
	if !last {
		stop = m.partialStart(src)
	}
	done := hidden
	for i := m.candidate(src, 0); i < stop; i = m.candidate(src, i+1) {
		for _, value := range m.byKey[binary.LittleEndian.Uint32(src[i:])] {
			end := i + len(value)
			if end <= done || end > len(src) || string(src[i:end]) != value {
				continue
			}
			if i >= done {
				dst = append(append(dst, src[done:i]...), mask...)
			}
			done = end
		}
	}
	if done < stop {
		dst = append(dst, src[done:stop]...)
	}
	return dst, src[stop:], max(0, done-stop)
}

// candidate returns the first position from i on where a secret may start, or len(src).
func (m *Masker) candidate(src []byte, i int) int {
	for ; i+keyLen <= len(src); i++ {
		if m.mayStart[hash(binary.LittleEndian.Uint32(src[i:]))] {
			return i
		}
	}
	return len(src)
}

// partialStart returns the position from which the rest of src could be the beginning
// of a secret. It returns len(src) if there is none.
func (m *Masker) partialStart(src []byte) int {
	for i := max(0, len(src)-m.longest); i < len(src); i++ {
		if i+keyLen <= len(src) && !m.mayStart[hash(binary.LittleEndian.Uint32(src[i:]))] {
			continue
		}
		ending := string(src[i:])
		at, _ := slices.BinarySearch(m.values, ending)
		if at < len(m.values) && strings.HasPrefix(m.values[at], ending) {
			return i
		}
	}
	return len(src)
}

type writer struct {
	m         *Masker
	w         io.Writer
	held, out []byte
	hidden    int
}

func (w *writer) Write(p []byte) (int, error) {
	if w.m.Longest() == 0 {
		return w.w.Write(p)
	}
	written := 0
	for chunk := range slices.Chunk(p, 64<<10) {
		if err := w.pass(chunk, false); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

func (w *writer) Close() error {
	if len(w.held) == 0 {
		return nil
	}
	return w.pass(nil, true)
}

func (w *writer) pass(p []byte, last bool) error {
	if len(w.held) > 0 {
		w.held = append(w.held, p...)
		p = w.held
	}
	w.out, p, w.hidden = w.m.apply(w.out[:0], p, w.hidden, last)
	w.held = append(w.held[:0], p...)
	if len(w.out) == 0 {
		return nil
	}
	_, err := w.w.Write(w.out)
	return err
}

// Unsplit returns a writer that passes its input on unchanged, but never splits a possible
// secret over two writes. When stdout and stderr share a log, one could otherwise write into
// the middle of the other's secret, and the mask would miss it. Close flushes, and leaves w open.
func (m *Masker) Unsplit(w io.Writer) io.WriteCloser { return &unsplit{m: m, w: w} }

type unsplit struct {
	m    *Masker
	w    io.Writer
	held []byte
}

func (u *unsplit) Write(p []byte) (int, error) {
	if u.m.Longest() == 0 {
		return u.w.Write(p)
	}
	u.held = append(u.held, p...)
	return len(p), u.pass(u.m.partialStart(u.held))
}

func (u *unsplit) Close() error { return u.pass(len(u.held)) }

func (u *unsplit) pass(n int) (err error) {
	if n > 0 {
		_, err = u.w.Write(u.held[:n])
		u.held = append(u.held[:0], u.held[n:]...)
	}
	return err
}
