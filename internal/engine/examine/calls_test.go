package examine

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/base/shell"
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

func TestOnlyReads(t *testing.T) {
	for command, want := range map[string]bool{
		"grep -r oldlog api": true,
		"git grep oldlog":    true,
		"./test x":           false,
		"go test":            false,
	} {
		if got := onlyReads(shell.Calls(command)[0]); got != want {
			t.Errorf("%s only reads: %v, want %v", command, got, want)
		}
	}
}
