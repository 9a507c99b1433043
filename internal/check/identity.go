package check

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/runner"
)

// A command runs once on a tree, unless it may read these. One step's pass then
// says nothing of another's.
var stepVariables = []string{"RALPH_STEP", "RALPH_BASE", "RALPH_ATTEMPT"}

func identity(p runner.Purpose) string { return fmt.Sprintf("%q %d %s", p.Step, p.Attempt, p.Base) }

func namesStep(text string) bool {
	return slices.ContainsFunc(stepVariables, func(name string) bool { return strings.Contains(text, name) })
}

// mayDiffer reports whether a command that was first asked for by another could
// read the step's variables through some script. Any file of the repository may
// be that script, so it is searched, but only once a result could be shared.
func (c *Checker) mayDiffer(command, asker, commit string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.askers == nil {
		c.askers = map[string]string{}
	}
	if first, asked := c.askers[command]; !asked || first == asker {
		c.askers[command] = asker
		return false
	}
	if c.mentioned == nil {
		c.mentioned = new(c.Repo.MayMention(commit, stepVariables))
	}
	return *c.mentioned
}

// readsStep reports whether a command, or a script that it names, mentions the
// step's variables. That script may be new, or outside the repository.
func readsStep(command, dir string) bool {
	const maxScript = 256 << 10
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"", r) })
	return namesStep(command) || slices.ContainsFunc(words, func(path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxScript {
			return false
		}
		script, _ := os.ReadFile(path) // what cannot be read is no script
		return namesStep(string(script))
	})
}
