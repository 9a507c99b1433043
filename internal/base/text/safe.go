// Package text handles text that others wrote: it reads files as people save
// them, and makes what users and agents say fit for a terminal, a prompt or a
// command line.
package text

import (
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns s without anything that a terminal could act on. Escape
// sequences, control characters other than "\n" and "\t", and marks that
// reorder text are dropped. Invalid UTF-8 becomes U+FFFD. A carriage return
// ends its line instead of overwriting it.
func Safe(s string) string {
	var f filter
	out, _ := f.apply(make([]byte, 0, len(s)), []byte(s), true)
	return string(out)
}

// SafeWriter returns a writer that passes to w what [Safe] would make of the
// whole stream. Close flushes an unfinished character and leaves w open.
func SafeWriter(w io.Writer) io.WriteCloser { return &safeWriter{w: w} }

// Line returns [Safe] of s on one line, with each run of white space as one
// space, in at most limit runes. A cut is marked with "…".
func Line(s string, limit int) string {
	if limit <= 0 {
		return ""
	}
	s = strings.Join(strings.Fields(Safe(s)), " ")
	runes := 0
	lastRune := 0 // the offset of the rune that "…" would replace
	for i := range s {
		if runes == limit {
			return s[:lastRune] + ellipsis
		}
		runes++
		lastRune = i
	}
	return s
}

type safeWriter struct {
	w      io.Writer
	filter filter
	// partial holds the bytes of an unfinished character.
	partial []byte
	// out is reused from one write to the next.
	out []byte
}

func (s *safeWriter) Write(p []byte) (int, error) {
	if err := s.write(p, false); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *safeWriter) Close() error { return s.write(nil, true) }

func (s *safeWriter) write(p []byte, last bool) error {
	if len(s.partial) > 0 {
		p = append(s.partial, p...)
	}
	s.out, p = s.filter.apply(s.out[:0], p, last)
	s.partial = append(s.partial[:0], p...)
	if len(s.out) == 0 {
		return nil
	}
	_, err := s.w.Write(s.out)
	return err
}

// A mode says which part of an ECMA-48 sequence the filter is in.
type mode uint8

const (
	inText         mode = iota
	inEscape            // after ESC
	inIntermediate      // after ESC and a byte such as "("
	inControl           // after ESC [
	inString            // after ESC ] or a similar opener, up to BEL or ESC \
)

const esc = 0x1b

type filter struct {
	mode        mode
	midLine     bool // the current line has text
	afterReturn bool // a carriage return has already ended the line
}

// apply appends the safe form of src to dst. Unless src is the last input, it
// hands back the bytes of an unfinished character.
func (f *filter) apply(dst, src []byte, last bool) (out, rest []byte) {
	for len(src) > 0 && (last || utf8.FullRune(src)) {
		r, size := utf8.DecodeRune(src)
		src = src[size:]
		switch {
		case f.consume(r):
			// It is part of an escape sequence, and is dropped.
		case r == '\r':
			if f.midLine {
				dst = append(dst, '\n')
				f.midLine = false
				f.afterReturn = true
			}
		case r == '\n', r == '\u2028', r == '\u2029':
			if !f.afterReturn {
				dst = append(dst, '\n')
			}
			f.midLine = false
			f.afterReturn = false
		case r != '\t' && unicode.IsControl(r), r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r):
			// It is dropped.
		default:
			dst = utf8.AppendRune(dst, r)
			f.midLine = true
			f.afterReturn = false
		}
	}
	return dst, src
}

// consume moves the filter on by r, and reports whether r is part of an escape sequence.
// A line end closes any sequence, so that an unfinished one cannot hide what follows.
func (f *filter) consume(r rune) bool {
	previous := f.mode
	f.mode = inText
	switch {
	case r == esc:
		f.mode = inEscape
	case previous == inText, r == '\n':
		return false
	case previous == inString:
		if r != '\a' && r != '\u009c' {
			f.mode = inString
		}
	case r < ' ' || r > '~':
		return false
	case previous == inControl:
		if r < '@' {
			f.mode = inControl
		}
	case r < '0':
		f.mode = inIntermediate
	case previous == inEscape && r == '[':
		f.mode = inControl
	case previous == inEscape && strings.ContainsRune("]PX^_", r):
		f.mode = inString
	}
	return true
}
