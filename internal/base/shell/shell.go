// Package shell is the only reader of shell commands. It sees what is written, and
// runs nothing, so it misses whatever a script or a variable hides. What it finds
// may add a check or a warning, and must never make a check pass.
package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Call is a program and its arguments, without their quotes. A $ stands for anything that is expanded.
type Call []string

var (
	wrappers = []string{"env", "time", "timeout", "nice", "exec", "command", "xargs", "npx", "bunx"}
	// A launcher is a wrapper when it is followed by "run" or "exec".
	launchers = []string{"uv", "poetry", "pipenv", "pdm", "hatch", "bundle"}
	// wrapperArgument matches a wrapper's flag, variable or length of time.
	wrapperArgument = regexp.MustCompile(`^(-|\w+=|[\d.]+[smh]?$)`)

	shells = []string{"sh", "bash", "dash", "zsh", "ksh"}
	// scriptFlag matches the flags with which a shell takes its commands from an argument.
	scriptFlag = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
)

// Program returns the name of the program, without its folder.
func (c Call) Program() string { return path.Base(c[0]) }

// IsShell reports whether the program is a shell.
func (c Call) IsShell() bool { return slices.Contains(shells, c.Program()) }

// parse returns an empty file for a command that cannot be parsed.
func parse(command string) *syntax.File {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return &syntax.File{}
	}
	return file
}

// Calls returns every call in some commands, in order. It looks through wrappers such as
// env, timeout and sh -c.
func Calls(commands ...string) []Call {
	var calls []Call
	for _, command := range commands {
		calls = append(calls, callsIn(parse(command))...)
	}
	return calls
}

func callsIn(node syntax.Node) []Call {
	var calls []Call
	for inner := range syntax.Preorder(node) {
		expr, isCall := inner.(*syntax.CallExpr)
		if !isCall {
			continue
		}
		c := unwrap(callOf(expr.Args))
		flag := slices.IndexFunc(c, scriptFlag.MatchString)
		switch {
		case len(c) == 0:
		case c.IsShell() && flag > 0 && flag+1 < len(c):
			calls = append(calls, Calls(c[flag+1])...)
		default:
			calls = append(calls, c)
		}
	}
	return calls
}

func callOf(words []*syntax.Word) Call {
	var c Call
	for _, word := range words {
		c = append(c, textOf(word.Parts))
	}
	return c
}

func textOf(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			word.WriteString(p.Value)
		case *syntax.SglQuoted:
			word.WriteString(p.Value)
		case *syntax.DblQuoted:
			word.WriteString(textOf(p.Parts))
		default:
			word.WriteString("$")
		}
	}
	return word.String()
}

func unwrap(c Call) Call {
	for len(c) > 1 {
		switch {
		case slices.Contains(wrappers, c[0]):
			c = c[1:]
		case slices.Contains(launchers, c[0]) && (c[1] == "run" || c[1] == "exec"):
			c = c[2:]
		default:
			return c
		}
		for len(c) > 0 && wrapperArgument.MatchString(c[0]) {
			c = c[1:]
		}
	}
	return c
}

// Words returns every word of some commands, any of which may name a program or a file.
// A quoted text may be a command itself, so its own words follow it.
func Words(commands ...string) []string {
	var words []string
	for _, command := range commands {
		for node := range syntax.Preorder(parse(command)) {
			word, isWord := node.(*syntax.Word)
			if !isWord {
				continue
			}
			text := textOf(word.Parts)
			words = append(words, text)
			if strings.ContainsAny(text, " \t\n;&|<>") && len(text) < len(command) {
				words = append(words, Words(text)...)
			}
		}
	}
	return words
}
