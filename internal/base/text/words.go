package text

import (
	"strconv"
	"strings"
)

const plainInShell = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+:,./-="

// Quote returns s as one word for a POSIX shell, in quotes only if it needs them.
func Quote(s string) string {
	// At the start of a command, a bare NAME=value would be an assignment.
	assigns := strings.Contains(s, "=") && s[0] != '-'
	if s != "" && !assigns && strings.Trim(s, plainInShell) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Count returns n with a regular English noun: "1 step", "2 branches", "0 retries".
func Count(n int, noun string) string {
	endsIn := func(ends ...string) bool {
		for _, end := range ends {
			if strings.HasSuffix(noun, end) {
				return true
			}
		}
		return false
	}
	switch {
	case n == 1:
	case endsIn("s", "x", "z", "ch", "sh"):
		noun += "es"
	case endsIn("y") && !endsIn("ay", "ey", "oy", "uy"):
		noun = noun[:len(noun)-1] + "ies"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// ShortCommit abbreviates a commit id for a person to read.
func ShortCommit(commit string) string { return commit[:min(len(commit), 8)] }
