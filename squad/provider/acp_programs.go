package provider

import (
	"path/filepath"
	"strings"
)

// acpPrograms holds what we know of ACP agents, by the names of their programs and npm
// packages. Above all, that is the folders that containment must let each of them write.
var acpPrograms = map[string]*adapter{
	"opencode":         &opencode,
	"opencode-ai":      &opencode,
	"gemini":           &gemini,
	"gemini-cli":       &gemini,
	"copilot":          &copilot,
	"claude-agent-acp": &claude,
	"codex-acp":        &codex,
	"cursor-agent":     keepsStateIn(".cursor", ".config/cursor"),
	"goose":            keepsStateIn(".config/goose", ".local/share/goose", ".local/state/goose"),
	"qwen":             keepsStateIn(".qwen"),
	"qwen-code":        keepsStateIn(".qwen"),
	"kimi":             keepsStateIn(".kimi"),
	"droid":            keepsStateIn(".factory"),
	"cline":            keepsStateIn(".cline"),
	"auggie":           keepsStateIn(".augment"),
	"vibe-acp":         keepsStateIn(".vibe"),
}

// keepsStateIn describes an agent of which we know only its folders in the user's home.
func keepsStateIn(inHome ...string) *adapter {
	stateDirs := func(env environment) []string {
		var dirs []string
		for _, path := range inHome {
			dirs = append(dirs, env.home(path))
		}
		return dirs
	}
	return &adapter{stateDirs: stateDirs}
}

// knownACPProgram returns what we know of the first agent that a command names. It looks
// at every word, since the agent may be started through npx, env or a shell.
func knownACPProgram(command []string) *adapter {
	for word := range strings.FieldsSeq(strings.Join(command, " ")) {
		name, _, _ := strings.Cut(filepath.Base(word), "@")
		if known := acpPrograms[name]; known != nil {
			return known
		}
	}
	return keepsStateIn()
}
