package examine

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/shell"
)

// This file tells what a check's calls run. What it finds only chooses
// what to try with the old tests: it never makes a check pass.

var (
	interpreter = regexp.MustCompile(`^(python[\d.]*|node|deno|bun|tsx|ts-node|ruby|perl|php|lua|bats|pytest|Rscript)$`)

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

// onlyReads reports whether a call runs no test.
func onlyReads(c shell.Call) bool {
	isGitSearch := c.Program() == "git" && slices.Contains(c, "grep")
	return isGitSearch || !strings.Contains(c[0], "/") && slices.Contains(readers, c[0])
}

// scriptOf returns the file that a call runs, if it names one.
func scriptOf(c shell.Call) string {
	if !c.IsShell() && !interpreter.MatchString(c.Program()) {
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
func selectedNames(c shell.Call) []string {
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
func workingFolders(calls []shell.Call) []string {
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
		calls := shell.Calls(command)
		for _, c := range calls {
			script := scriptOf(c)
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
