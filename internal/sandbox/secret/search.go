package secret

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
)

// Found is a secret in a text.
type Found struct {
	Value string
	// Origin says where the value comes from, as in "the value of $TOKEN".
	Origin string
	// Line is the first line that has it, from 1.
	Line int
}

// Search returns the secrets in a stream, each once, in bounded memory. It skips
// NUL bytes, and so reads UTF-16 too.
func (m *Masker) Search(from io.Reader) ([]Found, error) {
	if m.Longest() == 0 {
		return nil, nil
	}
	var found []Found
	var window []byte
	chunk := make([]byte, 32<<10)
	// The window starts on this line, and has been searched up to start.
	line := 1
	start := 0
	for {
		n, err := io.ReadFull(from, chunk)
		ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !ended {
			return nil, err
		}
		window = append(window, bytes.ReplaceAll(chunk[:n], []byte{0}, nil)...)
		stop := len(window)
		if !ended {
			stop -= m.longest // a secret that starts later may go on in the next chunk
		}
		for i := m.candidate(window, start); i < stop; i = m.candidate(window, i+1) {
			for _, value := range m.byKey[binary.LittleEndian.Uint32(window[i:])] {
				isKnown := func(f Found) bool { return f.Value == value }
				if standsAt(window, i, value) && !slices.ContainsFunc(found, isKnown) {
					found = append(found, Found{value, m.origins[value], line + countLines(window[:i])})
				}
			}
		}
		if ended {
			return found, nil
		}
		if stop > 1 {
			// One byte stays, since standsAt looks at what comes before.
			line += countLines(window[:stop-1])
			window = append(window[:0], window[stop-1:]...)
			start = 1
		}
	}
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// standsAt reports whether text has a value at a position. A value that is one short
// word does not count inside a longer word, where it stands by chance.
func standsAt(text []byte, at int, value string) bool {
	const longestWord = 12
	end := at + len(value)
	if end > len(text) || string(text[at:end]) != value {
		return false
	}
	if len(value) > longestWord || strings.TrimFunc(value, isLetter) != "" {
		return true
	}
	joinsBefore := at > 0 && isLetter(rune(text[at-1]))
	joinsAfter := end < len(text) && isLetter(rune(text[end]))
	return !joinsBefore && !joinsAfter
}

func isLetter(c rune) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
