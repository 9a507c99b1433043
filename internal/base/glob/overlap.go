package glob

import (
	"strings"
	"unicode/utf8"
)

// Overlap reports whether some path may match both patterns. It is an estimate, meant for
// warnings. Any two character classes count as overlapping. A name with an extension counts as
// a file, so that "**/*.go" and "**/*.md" do not overlap.
func Overlap(a, b string) bool {
	as, okA := expand(a)
	bs, okB := expand(b)
	if !okA || !okB || len(as)*len(bs) > maxAlternatives {
		return true
	}
	for _, a := range as {
		for _, b := range bs {
			if pathsOverlap(segments(a), segments(b)) {
				return true
			}
		}
	}
	return false
}

// searchPairs walks two patterns, of n and m parts, side by side. A pair (i, j) means that
// the first i parts of one and the first j of the other can match the same text. visit is
// called once for each such pair. It calls next for the pairs that follow from it, and
// returns true to end the search with success.
func searchPairs(n, m int, visit func(i, j int, next func(i, j int)) bool) bool {
	reachable := make([]bool, (n+2)*(m+2))
	next := func(i, j int) { reachable[i*(m+2)+j] = true }
	next(0, 0)
	for i := range n + 1 {
		for j := range m + 1 {
			if reachable[i*(m+2)+j] && visit(i, j, next) {
				return true
			}
		}
	}
	return false
}

// pathsOverlap reports whether two patterns, split at their slashes, can match one path.
func pathsOverlap(a, b []string) bool {
	isFile := func(p []string, i int) bool { return i == len(p)-1 && strings.LastIndex(p[i], ".") > 0 }
	return searchPairs(len(a), len(b), func(i, j int, next func(i, j int)) bool {
		if i == len(a) || j == len(b) {
			// A pattern covers everything below what it matches.
			return true
		}
		// "**" matches no name, or takes one of the other pattern's folders.
		deepA := a[i] == "**"
		deepB := b[j] == "**"
		if deepA || deepB && !isFile(a, i) {
			next(i+1, j)
		}
		if deepB || deepA && !isFile(b, j) {
			next(i, j+1)
		}
		if !deepA && !deepB && namesOverlap(tokens(a[i]), tokens(b[j])) {
			next(i+1, j+1)
		}
		return false
	})
}

// namesOverlap reports whether two lists of tokens can match one name.
func namesOverlap(a, b []string) bool {
	return searchPairs(len(a), len(b), func(i, j int, next func(i, j int)) bool {
		if i < len(a) && a[i] == "*" || j < len(b) && b[j] == "*" {
			next(i+1, j)
			next(i, j+1)
		} else if i < len(a) && j < len(b) && charsOverlap(a[i], b[j]) {
			next(i+1, j+1)
		}
		return i == len(a) && j == len(b)
	})
}

// charsOverlap reports whether two tokens other than "*" can match one character.
func charsOverlap(a, b string) bool {
	if a[0] == '\\' {
		return matches(b, a[1:])
	}
	return b[0] != '\\' || matches(a, b[1:])
}

// tokens splits a name into "*", "?", classes, and literal characters. Each
// literal gets a backslash before it, whether or not it had one.
func tokens(name string) []string {
	var out []string
	for name != "" {
		n := 1
		switch name[0] {
		case '[':
			n = classLength(name)
			out = append(out, name[:n])
		case '*', '?':
			out = append(out, name[:n])
		default:
			name = strings.TrimPrefix(name, `\`)
			_, n = utf8.DecodeRuneInString(name)
			out = append(out, `\`+name[:n])
		}
		name = name[n:]
	}
	return out
}

// classLength returns the length of the character class with which s starts.
func classLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case ']':
			return i + 1
		}
	}
	return len(s)
}
