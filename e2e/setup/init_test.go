package setup

import (
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/internal/project/config"
)

const (
	npmCI      = "npm ci --no-audit --no-fund"
	npmInstall = "npm install --no-package-lock --no-audit --no-fund"
	venv       = "python3 -m venv .venv"
	pip        = ".venv/bin/python -m pip install --quiet --disable-pip-version-check "
	pytest     = ".venv/bin/python -m pytest"
)

// project is a repository, and what init must write for it. Commands are joined by "; ".
type project struct {
	files []string
	// uncommitted files are in the checkout alone.
	uncommitted []string

	gate   string
	setup  string
	cache  string
	copies string
	// A change to one of inputs must run set-up again, and a change to one of others must not.
	inputs []string
	others []string
}

var projects = map[string]project{
	"nothing": {},
	"Go": {
		files:       []string{"go.mod", "module x", ".env.test", "A=1"},
		uncommitted: []string{".env/bin/python", "", ".env.local", "B=2"},
		gate:        "go build ./...; go test -count=1 ./...",
		copies:      ".env.local",
	},
	"a Go workspace": {
		files: []string{"go.work", "use ./a", "a/go.mod", "module a"},
		gate:  "go build $(go list -m -f '{{.Path}}/...'); go test -count=1 $(go list -m -f '{{.Path}}/...')",
	},
	"npm, with lint and types": {
		files: []string{"package-lock.json", "{}", "package.json", "\ufeff" + `{"scripts": {"build": "tsc",
			"type-check": "tsc", "lint": "eslint .", "test": "vitest", "prepare": "husky || true"}}`},
		gate:   "npm run build; npm run type-check; npm run lint; CI=true npm run test",
		setup:  npmCI,
		cache:  "**/node_modules",
		inputs: []string{"package.json", "package-lock.json", ".npmrc", "patches/a.patch", "new/package.json"},
		others: []string{"src/index.js"},
	},
	"scripts that are no checks": {
		files: []string{"package.json", `{"scripts": {"lint": "eslint --fix .", "types": "wrangler types",
			"test": "echo \"Error: no test specified\" && exit 1"}}`},
		uncommitted: []string{"package-lock.json", "{}"},
		setup:       npmInstall,
		cache:       "**/node_modules",
	},
	"a test script that builds and lints": {
		files: []string{"package.json", `{"scripts": {"build": "a", "lint": "b", "types": "tsc --noEmit",
			"pretest": "npm run build", "test": "npm run lint && jest"}}`},
		gate:  "CI=true npm run test; npm run types",
		setup: npmInstall,
		cache: "**/node_modules",
	},
	"an install that builds": {
		files:  []string{"package.json", `{"scripts": {"postinstall": "husky && prisma generate"}}`},
		setup:  npmInstall,
		cache:  "**/node_modules",
		inputs: []string{"prisma/schema.prisma"},
	},
	"a pnpm workspace": {
		files: []string{
			"package.json", "{}", "pnpm-lock.yaml", "", "pnpm-workspace.yaml", "packages: [./apps/*, '!apps/old']",
			"apps/a/package.json", `{"scripts": {"test": "a"}, "dependencies": {"b": "file:../../libs/[b]"}}`,
			"apps/b/package.json", `{"scripts": {"typecheck": "tsc"}, "dependencies": {"c": "file:../../../c"}}`,
			"apps/old/package.json", `{"scripts": {"build": "a", "prepare": "a"}}`,
		},
		gate:   "pnpm --recursive run typecheck; CI=true pnpm --recursive run test",
		setup:  "pnpm install --frozen-lockfile",
		cache:  "**/node_modules",
		inputs: []string{"pnpm-workspace.yaml", "pnpm-lock.yaml", "apps/a/package.json", "libs/[b]/index.js"},
		others: []string{"apps/a/index.js"},
	},
	"a Yarn classic workspace": {
		files: []string{
			"package.json", `{"workspaces": {"packages": ["p/*"]}}`, "yarn.lock", "# yarn lockfile v1",
			"p/a/package.json", `{"scripts": {"test": "a", "lint": "a"}}`,
			"p/b/package.json", `{"scripts": {"test": "b"}}`,
		},
		gate:  "CI=true npm run test --workspaces --if-present",
		setup: "yarn install --frozen-lockfile",
		cache: "**/node_modules",
	},
	"Yarn berry": {
		files:  []string{"package.json", `{"scripts": {"test": "a"}}`, "yarn.lock", "# Yarn\n__metadata:\n"},
		gate:   "CI=true yarn run test",
		setup:  "yarn install --immutable",
		cache:  "**/node_modules; .yarn/install-state.gz; .yarn/unplugged",
		inputs: []string{".yarnrc.yml", ".yarn/patches/a.patch"},
	},
	"Bun, named in the manifest": {
		files: []string{"package.json", `{"packageManager": "bun@1.3.0"}`, "bun.lock", "", "yarn.lock", ""},
		setup: "bun install --frozen-lockfile",
		cache: "**/node_modules",
	},
	"Rust": {
		files:  []string{"Cargo.toml", "", "Cargo.lock", ""},
		gate:   "cargo test --workspace",
		setup:  "cargo fetch --locked",
		cache:  "target",
		inputs: []string{"crates/a/Cargo.toml", "build.rs"},
		others: []string{"src/lib.rs"},
	},
	"uv": {
		files: []string{
			"pyproject.toml", "[dependency-groups]\ndev = ['ruff>=1', 'mypy-extensions', {include-group = 'tests'}]\n" +
				"tests = ['pytest']\n[tool.ruff]\nfix = true\n[tool.mypy]\nfiles = 'src'\n[tool.uv.workspace]",
			"uv.lock", "[[package]]\nname = 'b'\nsource = {directory = 'libs/b'}",
		},
		gate:   ".venv/bin/python -m ruff check --no-fix; " + pytest,
		setup:  "uv sync --locked --all-packages --group tests --reinstall-package b",
		cache:  ".venv",
		inputs: []string{"uv.lock", "members/a/pyproject.toml", "libs/b/b.py"},
		others: []string{"src/a.py"},
	},
	"pip, with requirements": {
		files: []string{
			"requirements.txt", "flask\n./libs/b\n-e ./libs/c", "requirements-docs.txt", "sphinx", "tests/test_a.py", "",
		},
		gate:   ".venv/bin/python -m unittest discover -s tests",
		setup:  venv + "; " + pip + "-r requirements.txt",
		cache:  ".venv",
		inputs: []string{"requirements.txt", "libs/b/b.py"},
		others: []string{"libs/c/c.py"},
	},
	"pip, with an extra and an extension module": {
		files: []string{
			"pyproject.toml", "[project.optional-dependencies]\ntest = ['pytest-cov', 'mypy']\n[tool.mypy]\nfiles = ['src']",
			"src/a/fast.c", "",
		},
		gate:   ".venv/bin/python -m mypy; " + pytest,
		setup:  venv + "; " + pip + "-e '.[test]' pytest",
		cache:  ".venv",
		inputs: []string{"src/a/fast.c"},
		others: []string{"src/a/slow.py"},
	},
	"pip, with a group": {
		files: []string{"pyproject.toml", "[project]\nname = 'a'\n[dependency-groups]\ntests = ['pytest']"},
		gate:  pytest,
		setup: venv + "; " + pip + "'pip>=25.1'; " + pip + "-e . --group tests",
		cache: ".venv",
	},
	"Gradle's wrapper": {
		files: []string{"settings.gradle.kts", "", "gradlew", "#!/bin/sh"},
		gate:  "./gradlew build --no-build-cache --console=plain",
	},
	"Maven": {
		files: []string{"pom.xml", "", "Makefile", "test:"},
		gate:  "mvn --batch-mode verify",
	},
	"Maven's wrapper, not executable": {
		files: []string{"pom.xml", "", "mvnw", ""},
		gate:  "sh mvnw --batch-mode verify",
	},
	"make": {
		files: []string{"Makefile", "test := a\r\nall:\r\ncheck: all\r\n"},
		gate:  "make check",
	},
	"make, with a test that builds nothing": {
		files: []string{"Makefile", "all: a\nlint:\ntest: ## Run the tests\n\t./a\n"},
		gate:  "make all; make lint; make test",
	},
}

