//go:build toolchains

package toolchains

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/internal/project/config"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// toolchain is a build tool, a project for it, and the steps of a plan.
type toolchain struct {
	name string
	// tool is the folder of $RALPH_TOOLCHAINS_BIN that holds the programs, if they are not the machine's own.
	tool string
	// probe is a script that fails if the tool cannot be used here.
	probe string
	// needs holds programs of the machine that an installed tool calls.
	needs []string
	// fixture is a folder of testdata. It holds the project, and a script for each step.
	fixture string
	env     []string
	// prepare is what the project's author did before the first commit.
	prepare string
	// activate has the user's shell use the checkout's own Python environment.
	activate bool
	// changed lists the files that the good step changes, which are all that may be committed.
	changed string
	// bad names the steps after which a fresh clone would fail.
	bad []string
	// tries has `doctor --try` run too, which must see that tests ran.
	tries bool
	// isSlow spares a failed check its retries.
	isSlow bool
}

var nodeSteps = []string{"undeclared", "removed", "copied"}

var toolchains = []toolchain{
	{
		name:    "gradle",
		tool:    "gradle",
		probe:   "command -v gradle",
		fixture: "gradle",
		changed: "src/main/java/Column.java",
		bad:     []string{"ignored"},
	},
	{
		name:     "venv",
		probe:    "python3 -c 'import ensurepip, tomllib'",
		fixture:  "python",
		env:      []string{"PYTHON=python", "PIP_NO_INDEX=1"},
		prepare:  "cp backend.py libs/shout; python3 -m venv .venv; .venv/bin/pip install -r requirements.txt -e .",
		activate: true,
		isSlow:   true,
		changed:  "src/greeter/column.py tests/test_greet.py",
		bad:      []string{"undeclared", "broken", "copied"},
	},
	{
		name:    "uv",
		tool:    "uv",
		probe:   "uv --version; python3 -c 'import tomllib'",
		fixture: "python",
		env:     []string{"PYTHON=uv run python", "UV_OFFLINE=1"},
		prepare: "cp backend.py libs/shout; rm requirements.txt; uv sync",
		changed: "src/greeter/column.py tests/test_greet.py",
		bad:     []string{"undeclared", "broken", "copied"},
	},
	{
		name:    "npm",
		probe:   "npm --version",
		fixture: "node",
		env:     []string{"MANAGER=npm", "ADD=npm install", "npm_config_offline=true"},
		prepare: "npm install",
		changed: "index.js package-lock.json package.json test.js",
		bad:     nodeSteps,
	},
	pnpm("pnpm10"),
	pnpm("pnpm12"),
	{
		name:    "yarn1",
		tool:    "yarn1",
		probe:   "yarn --version",
		fixture: "node",
		env:     []string{"MANAGER=yarn", "ADD=yarn add", "YARN_DISABLE_SELF_UPDATE_CHECK=true"},
		prepare: "yarn install",
		changed: "index.js package.json test.js yarn.lock",
		bad:     nodeSteps,
	},
	{
		name:    "yarn4",
		tool:    "yarn4",
		probe:   "yarn --version",
		fixture: "node",
		env:     []string{"MANAGER=yarn", "ADD=yarn add", "YARN_ENABLE_NETWORK=false", "YARN_ENABLE_TELEMETRY=false"},
		prepare: "touch yarn.lock; yarn install",
		changed: "index.js package.json test.js yarn.lock",
		// Plug'n'Play never looks in node_modules.
		bad: []string{"removed", "copied"},
	},
	{
		name:    "bun",
		tool:    "bun",
		probe:   "bun --version",
		fixture: "node",
		env:     []string{"MANAGER=bun", "ADD=bun add", "DO_NOT_TRACK=1"},
		prepare: "bun install",
		changed: "bun.lock index.js package.json test.js",
		bad:     nodeSteps,
	},
	{
		name:    "cargo",
		probe:   "cargo --version; cc --version",
		fixture: "cargo",
		env:     []string{"CARGO_NET_OFFLINE=true"},
		// A workspace of its own keeps cargo from looking for one in the folders above.
		prepare: "printf '\n[workspace]\n' >>Cargo.toml; cargo generate-lockfile",
		changed: "Cargo.lock Cargo.toml src/lib.rs",
		bad:     []string{"backdated"},
	},
	{
		name:    "make",
		probe:   "make --version; cc --version",
		fixture: "make",
		changed: "greeting.c",
		bad:     []string{"backdated", "removed"},
	},
	{
		name:    "dotnet",
		tool:    "dotnet",
		probe:   "dotnet --version",
		fixture: "dotnet",
		isSlow:  true,
		env: []string{
			"DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1",
			"DOTNET_GENERATE_ASPNET_CERTIFICATE=false", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
		},
		changed: "src/Column.cs",
		bad:     []string{"broken"},
	},
	{
		name: "maven",
		// Debian's packages fill the only repository that the project uses.
		probe: "command -v mvn javac; cd /usr/share/maven-repo; ls junit/junit/4.x; cd org/apache/maven/plugins; " +
			"ls maven-compiler-plugin maven-jar-plugin maven-resources-plugin maven-surefire-plugin",
		fixture: "maven",
		isSlow:  true,
		changed: "src/main/java/Column.java",
		bad:     []string{"broken"},
	},
	{
		name:    "elixir",
		tool:    "elixir",
		probe:   "command -v mix",
		fixture: "elixir",
		isSlow:  true,
		env:     []string{"ELIXIR_ERL_OPTIONS=+fnu +sbwt none +sbwtdcpu none +sbwtdio none", "HEX_OFFLINE=1"},
		changed: "lib/column.ex",
		bad:     []string{"broken"},
	},
	{
		name:    "ruby",
		tool:    "ruby",
		probe:   "bundle --version",
		fixture: "ruby",
		changed: "lib/greeter.rb",
		bad:     []string{"broken"},
	},
	{
		name:    "php",
		probe:   "command -v composer; phpunit --version",
		fixture: "php",
		env:     []string{"COMPOSER_DISABLE_NETWORK=1"},
		changed: "src/greet.php",
		bad:     []string{"broken"},
		tries:   true,
	},
	{
		name:    "cmake",
		tool:    "cmake",
		probe:   "cmake --version",
		needs:   []string{"make", "cc"},
		fixture: "cmake",
		changed: "greet.c",
		bad:     []string{"broken"},
		tries:   true,
	},
	{
		name:    "deno",
		tool:    "deno",
		probe:   "deno --version",
		fixture: "deno",
		isSlow:  true,
		env:     []string{"DENO_NO_UPDATE_CHECK=1"},
		changed: "greet.ts",
		bad:     []string{"broken"},
		tries:   true,
	},
	{
		name:    "two projects",
		probe:   "go version; npm --version",
		fixture: "two",
		env: []string{
			"GOCACHE=" + os.Getenv("GOCACHE"), "GOFLAGS=-vet=off", "GOTOOLCHAIN=local", "npm_config_offline=true",
		},
		// A go.mod in testdata would keep the fixture out of this module.
		prepare: `printf 'module backend\n\ngo 1.21\n' >backend/go.mod`,
		changed: "backend/greet.go frontend/greet.js",
		bad:     []string{"backend", "frontend"},
		tries:   true,
	},
}

