package starter

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/text"
)

// toolchain is what one language's projects need in a config.
type toolchain struct {
	name                       string
	gate, setup, inputs, cache []string
}

// project is the top folder of a repository.
type project struct{ fs.FS }

func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		found, _ := fs.Glob(p, name) // the patterns are ours
		return len(found) > 0
	})
}

// read returns the text of those of the files that can be read.
func (p project) read(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		if content, err := fs.ReadFile(p, name); err == nil {
			decoded, _ := text.Decode(content) // a file that is no text tells us nothing
			all.WriteString(decoded)
		}
	}
	return all.String()
}

var makeTarget = regexp.MustCompile(`(?m)^(test|check)\s*:([^=]|$)`)

func (p project) toolchains() (found []toolchain) {
	if p.has("go.mod") {
		found = append(found, toolchain{name: "Go", gate: []string{"go build ./...", "go test -count=1 ./..."}})
	}
	if p.has("package.json") {
		found = append(found, p.node())
	}
	if p.has("Cargo.toml") {
		found = append(found, toolchain{name: "Rust", gate: []string{"cargo test --workspace"}, cache: []string{"target"}})
	}
	if p.has("pyproject.toml", "setup.py", "requirements*.txt") {
		found = append(found, p.python())
	}
	gated := slices.ContainsFunc(found, func(t toolchain) bool { return len(t.gate) > 0 })
	if target := makeTarget.FindStringSubmatch(p.read("Makefile", "makefile", "GNUmakefile")); target != nil && !gated {
		found = append(found, toolchain{name: "Make", gate: []string{"make " + target[1]}})
	}
	return found
}

func (p project) node() toolchain {
	manager, install, lock := "npm", "npm install --no-package-lock", ""
	switch {
	case p.has("pnpm-lock.yaml"):
		manager, install, lock = "pnpm", "pnpm install --frozen-lockfile", "pnpm-lock.yaml"
	case p.has("yarn.lock") && p.has(".yarnrc.yml"):
		manager, install, lock = "yarn", "yarn install --immutable", "yarn.lock"
	case p.has("yarn.lock"):
		manager, install, lock = "yarn", "yarn install --frozen-lockfile", "yarn.lock"
	case p.has("bun.lock*"):
		manager, install, lock = "bun", "bun install --frozen-lockfile", "bun.lock*"
	case p.has("package-lock.json"):
		install, lock = "npm ci", "package-lock.json"
	}
	t := toolchain{name: "Node", setup: []string{install}, inputs: []string{"**/package.json"}, cache: []string{"**/node_modules"}}
	if lock != "" {
		t.inputs = append(t.inputs, lock)
	}
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(p.read("package.json")), &manifest) // the package manager reports a bad one
	for _, name := range []string{"build", "typecheck", "test"} {
		if script := manifest.Scripts[name]; script != "" && !strings.Contains(script, "no test specified") {
			t.gate = append(t.gate, manager+" run "+name)
		}
	}
	return t
}

func (p project) python() toolchain {
	t := toolchain{name: "Python", cache: []string{".venv"}, inputs: []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt"}}
	requirements, _ := fs.Glob(p, "requirements*.txt") // the pattern is ours
	pytest := p.has("pytest.ini", "conftest.py", "test*/conftest.py") ||
		strings.Contains(p.read(append(requirements, "pyproject.toml", "setup.cfg", "setup.py", "tox.ini")...), "pytest")
	switch {
	case p.has("uv.lock"):
		t.setup, t.inputs = []string{"uv sync --frozen"}, append(t.inputs, "uv.lock")
	case p.has("poetry.lock"):
		t.setup, t.inputs = []string{"POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"}, append(t.inputs, "poetry.lock")
	default:
		install := ".venv/bin/pip install --quiet"
		for _, file := range requirements {
			install += " -r " + text.Quote(file)
		}
		if len(requirements) == 0 || p.has("setup.py") || strings.Contains(p.read("pyproject.toml"), "[project]") {
			install += " -e ."
		}
		if pytest {
			install += " pytest"
		}
		t.setup = []string{"python3 -m venv .venv", install}
	}
	switch {
	case pytest:
		t.gate = []string{".venv/bin/python -m pytest"}
	case p.has("tests/test*.py"):
		t.gate = []string{".venv/bin/python -m unittest discover -s tests"}
	case p.has("test*.py"):
		t.gate = []string{".venv/bin/python -m unittest"}
	}
	return t
}