func TestInitKnowsTheProject(t *testing.T) {
	t.Parallel()
	for name, p := range projects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, p.files...)
			r.Write(p.uncommitted...)
			r.Ralph("init").Want(0, "Wrote .ralph/squad.toml", "Wrote plan.md")
			cfg, err := config.Load("", config.RepoFile(r.Dir))
			if err != nil {
				t.Fatal(err)
			}
			testkit.Equal(t, "gate", strings.Join(cfg.Gate, "; "), p.gate)
			testkit.Equal(t, "setup", strings.Join(cfg.Setup, "; "), p.setup)
			testkit.Equal(t, "cache", strings.Join(cfg.Cache, "; "), p.cache)
			testkit.Equal(t, "copy", strings.Join(cfg.Copy, "; "), p.copies)
			for _, path := range slices.Concat(p.inputs, p.others) {
				isInput := len(cfg.SetupInputs) == 0 || glob.Match(cfg.SetupInputs, path)
				testkit.Equal(t, "set-up depends on "+path, isInput, slices.Contains(p.inputs, path))
			}
		})
	}
}

func TestInitBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	r := testkit.Empty(t)
	r.Git("init", "--quiet")
	r.Write("package.json", "{}", "package-lock.json", "{}")
	r.Ralph("init").Want(0)
	testkit.Contains(t, "the config", r.Read(".ralph/squad.toml"), npmCI)
}