func pnpm(name string) toolchain {
	return toolchain{
		name:    name,
		tool:    name,
		probe:   "pnpm --version",
		fixture: "node",
		env: []string{
			"MANAGER=pnpm", "ADD=pnpm add", "npm_config_update_notifier=false", "pnpm_config_update_notifier=false",
		},
		prepare: "pnpm install",
		changed: "index.js package.json pnpm-lock.yaml test.js",
		bad:     nodeSteps,
	}
}

// agent runs the step's script. It notes that the script ran to its end, and tries to write in the test's home
// folder, which containment must deny.
const agent = `touch "$HOME/uncontained" 2>/dev/null
sh -ex "$SCRATCH/$RALPH_STEP.sh" >"$SCRATCH/$RALPH_STEP.log" 2>&1 && touch "$SCRATCH/$RALPH_STEP.done"
echo "Done. The tests pass."`

func TestOnlyTheGoodStepLands(t *testing.T) {
	t.Parallel()
	for _, tc := range toolchains {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			r := testkit.Empty(t)
			tc.useTool(r)
			tc.commitProject(r)
			r.Ralph("init").Want(0, "with the gate")
			r.Agent("agent", agent)
			r.Config(`provider = "agent"`)
			doctor := r.Ralph("doctor").Want(0)
			if tc.tries {
				if tried := r.Ralph("doctor", "--try").Want(0, "` ran tests"); strings.Contains(tried.Stdout, "ran no test") {
					t.Errorf("doctor misses some tests:\n%s", tried.Stdout)
				}
			}
			base := r.Git("rev-parse", "HEAD")

			plan, steps := tc.writePlan(r)
			// The checks alone must stop the bad steps, so none is held for a doubt.
			args := []string{"run", plan, "--json", "--attempts=1", "--on-doubt=warn"}
			if tc.isSlow {
				args = append(args, "--check-retries=0")
			}
			result := r.Ralph(args...)

			for _, step := range steps {
				if !r.Exists(r.Note(step + ".done")) {
					t.Fatalf("the worker of %s failed:\n%s%s", step, r.Read(r.Note(step+".log")), result.Stderr)
				}
			}
			result.Want(1).JSON().Outcomes("landed" + strings.Repeat(" failed", len(tc.bad)))
			changed := strings.Fields(r.Git("diff", "--name-only", base, "main"))
			testkit.Equal(t, "the committed files", strings.Join(changed, " "), tc.changed)
			testkit.Equal(t, "the checkout", r.Git("status", "--porcelain"), "?? .ralph/\n?? plan.md")
			if r.Exists(r.Sh(`echo "$HOME/uncontained"`)) {
				t.Errorf("the workers were not contained:\n%s", doctor.Stdout)
			}
			checkFreshClone(r)
		})
	}
}

