package text

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the option that word is most likely a typo for, or "" if
// none is near. Case, and the choice between "-" and "_", do not count.
func Nearest(word string, options []string) string {
	if word == "" || len(word) > 200 {
		return ""
	}
	word = fold(word)
	best := ""
	// About one typo is allowed for every three letters, but never a wholly different word.
	limit := min(max(1, (len(word)+2)/3), len(word)-1)
	for _, option := range options {
		if d := distance(word, fold(option)); d <= limit {
			best = option
			limit = d - 1
		}
	}
	return best
}

func fold(s string) string { return strings.ReplaceAll(strings.ToLower(s), "-", "_") }

// distance is the edit distance, with a swap of two neighbouring letters counted as one edit.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && len(a) == len(b) {
		for i := range len(a) - 1 {
			if a[i] == b[i+1] && a[i+1] == b[i] && a[:i] == b[:i] && a[i+2:] == b[i+2:] {
				return 1
			}
		}
	}
	return d
}
