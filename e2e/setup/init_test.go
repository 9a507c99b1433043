package setup

import (
	"regexp"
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
	addPytest  = ".venv/bin/python -c 'import pytest' 2>/dev/null || " + pip + "pytest"
	goGate     = "go build ./...; go test -count=1 ./..."
	bundle     = "bundle config set --local path vendor/bundle && bundle install"
	composer   = "composer install --no-interaction --no-progress"

	aPytest   = "def test_a():\n    pass\n"
	aUnittest = "class A(TestCase):\n    def test_a(self):\n        pass\n"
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
	// named holds the manifests that the gate does not cover.
	named string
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
			"apps/old/package.json", `{"scripts": {"start": "a", "prepare": "a"}}`,
		},
		gate:   "pnpm --recursive run typecheck; CI=true pnpm --recursive --no-bail run test",
		setup:  "pnpm install --frozen-lockfile",
		named:  "apps/old/package.json",
		cache:  "**/node_modules",
		inputs: []string{"pnpm-workspace.yaml", "pnpm-lock.yaml", "apps/a/package.json", "libs/[b]/index.js"},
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
		gate:   "cargo test --workspace --no-fail-fast",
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
			"tests/test_a.py", aPytest,
		},
		gate:   ".venv/bin/python -m ruff check --no-fix; " + pytest,
		setup:  "uv sync --locked --all-packages --group tests --reinstall-package b",
		cache:  ".venv",
		inputs: []string{"uv.lock", "members/a/pyproject.toml", "libs/b/b.py"},
	},
	"pip, with requirements": {
		files: []string{
			"requirements.txt", "flask\n./libs/b\n-e ./libs/c", "requirements-docs.txt", "sphinx", "tests/test_a.py", aUnittest,
		},
		gate:   ".venv/bin/python -m unittest discover -s tests",
		setup:  venv + "; " + pip + "-r requirements.txt",
		cache:  ".venv",
		inputs: []string{"requirements.txt", "libs/b/b.py"},
	},
	"pip, with an extra and an extension module": {
		files: []string{
			"pyproject.toml", "[project.optional-dependencies]\ntest = ['pytest-cov', 'mypy']\n[tool.mypy]\nfiles = ['src']",
			"src/a/fast.c", "", "tests/test_a.py", aPytest,
		},
		gate:   ".venv/bin/python -m mypy; " + pytest,
		setup:  venv + "; " + pip + "-e '.[test]'; " + addPytest,
		cache:  ".venv",
		inputs: []string{"src/a/fast.c"},
	},
	"pip, with a group": {
		files:  []string{"pyproject.toml", "[project]\nname = 'a'\n[dependency-groups]\ntests = ['pytest']", "a_test.py", aPytest},
		gate:   pytest,
		inputs: []string{"pyproject.toml"},
		others: []string{"src/a.py"},
		setup:  venv + "; " + pip + "'pip>=25.1'; " + pip + "-e . --group tests",
		cache:  ".venv",
	},
	"Gradle's wrapper": {
		files: []string{"settings.gradle.kts", "", "gradlew", "#!/bin/sh"},
		gate:  "./gradlew build --continue --no-build-cache --console=plain",
	},
	"Gradle builds within each other": {
		files: []string{
			"settings.gradle", `includeBuild("logic")`, "logic/settings.gradle", "", "app/build.gradle", "",
			"tool/settings.gradle", "", "tool/src/A.java", "", "support/settings.gradle", "", "native/Makefile", "test:",
		},
		gate: "gradle build --continue --no-build-cache --console=plain; " +
			"cd tool && gradle build --continue --no-build-cache --console=plain",
		named: "support/settings.gradle, native/Makefile",
	},
	"Maven": {
		files: []string{"pom.xml", "", "Makefile", "test:"},
		gate:  "mvn --batch-mode --fail-at-end verify",
	},
	"Maven's wrapper, not executable": {
		files: []string{"pom.xml", "", "mvnw", ""},
		gate:  "sh mvnw --batch-mode --fail-at-end verify",
	},
	"make": {
		files: []string{"Makefile", "test := a\r\nall:\r\ncheck: all\r\n"},
		gate:  "make check",
	},
	"make, with a test that builds nothing": {
		files: []string{"Makefile", "all: a\nlint:\ntest: ## Run the tests\n\t./a\n"},
		gate:  "make all; make lint; make test",
	},
	"a backend and a frontend": {
		files: []string{
			"backend/go.mod", "module x", "backend/a.go", "",
			"front end/package.json", `{"scripts": {"test": "a"}}`, "front end/package-lock.json", "{}",
		},
		uncommitted: []string{"backend/.env", "A=1"},
		gate:        "cd 'front end' && CI=true npm run test; cd backend && go build ./...; cd backend && go test -count=1 ./...",
		setup:       "cd 'front end' && " + npmCI,
		cache:       "front end/**/node_modules",
		copies:      "backend/.env",
		inputs:      []string{"front end/package-lock.json"},
		others:      []string{"backend/a.go"},
	},
	"a project within a project, and manifests that are left out": {
		files: []string{
			"go.mod", "module x", "web/app/package.json", `{"scripts": {"build": "a"}}`,
			"examples/a/go.mod", "module a", "examples/a/a.go", "", "mobile/pubspec.yaml", "", "site/Gemfile", "",
		},
		gate:  "cd web/app && npm run build; " + goGate,
		setup: "cd web/app && " + npmInstall,
		cache: "web/app/**/node_modules",
		named: "examples/a/go.mod, site/Gemfile, mobile/pubspec.yaml",
	},
	"pytest's style, with pytest in no manifest": {
		files: []string{"requirements.txt", "flask", "tests/test_a.py", aUnittest, "tests/test_b.py", aPytest},
		gate:  pytest,
		setup: venv + "; " + pip + "-r requirements.txt; " + addPytest,
		cache: ".venv",
	},
	"Poetry's extras and groups": {
		files: []string{"pyproject.toml", "[tool.poetry.group.test]\noptional = true", "tests/test_a.py", aPytest},
		gate:  pytest,
		setup: venv + `; VIRTUAL_ENV="$PWD/.venv" poetry install --no-interaction --all-extras --with test; ` + addPytest,
		cache: ".venv",
	},
	"PDM": {
		files: []string{"pyproject.toml", "", "pdm.lock", "", "tests/test_a.py", aUnittest},
		gate:  ".venv/bin/python -m unittest discover -s tests",
		setup: venv + `; VIRTUAL_ENV="$PWD/.venv" PDM_IGNORE_SAVED_PYTHON=1 pdm sync --group :all`,
		cache: ".venv",
	},
	"Django": {
		files: []string{"requirements.txt", "django", "manage.py", "", "shop/tests.py", aUnittest},
		gate:  ".venv/bin/python manage.py test --noinput",
		setup: venv + "; " + pip + "-r requirements.txt",
		cache: ".venv",
	},
	"Angular's Karma": {
		files: []string{"package.json", `{"scripts": {"test": "ng test"}, "devDependencies": {"karma-chrome-launcher": "3"}}`},
		gate:  "CI=true npm run test -- --watch=false --browsers=ChromeHeadless",
		setup: npmInstall,
		cache: "**/node_modules",
	},
	"Nx with no scripts": {
		files: []string{"package.json", "{}", "nx.json", "{}"},
		gate:  "CI=true npx --no-install nx run-many --targets=build,typecheck,lint,test",
		setup: npmInstall,
		cache: "**/node_modules",
	},
	"Turborepo": {
		files: []string{"package.json", `{"scripts": {"test": "turbo run test"}}`},
		gate:  "CI=true npm run test -- --continue",
		setup: npmInstall,
		cache: "**/node_modules",
	},
	"Rails": {
		files: []string{
			"Gemfile", "gem 'rails'", "config/database.yml.sample", "", "test/test_helper.rb", `require "rails/test_help"`,
			"package.json", `{"scripts": {"build": "esbuild"}}`,
		},
		gate:  "npm run build; RAILS_ENV=test bundle exec rails db:test:prepare; bundle exec rails test:all",
		setup: npmInstall + "; " + bundle + "; test -f config/database.yml || cp config/database.yml.sample config/database.yml",
		cache: "**/node_modules; .bundle; vendor/bundle",
	},
	"RSpec": {
		files: []string{"Gemfile", "gemspec", "a.gemspec", `s.add_development_dependency "rspec"`, "Rakefile", "task test: :spec\n"},
		gate:  "bundle exec rspec",
		setup: bundle,
		cache: ".bundle; vendor/bundle",
	},
	"Laravel": {
		files: []string{"composer.json", "{}", "artisan", "", ".env.example", "APP_KEY=", "package.json", `{"scripts": {"build": "vite build"}}`},
		gate:  "npm run build; php artisan test",
		setup: npmInstall + "; " + composer + "; test -f .env || { cp .env.example .env && php artisan key:generate; }",
		cache: "**/node_modules; vendor",
	},
	"a .NET solution": {
		files: []string{"A b.sln", `Project("x") = "A", "src\A\A.csproj"` + "\r\n" + `"tests\B\B.csproj"`, "src/A/A.csproj", "", "tests/B/B.csproj", ""},
		gate:  "dotnet build 'A b.sln' && dotnet test 'A b.sln' --no-build",
	},
	"CMake": {
		files: []string{
			"CMakeLists.txt", "project(a)\noption(A_BUILD_TESTS \"\" OFF)\nenable_testing()", "src/CMakeLists.txt", "", "Makefile", "test:",
		},
		gate:  "cmake -S . -B build -DA_BUILD_TESTS=ON; cmake --build build; ctest --test-dir build --output-on-failure",
		cache: "build",
	},
	"an Elixir umbrella": {
		files: []string{"mix.exs", `apps_path: "apps"`, "apps/a/mix.exs", `build_path: "../../_build"`},
		gate:  "mix test",
		setup: "mix deps.get",
		cache: "deps; _build",
	},
	"a Go module that only tests another": {
		files: []string{
			"go.mod", "module x", "tests/go.mod", "module t\nreplace x => ../", "tests/a_test.go", "",
			"tests/fixture/go.mod", "module f", "tests/fixture/a_test.go", "",
		},
		gate:  goGate + "; cd tests && go build ./...; cd tests && go test -count=1 ./...",
		named: "tests/fixture/go.mod",
	},
	"Rust, with a feature that is off": {
		files: []string{"Cargo.toml", "[features]\ndefault = ['a']\na = ['b']\nb = []\nc = []"},
		gate:  "cargo test --workspace --no-fail-fast",
		setup: "cargo fetch",
		cache: "target",
		named: "Cargo.toml",
	},
	"CMake, with tests behind an option": {
		files: []string{"CMakeLists.txt", "include(CTest)\noption(GPU \"\" OFF)\nif (GPU)\nif(A)\nendif()\nadd_test(a a)\nendif()"},
		gate:  "cmake -S . -B build; cmake --build build; ctest --test-dir build --output-on-failure",
		cache: "build",
		named: "CMakeLists.txt",
	},
	"a lint script that has a package rewrite its files": {
		files: []string{
			"package.json", `{"workspaces": ["a"], "scripts": {"lint": "npm run -w a lint", "test": "a"}}`,
			"a/package.json", `{"scripts": {"lint": "biome check --write ."}}`,
		},
		gate:  "CI=true npm run test",
		setup: npmInstall,
		cache: "**/node_modules",
	},
	"Deno": {
		files: []string{"deno.jsonc", "{}", "deno.lock", "{}", "src/a_test.ts", ""},
		gate:  "deno test --allow-all",
		setup: "deno install --frozen",
		cache: "node_modules",
	},
}

var notCovered = regexp.MustCompile(`Not covered: (.*?) \(`)

func TestInitKnowsTheProject(t *testing.T) {
	t.Parallel()
	for name, p := range projects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, p.files...)
			r.Write(p.uncommitted...)
			result := r.Ralph("init").Want(0, "Wrote .ralph/squad.toml", "Wrote plan.md")
			var named []string
			for _, match := range notCovered.FindAllStringSubmatch(result.Stdout, -1) {
				named = append(named, match[1])
			}
			// With no gate, every manifest is named.
			if p.gate != "" {
				testkit.Equal(t, "not covered", strings.Join(named, ", "), p.named)
			} else if len(named) == 0 && len(p.files) > 0 {
				t.Errorf("no manifest is named:\n%s", result.Stdout)
			}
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
