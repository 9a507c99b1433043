package examine

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestScriptsOf(t *testing.T) {
	for command, want := range map[string]string{
		"sh test.sh":         "test.sh",
		"./bin/verify --all": "bin/verify",
		"CI=1 timeout 5s bash -eo pipefail 'a b.sh'": "a b.sh",
		"cd web && uv run python check.py data.csv":  "check.py web/check.py",
		`sh -c "node verify.js"`:                     "verify.js",
		". ./checks.sh":                              "checks.sh",
		". ./lib.sh && add 1 2":                      "",
		"grep -q done notes.md; sh -n tool.sh":       "",
		"if (":                                       "",
	} {
		got := strings.Join(slices.Sorted(maps.Keys(scriptsOf([]string{command}))), " ")
		if got != want {
			t.Errorf("%s runs %q, want %q", command, got, want)
		}
	}
}

func TestWithoutParts(t *testing.T) {
	onlyReads := func(part []call) bool { return !slices.ContainsFunc(part, func(c call) bool { return !c.onlyReads() }) }
	for command, want := range map[string]string{
		"! grep -r oldlog api":                      "",
		`test -z "$(gofmt -l .)"`:                   "",
		"cd api && ! grep x y >out && go test; ls;": "cd api && true && go test; true;",
		"go test -v | grep PASS":                    "go test -v | grep PASS",
		"test -f Makefile && make || exit 1":        "test -f Makefile && make || exit 1",
	} {
		if got := withoutParts(command, onlyReads); got != want {
			t.Errorf("%s becomes %q, want %q", command, got, want)
		}
	}
}