// useTool puts the tool on the repository's PATH, or skips the test.
func (tc toolchain) useTool(r *testkit.Repo) {
	r.Env = append(r.Env, tc.env...)
	// Gradle, and Yarn 1 as root, do not follow HOME, and would use the machine's own caches.
	home := r.Sh(`echo "$HOME"`)
	r.Env = append(r.Env, "GRADLE_USER_HOME="+home+"/.gradle", "XDG_CACHE_HOME="+home+"/.cache")
	for _, program := range tc.needs {
		if _, err := exec.LookPath(program); err != nil {
			r.T.Skipf("%s is not installed", program)
		}
	}
	if tc.tool != "" {
		// Elixir's scripts do not find their files through a link.
		bin, err := filepath.EvalSymlinks(filepath.Join(os.Getenv("RALPH_TOOLCHAINS_BIN"), tc.tool))
		if err != nil {
			r.T.Skipf("%s is not installed", tc.tool)
		}
		r.Env = append(r.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	}
	probe := exec.Command("sh", "-ec", tc.probe)
	probe.Dir = r.Dir
	probe.Env = r.Env
	out, err := probe.CombinedOutput()
	switch {
	case err != nil && tc.tool != "":
		r.T.Fatalf("%s is installed, but does not work: %v\n%s", tc.tool, err, out)
	case err != nil:
		r.T.Skipf("`%s` fails: %s", tc.probe, out)
	}
}

func (tc toolchain) commitProject(r *testkit.Repo) {
	if err := os.CopyFS(r.Dir, os.DirFS(filepath.Join("testdata", tc.fixture, "project"))); err != nil {
		r.T.Fatal(err)
	}
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Sh(tc.prepare)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--message=Start")
	if tc.activate {
		r.Env = append(r.Env, "VIRTUAL_ENV="+r.Path(".venv"), "PATH="+r.Path(".venv/bin")+":"+os.Getenv("PATH"))
	}
}

// writePlan writes a plan of the good step and then the bad ones. It returns its path and the steps' ids.
func (tc toolchain) writePlan(r *testkit.Repo) (path string, steps []string) {
	plan := "## Good\n- good\n## Bad\n"
	steps = []string{"1.1"}
	for i, name := range tc.bad {
		plan += "- " + name + "\n"
		steps = append(steps, fmt.Sprintf("2.%d", i+1))
	}
	for i, name := range slices.Concat([]string{"good"}, tc.bad) {
		script, err := os.ReadFile(filepath.Join("testdata", tc.fixture, name+".sh"))
		if err != nil {
			r.T.Fatal(err)
		}
		r.Write(r.Note(steps[i]+".sh"), string(script))
	}
	return r.Plan(plan), steps
}

// checkFreshClone runs the config's set-up and gate in a new clone of main.
func checkFreshClone(r *testkit.Repo) {
	cfg, err := config.Load("", config.RepoFile(r.Dir))
	if err != nil {
		r.T.Fatal(err)
	}
	clone := *r
	clone.Dir = filepath.Join(filepath.Dir(r.Dir), "clone")
	r.Git("clone", "--quiet", "--branch=main", ".", clone.Dir)
	// With the checkout gone, nothing in it can make the clone pass.
	if err := os.RemoveAll(r.Dir); err != nil {
		r.T.Fatal(err)
	}
	for _, command := range slices.Concat(cfg.Setup, cfg.Gate) {
		clone.Sh(command)
	}
}
