package glob

import (
	"strings"
	"unicode/utf8"
)

// Overlap reports whether some path may match both patterns. It is meant for
// warnings: two character classes are taken to meet, and "**" is taken not to
// reach below a name with an extension, so "**/*.go" and "**/*.md" are apart.
func Overlap(a, b string) bool {
	as, okA := expand(a)
	bs, okB := expand(b)
	if !okA || !okB || len(as)*len(bs) > maxAlternatives {
		return true
	}
	for _, a := range as {
		for _, b := range bs {
			if pathsMeet(segments(a), segments(b)) {
				return true
			}
		}
	}
	return false
}

// reach walks two patterns side by side and reports whether visit accepts a
// pair of positions that can be reached from their starts.
func reach(n, m int, visit func(i, j int, next func(i, j int)) bool) bool {
	seen := make([]bool, (n+2)*(m+2))
	next := func(i, j int) { seen[i*(m+2)+j] = true }
	next(0, 0)
	for i := range n + 1 {
		for j := range m + 1 {
			if seen[i*(m+2)+j] && visit(i, j, next) {
				return true
			}
		}
	}
	return false
}

func pathsMeet(a, b []string) bool {
	isFile := func(p []string, i int) bool { return i == len(p)-1 && strings.LastIndex(p[i], ".") > 0 }
	return reach(len(a), len(b), func(i, j int, next func(i, j int)) bool {
		if i == len(a) || j == len(b) {
			return true
		}
		deepA, deepB := a[i] == "**", b[j] == "**"
		if deepA || deepB && !isFile(a, i) {
			next(i+1, j)
		}
		if deepB || deepA && !isFile(b, j) {
			next(i, j+1)
		}
		if !deepA && !deepB && namesMeet(tokens(a[i]), tokens(b[j])) {
			next(i+1, j+1)
		}
		return false
	})
}

func namesMeet(a, b []string) bool {
	return reach(len(a), len(b), func(i, j int, next func(i, j int)) bool {
		if i < len(a) && a[i] == "*" || j < len(b) && b[j] == "*" {
			next(i+1, j)
			next(i, j+1)
		} else if i < len(a) && j < len(b) && charsMeet(a[i], b[j]) {
			next(i+1, j+1)
		}
		return i == len(a) && j == len(b)
	})
}

func charsMeet(a, b string) bool {
	if a[0] == '\\' {
		return matches(b, a[1:])
	}
	return b[0] != '\\' || matches(a, b[1:])
}

// tokens splits a name into "*", "?", classes and escaped characters.
func tokens(name string) []string {
	var out []string
	for name != "" {
		n := 1
		switch name[0] {
		case '[':
			for ; n < len(name) && name[n] != ']'; n++ {
				if name[n] == '\\' {
					n++
				}
			}
			n = min(n+1, len(name))
			fallthrough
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
