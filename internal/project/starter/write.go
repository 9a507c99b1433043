package starter

import (
	"encoding/json"
	"fmt"
	"strings"
)

// setting is one key of the config. With no value, its example is written, commented out.
type setting struct {
	key     string
	comment string
	example string
	value   string
}

// Config returns the text of a config file, which has these ignored files copied.
func (s Starter) Config(copies []string) string {
	gateComment := "These must pass before anything lands."
	for _, uncovered := range s.Uncovered {
		gateComment += "\nNot covered: " + uncovered.Describe(maxNamed)
	}
	settings := []setting{
		{
			key:     "provider",
			comment: "The agent: claude, codex, opencode, gemini or copilot. Unset, it is the first that is installed.",
			example: `"claude"`,
		},
		{key: "gate", comment: gateComment, example: `["make test"]`, value: array(each(s.Gate, tomlString))},
		{
			key:     "setup",
			comment: "These prepare each worktree and each fresh clone.",
			example: `["make deps"]`,
			value:   array(each(s.Setup, tomlString)),
		},
		{
			key:     "cache",
			comment: "Ignored paths that a worker's worktree keeps from step to step.",
			example: `["build"]`,
			value:   array(each(s.Cache, tomlString)),
		},
		{
			key:     "setup_inputs",
			comment: "A worker's worktree is set up again when one of these changes. Unset, any file counts.",
			example: `["Makefile"]`,
			value:   array(each(s.SetupInputs, tomlString)),
		},
		{
			key:     "copy",
			comment: "Ignored files that every worktree needs. They never land, and their values are masked in logs.",
			example: `[".env"]`,
			value:   array(each(copies, tomlString)),
		},
		{key: "protect", comment: "No step may change these.", example: `[".github/**"]`},
		{key: "jobs", comment: "Workers at once.", example: "4"},
		{key: "budget", comment: "Dollars after which a run starts no more work.", example: "20"},
		{
			key: "regenerate",
			comment: "A conflict in these paths alone is settled by running the command, with no agent.\n" +
				"Each entry is a [[regenerate]] table. Add one for each kind of generated code.",
			example: `[{ paths = ["gen/**"], run = "make generate" }]`,
			value:   array(s.regenerateTables()),
		},
	}
	var out strings.Builder
	out.WriteString("# Settings for `ralph squad`. Flags override them.\n")
	for _, setting := range settings {
		fmt.Fprintf(&out, "\n# %s\n", strings.ReplaceAll(setting.comment, "\n", "\n# "))
		if setting.value == "" {
			fmt.Fprintf(&out, "# %s = %s\n", setting.key, setting.example)
		} else {
			fmt.Fprintf(&out, "%s = %s\n", setting.key, setting.value)
		}
	}
	return out.String()
}

// maxNamed keeps the file of a repository with thousands of fixtures within the size of a config.
const maxNamed = 200

// regenerateTables writes the tables inline, so that a key which is added at the
// end of the file is still a top-level key.
func (s Starter) regenerateTables() []string {
	oneLine := func(values []string) string { return "[" + strings.Join(each(values, tomlString), ", ") + "]" }
	var tables []string
	for _, lock := range s.locks {
		table := "{ paths = " + oneLine(lock.paths)
		if len(lock.manifests) > 0 {
			table += ", manifests = " + oneLine(lock.manifests)
		}
		tables = append(tables, table+", run = "+tomlString(lock.run)+" }")
	}
	return tables
}

// array joins TOML values, on one line if they are short. It is empty if there are none.
func array(values []string) string {
	switch oneLine := strings.Join(values, ", "); {
	case len(values) == 0:
		return ""
	case len(oneLine) <= 80:
		return "[" + oneLine + "]"
	}
	return "[\n  " + strings.Join(values, ",\n  ") + ",\n]"
}

// tomlString quotes a text as JSON does, whose escapes are all valid in TOML. Go's own are not.
func tomlString(value string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // any string can be encoded
	return strings.TrimSpace(out.String())
}
