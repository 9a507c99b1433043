package glob

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ pattern, matches, misses string }{
		{"api", "api api/ api/a/b.go", "api2 x/api API"},
		{"./api/", "api/ api/a", "api"},
		{"api/**", "api/a api/.b/c", "api2/a"},
		{"*.go", "a.go .go", "x/a.go a.got"},
		{"**/*.go", "a.go x/y/a.go", "a.md"},
		{"pkg/*/", "pkg/a/ pkg/a/b", "pkg/a pkg/"},
		{"{a,b/c}/[x-z]?", "a/x1 b/c/zé", "b/x1 a/w1"},
		{`\[id\].ts`, "[id].ts", "i.ts"},
		{".", "a a/b", ""},
		{"", "", "a"},
	} {
		for want, paths := range map[bool]string{true: c.matches, false: c.misses} {
			for path := range strings.FieldsSeq(paths) {
				if Match([]string{"other", c.pattern}, path) != want {
					t.Errorf("%q on %q: want %v", c.pattern, path, want)
				}
			}
		}
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	for pattern, want := range map[string]string{
		"": "empty", "!a": "cannot exclude", "a[": "malformed", "{a": "malformed", "/a": "absolute", "{a,/b}": "absolute",
		"a/../b": `".."`, strings.Repeat("{a,b}", 40): "alternatives", strings.Repeat("a", maxLength+1): "longer than",
	} {
		if err := Check(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", pattern, err, want)
		}
	}
}

func word(r *rand.Rand, parts ...string) string {
	var b strings.Builder
	for range 1 + r.IntN(4) {
		b.WriteString(parts[r.IntN(len(parts))])
	}
	return b.String()
}

func TestEscapeMatchesOnlyItsPath(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 0))
	parts := []string{"a", "é", "*", "**", "?", "[", "]", "{", "}", ",", "!", `\`, " ", "\n", "-", "x/x", "\xff"}
	for range 20_000 {
		path, other := word(r, parts...), word(r, parts...)
		patterns := []string{Escape(path)}
		if err := Check(patterns[0]); err != nil || !Match(patterns, path) || !Match(patterns, path+"/below") {
			t.Fatalf("%q does not match itself: %v", path, err)
		}
		if Match(patterns, other) && !strings.HasPrefix(other+"/", path+"/") {
			t.Fatalf("%q matches %q", path, other)
		}
	}
}

func TestOverlap(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"api", "api/a.go", true},
		{"api/**", "**/*.go", true},
		{"a*", "*b", true},
		{"{a,b}/x", "b", true},
		{"[a-c]", "b", true},
		{"[a-c]", "d", false},
		{"api", "api2", false},
		{"a/*.go", "a/*.md", false},
		{"**/*.go", "**/*.md", false},
	} {
		if Overlap(c.a, c.b) != c.want || Overlap(c.b, c.a) != c.want {
			t.Errorf("%q and %q: want %v", c.a, c.b, c.want)
		}
	}
}

func TestPatternsThatShareAPathOverlap(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(2, 0))
	parts := []string{"a", "b", "a*", "?", "[ab]", "{a,bb}", "a/a", "b/**/b"}
	shared := 0
	for range 30_000 {
		a, b, path := word(r, parts...), word(r, parts...), word(r, "a", "b", "a/a", "b/b")
		if Match([]string{a}, path) && Match([]string{b}, path) {
			if shared++; !Overlap(a, b) {
				t.Fatalf("%q and %q both match %q", a, b, path)
			}
		}
	}
	if shared < 100 {
		t.Errorf("only %d pairs shared a path", shared)
	}
}
