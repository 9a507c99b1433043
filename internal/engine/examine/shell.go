package examine

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file reads what a check's shell command runs. What it finds only chooses
// what to try with the old tests: it never makes a check pass.

// call is a program and its arguments, without any wrapper such as env or timeout.
type call []string

var (
	wrappers = []string{"env", "time", "timeout", "nice", "exec", "command", "xargs", "npx", "bunx"}
	// A launcher is a wrapper when it is followed by "run" or "exec".
	launchers = []string{"uv", "poetry", "pipenv", "pdm", "hatch", "bundle"}
	// wrapperArgument matches a wrapper's flag, variable or length of time.
	wrapperArgument = regexp.MustCompile(`^(-|\w+=|[\d.]+[smh]?$)`)

	shells      = []string{"sh", "bash", "dash", "zsh", "ksh"}
	interpreter = regexp.MustCompile(`^(python[\d.]*|node|deno|bun|tsx|ts-node|ruby|perl|php|lua|bats|pytest|Rscript)$`)
	// inlineFlag matches the flags with which a shell takes its commands from an argument.
	inlineFlag = regexp.MustCompile(`^-[a-z]*c$`)

	// readers only look at the text of files, and run no test.
	readers = []string{
		"grep", "egrep", "fgrep", "rg", "test", "[", "ls", "wc", "head", "tail", "sort", "tr", "echo", "true",
		"gofmt", "goimports", "golangci-lint", "ruff", "black", "flake8", "isort", "mypy",
		"eslint", "prettier", "biome",
	}
	// selectorFlags are followed by the names of the tests to run.
	selectorFlags = []string{"-run", "-k", "-t", "-g", "--grep", "--test-name-pattern", "--testNamePattern", "--tests"}
	identifier    = regexp.MustCompile(`[A-Za-z_]\w{3,}`)
)

// parseShell returns an empty file for a command that cannot be parsed.
func parseShell(command string) *syntax.File {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return &syntax.File{}
	}
	return file
}

// callsOf returns every call in some commands.
func callsOf(commands []string) []call {
	var calls []call
	for _, command := range commands {
		calls = append(calls, callsIn(parseShell(command))...)
	}
	return calls
}

func callsIn(node syntax.Node) []call {
	var calls []call
	for inner := range syntax.Preorder(node) {
		expr, isCall := inner.(*syntax.CallExpr)
		if !isCall {
			continue
		}
		var words []string
		for _, word := range expr.Args {
			words = append(words, textOf(word.Parts))
		}
		c := unwrap(words)
		inline := slices.IndexFunc(c, inlineFlag.MatchString)
		switch {
		case len(c) == 0:
		case slices.Contains(shells, c.program()) && inline > 0 && inline+1 < len(c):
			calls = append(calls, callsIn(parseShell(c[inline+1]))...)
		default:
			calls = append(calls, c)
		}
	}
	return calls
}

// textOf returns a word without its quotes, and with $ for anything that is expanded.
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

func unwrap(words []string) call {
	for len(words) > 1 {
		switch {
		case slices.Contains(wrappers, words[0]):
			words = words[1:]
		case slices.Contains(launchers, words[0]) && (words[1] == "run" || words[1] == "exec"):
			words = words[2:]
		default:
			return words
		}
		for len(words) > 0 && wrapperArgument.MatchString(words[0]) {
			words = words[1:]
		}
	}
	return words
}

func (c call) program() string { return path.Base(c[0]) }

func (c call) onlyReads() bool {
	isGitSearch := c.program() == "git" && slices.Contains(c, "grep")
	return isGitSearch || !strings.Contains(c[0], "/") && slices.Contains(readers, c[0])
}

// script returns the file that the call runs, if it names one.
func (c call) script() string {
	if !slices.Contains(shells, c.program()) && !interpreter.MatchString(c.program()) {
		if strings.Contains(c[0], "/") {
			return c[0]
		}
		return ""
	}
	for i := 1; i < len(c); i++ {
		switch word := c[i]; {
		case word == "-n" || word == "-c" || word == "--check":
			return "" // it only checks the syntax
		case word == "run" || strings.HasPrefix(word, "-"):
		case word == "pipefail" || word == "pytest":
		default:
			return word
		}
	}
	return ""
}

// selectedNames returns the words, in lower case, by which the call picks single tests.
func (c call) selectedNames() []string {
	var selectors []string
	for i, word := range c {
		flag, value, _ := strings.Cut(word, "=")
		_, afterFile, _ := strings.Cut(word, "::")
		switch {
		case slices.Contains(selectorFlags, flag):
			selectors = append(selectors, value)
		case i > 0 && slices.Contains(selectorFlags, c[i-1]):
			selectors = append(selectors, word)
		case slices.Contains(c[:i], "unittest") && strings.Contains(word, "."):
			selectors = append(selectors, word)
		default:
			selectors = append(selectors, afterFile)
		}
	}
	return identifier.FindAllString(strings.ToLower(strings.Join(selectors, " ")), -1)
}

// workingFolders returns the top of the repository, and each folder that a call changes to.
func workingFolders(calls []call) []string {
	folders := []string{"."}
	for _, c := range calls {
		if c[0] == "cd" && len(c) == 2 {
			folders = append(folders, c[1])
		}
	}
	return folders
}

// pathsFor returns the paths that a word may stand for in some folders.
func pathsFor(word string, folders []string) []string {
	word, _, _ = strings.Cut(word, "::")
	word = strings.TrimSuffix(word, "/...")
	word = strings.TrimPrefix(word, "$/") // as in "$PWD/test.sh"
	var paths []string
	for _, folder := range folders {
		paths = append(paths, path.Join(folder, word))
	}
	return paths
}

// scriptsOf returns the paths of the files that some commands run.
func scriptsOf(commands []string) map[string]bool {
	scripts := map[string]bool{}
	for _, command := range commands {
		calls := callsOf([]string{command})
		for _, c := range calls {
			script := c.script()
			// A file that is sourced before other calls is a library, and so what is tested.
			if len(calls) == 1 && len(c) > 1 && (c[0] == "." || c[0] == "source") {
				script = c[1]
			}
			if script == "" {
				continue
			}
			for _, file := range pathsFor(script, workingFolders(calls)) {
				scripts[file] = true
			}
		}
	}
	return scripts
}

// withoutParts returns a command with `true` in place of each part that is to be
// left out. The parts are what ";" and "&&" join. It returns "" if none is left.
func withoutParts(command string, leaveOut func(part []call) bool) string {
	var parts []*syntax.Stmt
	for _, statement := range parseShell(command).Stmts {
		parts = append(parts, partsOf(statement)...)
	}
	if len(parts) == 0 || strings.Contains(command, "<<") {
		return command // a here-document lies outside its part
	}
	anyLeft := false
	for _, part := range slices.Backward(parts) {
		calls := callsIn(part)
		if len(calls) == 0 || !leaveOut(calls) {
			anyLeft = true
			continue
		}
		end := part.End()
		if part.Semicolon.IsValid() {
			end = part.Semicolon
		}
		command = command[:part.Pos().Offset()] + "true" + command[end.Offset():]
	}
	if !anyLeft {
		return ""
	}
	return command
}

func partsOf(statement *syntax.Stmt) []*syntax.Stmt {
	pair, isPair := statement.Cmd.(*syntax.BinaryCmd)
	if !isPair || pair.Op != syntax.AndStmt || statement.Negated {
		return []*syntax.Stmt{statement}
	}
	return append(partsOf(pair.X), partsOf(pair.Y)...)
}
