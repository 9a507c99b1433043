package work

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// The files are what the tools printed for small projects, in which other tests pass noisily.
func TestTheReasonIsTheFirstError(t *testing.T) {
	for file, wanted := range map[string][]string{
		"go":          {"--- FAIL: TestTotal", "total = 3, want 4"},
		"go-verbose":  {"--- FAIL: TestTotal", "total = 3, want 4"},
		"go-build":    {"./b.go:2:23: undefined: missing"},
		"pytest":      {"E       assert 3 == 4", "test_shop.py::test_total"},
		"python":      {"b.py", "No module named 'nothing_here'"},
		"jest":        {"● total", "Expected: 4", "Received: 3"},
		"vitest":      {"a.test.js > total", "expected 3 to be 4"},
		"tsc":         {"a.ts(1,23): error TS7006"},
		"cargo-test":  {"thread 'total'", "left: 3"},
		"cargo-build": {"error[E0308]", "src/lib.rs:5:20", "expected `u8`"},
	} {
		printed, err := os.ReadFile("testdata/" + file + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		passes := func(n int) string { return strings.Repeat("ok  \tshop/errors\t0.1s\n", n) }
		for name, output := range map[string]string{
			"as it is":        string(printed),
			"with CRLF":       strings.ReplaceAll(string(printed), "\n", "\r\n"),
			"before 300 more": string(printed) + passes(300),
			"cut off":         passes(500) + string(printed) + passes(3000),
		} {
			failure := Failure{Summary: "red", Output: text.Tail(output, MaxOutput)}
			if len(output) > MaxOutput {
				failure.FirstErrors = FirstErrors(output)
			}
			brief := failure.Brief()
			for _, phrase := range wanted {
				if !strings.Contains(brief, phrase) || !strings.Contains(failure.Full(), phrase) {
					t.Errorf("%s, %s: the reason or the prompt lacks %q:\n%s", file, name, phrase, brief)
				}
			}
			if strings.Count(brief, "\n") > 10 || strings.Contains(brief, "shop/errors") || strings.Contains(brief, "PASS") {
				t.Errorf("%s, %s: the reason has more than the error:\n%s", file, name, brief)
			}
		}
	}
}

func TestAnUnknownFailureShowsItsLastLines(t *testing.T) {
	failure := Failure{Summary: "red", Output: strings.Repeat("working\n", 20) + "the disk is full\n"}
	if brief := failure.Brief(); !strings.HasSuffix(brief, "working\nthe disk is full") || strings.Count(brief, "\n") != 8 {
		t.Error(brief)
	}
}

func TestCausesIgnorePathsNumbersAndNames(t *testing.T) {
	isName := func(word string) bool { return slices.Contains([]string{"a", "billing", "search"}, word) }
	groups := [][]string{
		{
			"the check `tsc a.ts` exited 2\na.ts(1,23): error TS2304: Cannot find name 'log'.\nmore",
			"the gate `make` exited 1\nbuilding\nsrc/deep/é.tsx(140,2): error TS2304: Cannot find name 'log'.",
		},
		{"the check `tsc` exited 2\na.ts(1,23): error TS2304: Cannot find name 'db'."},
		{"it exited 1\nError: billing is not a module (took 0.31s)", "it exited 1\nError: search is not a module (took 12s)"},
		{"it conflicts with 1.2 in a.go", "it conflicts with billing, 1.3 in x/b.go, c.go and 4 more"},
		{"the check `test -e docs/a.md` exited 1", "the check `test -e b.md` exited 1"},
		{"the check `make lint` exited 1"},
	}
	seen := map[string]int{}
	for i, group := range groups {
		for _, reason := range group {
			cause := Cause(reason, isName)
			if earlier, found := seen[cause]; found && earlier != i || cause != Cause(group[0], isName) {
				t.Errorf("%q is in the wrong group, as %q", reason, cause)
			}
			seen[cause] = i
		}
	}
}

func FuzzFirstErrors(f *testing.F) {
	f.Add("a\n--- FAIL: x\n\nok y\n--- FAIL: z\nError")
	f.Fuzz(func(t *testing.T, output string) {
		failure := Failure{Output: output, FirstErrors: FirstErrors(output)}
		if len(failure.FirstErrors) > 4<<10 || len(failure.Brief()) > 1200 {
			t.Error("an excerpt is too long")
		}
		Cause(failure.Brief(), func(string) bool { return false })
	})
}
