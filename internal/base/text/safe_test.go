package text

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var unsafeTexts = map[string]string{
	"plain é\t世界\n":                            "plain é\t世界\n",
	"\x1b[1;31mred\x1b[0m\x1b[2J\x1b[?25l":     "red",
	"\x1b]0;title\aa\x1b]52;c;eA==\x1b\\b":     "ab",
	"\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\": "link",
	"\x1bPq#0\x1b\\a\x1b(Bb\x1bcc":             "abc",
	"\x1b]never closed\nshown":                 "\nshown",
	"a\x00\a\b\x7f\u009bb\u202ec":              "abc",
	"10%\r20%\r\n\r\ndone":                     "10%\n20%\n\ndone",
	"\x9b\xff\xe4\xb8":                         "\ufffd\ufffd\ufffd\ufffd",
}

func TestSafe(t *testing.T) {
	for raw, want := range unsafeTexts {
		if got := Safe(raw); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func FuzzSafe(f *testing.F) {
	for raw := range unsafeTexts {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		safe := Safe(raw)
		steers := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if !utf8.ValidString(safe) || strings.ContainsFunc(safe, steers) || Safe(safe) != safe {
			t.Errorf("%q became %q", raw, safe)
		}
		var streamed strings.Builder
		w := SafeWriter(&streamed)
		for i := range len(raw) {
			_, _ = w.Write([]byte{raw[i]})
		}
		if err := w.Close(); err != nil || streamed.String() != safe {
			t.Errorf("%q, a byte at a time, became %q, not %q", raw, &streamed, safe)
		}
	})
}

func TestLine(t *testing.T) {
	for limit, want := range map[int]string{0: "", 1: "…", 4: "é b…", 5: "é b c", 99: "é b c"} {
		if got := Line(" é\n\x1b[1mb \t c\n", limit); got != want {
			t.Errorf("%d: got %q, want %q", limit, got, want)
		}
	}
}
