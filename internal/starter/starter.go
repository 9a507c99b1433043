// Package starter writes a repository's first config and first plan.
package starter

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// plan suits any repository. A ~ in it stands for a backtick.
const plan = `# A first plan

<!--
Bullets run in parallel, numbered items in turn, and each heading waits for the one before.
A step lands only if its checks and the gate pass:
  ~accept: COMMAND~    must exit 0
  ~accept-file: PATH~  must exist
  ~paths: GLOB~        is all that the step may change
  ~run: COMMAND~       does the work, with no agent
Put your own steps in place of these.
-->

Write for a programmer who is new to this repository. Be brief, and say only what the code shows.

## Describe
- Write a tour of the repository's layout. ~accept-file: docs/tour.md~ ~paths: docs/tour.md~
- Write down how to build and test. ~accept: grep -qi test docs/building.md~ ~paths: docs/building.md~
`

// Starter is what a repository needs in order to begin.
type Starter struct {
	// Kinds names the languages that were recognised, and Gate their checks.
	Kinds, Gate  []string
	Config, Plan string
}

// For looks at the top folder of a repository.
func For(top fs.FS) Starter {
	p := project{top}
	s := Starter{Plan: strings.ReplaceAll(plan, "~", "`")}
	var setup, inputs, cache, copies []string
	for _, t := range p.toolchains() {
		s.Kinds, s.Gate = append(s.Kinds, t.name), append(s.Gate, t.gate...)
		setup, inputs, cache = append(setup, t.setup...), append(inputs, t.inputs...), append(cache, t.cache...)
	}
	for _, name := range []string{".env", ".env.local", ".env.test"} {
		if p.has(name) {
			copies = append(copies, name)
		}
	}
	var out strings.Builder
	key := func(name, comment, example string, values []string) {
		quoted := make([]string, len(values))
		for i, value := range values {
			quoted[i] = strconv.Quote(value)
		}
		if fmt.Fprintf(&out, "\n# %s\n", comment); len(values) > 0 {
			fmt.Fprintf(&out, "%s = [%s]\n", name, strings.Join(quoted, ", "))
		} else {
			fmt.Fprintf(&out, "# %s = %s\n", name, example)
		}
	}
	out.WriteString("# Settings for `ralph squad`. Flags override them.\n")
	key("provider", "The agent: claude, codex, opencode, gemini or copilot. Unset, it is the first that is installed.", `"claude"`, nil)
	key("gate", "These must pass for each step and for each merged result.", `["make test"]`, s.Gate)
	key("setup", "These prepare a worktree.", `["make deps"]`, setup)
	key("setup_inputs", "Set-up runs again only when these files change.", `["Makefile"]`, inputs)
	key("cache", "Ignored paths that a worktree keeps from step to step.", `["build"]`, cache)
	key("copy", "Ignored files that every worktree needs. They never land, and their values are masked in logs.", `[".env"]`, copies)
	key("protect", "No step may change these.", `[".github/**"]`, nil)
	key("jobs", "Workers at once.", "4", nil)
	key("budget", "Dollars after which a run starts no more work.", "20", nil)
	s.Config = out.String()
	return s
}
