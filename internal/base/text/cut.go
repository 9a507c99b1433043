package text

import (
	"strings"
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

// fromRuneStart drops the rest of a character that was cut in two.
func fromRuneStart(s string) string {
	for range utf8.UTFMax - 1 {
		if s != "" && !utf8.RuneStart(s[0]) {
			s = s[1:]
		}
	}
	return s
}
