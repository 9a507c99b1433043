package evidence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// stepVariables differ between a step's own worktree and a merged tree.
var stepVariables = []string{"RALPH_STEP", "RALPH_ATTEMPT"}

// NamedPaths returns the words of shell commands, each of which may be the path
// of a script.
func NamedPaths(commands []string) []string {
	var paths []string
	for _, command := range commands {
		words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>'\"", r) })
		for _, word := range words {
			paths = append(paths, filepath.Clean(word))
		}
	}
	return paths
}

// NamesStep reports whether commands, or the scripts that they name from the
// folder dir, mention the variables of a step.
func NamesStep(commands []string, dir string) bool {
	const maxScript = 256 << 10
	texts := slices.Clone(commands)
	for _, path := range NamedPaths(commands) {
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
