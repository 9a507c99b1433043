// Package glob matches paths in a repository against patterns. Paths use
// slashes and start at the repository's root, and so do patterns. A pattern
// that matches a folder covers everything below it.
package glob

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxLength = 4096
	// maxAlternatives limits the patterns that braces expand to, since matching tries each.
	maxAlternatives = 1024
)

// Check says what is wrong with a pattern, if anything is.
func Check(pattern string) error {
	switch {
	case pattern == "":
		return errors.New("the pattern is empty; write one such as api/**")
	case len(pattern) > maxLength:
		return fmt.Errorf("the pattern is longer than %d bytes; split it", maxLength)
	case pattern[0] == '!':
		return fmt.Errorf(`the pattern %q starts with "!", but patterns cannot exclude; `+
			`list what is meant, or write \! for the character`, pattern)
	case !doublestar.ValidatePattern(pattern):
		return fmt.Errorf(`the pattern %q is malformed; close each [ and {, or put \ before it`, pattern)
	}
	all, ok := expand(pattern)
	if !ok {
		return fmt.Errorf("the pattern %q has more than %d alternatives; use * or split it", pattern, maxAlternatives)
	}
	for _, p := range all {
		if strings.HasPrefix(p, "/") {
			return fmt.Errorf("the pattern %q is absolute; "+
				"write it from the repository's root, without the leading slash", pattern)
		}
		if slices.Contains(strings.Split(p, "/"), "..") {
			return fmt.Errorf(`the pattern %q holds ".."; write it from the repository's root`, pattern)
		}
	}
	return nil
}

// Match reports whether a pattern matches path or a folder above it. A
// pattern that ends in a slash matches only folders, and a path that ends in
// one is a folder.
func Match(patterns []string, path string) bool {
	if len(patterns) == 0 {
		return false // which saves cleaning the path
	}
	path, isFolder := clean(path)
	for _, raw := range patterns {
		pattern, foldersOnly := clean(raw)
		isRoot := pattern == "" && raw != ""
		if isRoot {
			return true
		}
		if (isFolder || !foldersOnly) && matches(pattern, path) {
			return true
		}
		for i := range len(path) {
			if path[i] == '/' && matches(pattern, path[:i]) {
				return true
			}
		}
	}
	return false
}

func matches(pattern, path string) bool {
	ok, err := doublestar.Match(pattern, path)
	return ok && err == nil
}

// Escape returns the pattern that matches path and what is below it.
func Escape(path string) string {
	var b strings.Builder
	for i := range len(path) {
		if strings.IndexByte(`\*?[]{}`, path[i]) >= 0 || i == 0 && path[i] == '!' {
			b.WriteByte('\\')
		}
		b.WriteByte(path[i])
	}
	return b.String()
}

// clean drops "." and empty elements. The root is "".
func clean(p string) (cleaned string, folder bool) {
	return strings.Join(segments(p), "/"), strings.HasSuffix(p, "/")
}

func segments(p string) []string {
	return slices.DeleteFunc(strings.Split(p, "/"), func(s string) bool { return s == "" || s == "." })
}

// expand returns a pattern for each alternative in braces. It reports false if there are too many.
func expand(pattern string) ([]string, bool) {
	var done []string
	todo := []string{pattern}
	for len(todo) > 0 {
		p := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		delimiters := firstBraces(p)
		if delimiters == nil {
			done = append(done, p)
			continue
		}
		last := len(delimiters) - 1
		before := p[:delimiters[0]]
		after := p[delimiters[last]+1:]
		for i := range last {
			alternative := p[delimiters[i]+1 : delimiters[i+1]]
			todo = append(todo, before+alternative+after)
		}
		if len(done)+len(todo) > maxAlternatives {
			return nil, false
		}
	}
	return done, true
}

// firstBraces returns the offsets of the first "{", its commas and its "}".
func firstBraces(p string) []int {
	var offsets []int
	depth := 0
	inClass := false
	for i := 0; i < len(p); i++ {
		c := p[i]
		switch {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{':
			depth++
			if depth == 1 {
				offsets = append(offsets, i)
			}
		case c == ',' && depth == 1:
			offsets = append(offsets, i)
		case c == '}' && depth > 0:
			depth--
			if depth == 0 {
				return append(offsets, i)
			}
		}
	}
	return nil
}
