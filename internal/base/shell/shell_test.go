package shell

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestCalls(t *testing.T) {
	for command, want := range map[string]string{
		`CI=1 timeout 5s bash -ec 'cd "a b" && uv run pytest $X'`: `[["cd" "a b"] ["pytest" "$"]]`,
		`test -z "$(gofmt -l .)"`:                                 `[["test" "-z" "$"] ["gofmt" "-l" "."]]`,
		"if (":                                                    "[]",
	} {
		if got := fmt.Sprintf("%q", Calls(command)); got != want {
			t.Errorf("%s has the calls %s, want %s", command, got, want)
		}
	}
}

func TestWordsAreFoundAtAnyDepth(t *testing.T) {
	words := Words(`A=a env b <c && sh -c "d;e 'f g'" | h $(i)`)
	for _, want := range strings.Fields("a env b c sh d e f g h i") {
		if !slices.Contains(words, want) {
			t.Errorf("%q lacks %s", words, want)
		}
	}
}

func TestNeeded(t *testing.T) {
	for command, want := range map[string]string{
		"cd web && CI=true npm test | tee log; (make)": "npm tee make",
		"{ ./a; } && $B && uv run pytest":              "./a uv",
		"a; b || c; d":                                 "a",
		"a && . .venv/bin/activate && pytest":          "a",
		"export A=1; a; export PATH=bin:$PATH; b":      "a",
		"PATH=bin a":    "",
		"f() { a; }; f": "",
		"if command -v shellcheck; then shellcheck x; fi": "",
	} {
		if got := strings.Join(Needed(command), " "); got != want {
			t.Errorf("%s needs %q, want %q", command, got, want)
		}
	}
}

func TestWithoutParts(t *testing.T) {
	runs := func(c Call) bool { return !slices.Contains([]string{"grep", "test", "gofmt", "ls"}, c[0]) }
	onlyReads := func(part []Call) bool { return !slices.ContainsFunc(part, runs) }
	for command, want := range map[string]string{
		"! grep -r oldlog api":                      "",
		`test -z "$(gofmt -l .)"`:                   "",
		"cd api && ! grep x y >out && go test; ls;": "cd api && true && go test; true;",
		"go test -v | grep PASS":                    "go test -v | grep PASS",
		"test -f Makefile && make || exit 1":        "test -f Makefile && make || exit 1",
	} {
		if got := WithoutParts(command, onlyReads); got != want {
			t.Errorf("%s becomes %q, want %q", command, got, want)
		}
	}
}

func FuzzAnyCommandCanBeRead(f *testing.F) {
	f.Add(`a && sh -c "b 'c d'" >e; export PATH=$(f)`)
	f.Fuzz(func(_ *testing.T, command string) {
		Calls(command)
		Words(command)
		Needed(command)
		FindPlaceholders(command)
		WithoutParts(command, func([]Call) bool { return true })
	})
}
