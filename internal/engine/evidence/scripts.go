package evidence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/shell"
)

// stepVariables differ between a step's own worktree and a merged tree.
var stepVariables = []string{"RALPH_STEP", "RALPH_ATTEMPT"}

// NamesStep reports whether commands, or the scripts that they name from the
// folder dir, mention the variables of a step.
func NamesStep(commands []string, dir string) bool {
	const maxScript = 256 << 10
	texts := slices.Clone(commands)
	for _, word := range shell.Words(commands...) {
		path := strings.TrimPrefix(word, "$/") // as in "$PWD/test.sh"
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && info.Size() <= maxScript {
			script, _ := os.ReadFile(path) // what cannot be read is no script
			texts = append(texts, string(script))
		}
	}
	all := strings.Join(texts, "\n")
	return slices.ContainsFunc(stepVariables, func(name string) bool { return strings.Contains(all, name) })
}
