// Package starter writes a repository's first config and first plan.
package starter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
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
	Kinds  []string
	Gate   []string
	Config string
	Plan   string
}

// For looks at the top folder of a checkout, and at the paths in its current commit.
func For(top fs.FS, committed []string) Starter {
	p := project{top: top, committed: committed}
	var kinds []string
	var all toolchain
	toolchains := p.toolchains()
	for _, t := range toolchains {
		kinds = append(kinds, t.name)
		all.gate = append(all.gate, t.gate...)
		all.setup = append(all.setup, t.setup...)
		all.inputs = append(all.inputs, t.inputs...)
		all.cache = append(all.cache, t.cache...)
		all.readsAnyFile = cmp.Or(all.readsAnyFile, t.readsAnyFile)
	}
	copies := slices.DeleteFunc(p.find(".env", ".env.local", ".env.test"), func(path string) bool {
		// A folder of this name is a Python environment, which must not be shared.
		return slices.Contains(committed, path) || p.has(path+"/*")
	})
	return Starter{
		Kinds:  kinds,
		Gate:   all.gate,
		Config: config(all, copies) + regenerateSetting(toolchains),
		Plan:   strings.ReplaceAll(plan, "~", "`"),
	}
}

// setting is one key of the config. With no values, its example is written, commented out.
type setting struct {
	key     string
	comment string
	example string
	values  []string
}

func config(t toolchain, copies []string) string {
	inputs := setting{
		key:     "setup_inputs",
		comment: "When one of these changes, the caches are dropped and set-up runs again. List all that it reads.",
		example: `["Makefile"]`,
		values:  t.inputs,
	}
	if t.readsAnyFile != "" {
		inputs.comment += "\nUnset, any file counts. That is slower, but " + text.Line(t.readsAnyFile, 200) + "."
		inputs.example = list(t.inputs)
		inputs.values = nil
	}
	settings := []setting{
		{
			key:     "provider",
			comment: "The agent: claude, codex, opencode, gemini or copilot. Unset, it is the first that is installed.",
			example: `"claude"`,
		},
		{
			key:     "gate",
			comment: "These must pass for each step and for each merged result.",
			example: `["make test"]`,
			values:  t.gate,
		},
		{key: "setup", comment: "These prepare a worktree.", example: `["make deps"]`, values: t.setup},
		inputs,
		{
			key:     "cache",
			comment: "Ignored paths that a worktree keeps from step to step.",
			example: `["build"]`,
			values:  t.cache,
		},
		{
			key:     "copy",
			comment: "Ignored files that every worktree needs. They never land, and their values are masked in logs.",
			example: `[".env"]`,
			values:  copies,
		},
		{key: "protect", comment: "No step may change these.", example: `[".github/**"]`},
		{key: "jobs", comment: "Workers at once.", example: "4"},
		{key: "budget", comment: "Dollars after which a run starts no more work.", example: "20"},
	}
	var out strings.Builder
	out.WriteString("# Settings for `ralph squad`. Flags override them.\n")
	for _, s := range settings {
		fmt.Fprintf(&out, "\n# %s\n", strings.ReplaceAll(s.comment, "\n", "\n# "))
		switch {
		case len(s.values) > 0:
			fmt.Fprintf(&out, "%s = %s\n", s.key, list(s.values))
		default:
			fmt.Fprintf(&out, "# %s = %s\n", s.key, s.example)
		}
	}
	return out.String()
}

// list writes values as a TOML array, each of them once.
func list(values []string) string {
	var quoted []string
	for _, value := range values {
		encoded := tomlString(value)
		if !slices.Contains(quoted, encoded) {
			quoted = append(quoted, encoded)
		}
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// tomlString quotes a text as JSON does, whose escapes are all valid in TOML. Go's own are not.
func tomlString(value string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // any string can be encoded
	return strings.TrimSpace(out.String())
}
