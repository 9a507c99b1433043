//go:build toolchains

package toolchains

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// newCrate returns a program that greets, with the config that init writes.
func newCrate(t *testing.T) *testkit.Repo {
	r := testkit.New(t,
		".gitignore", "/target\n",
		"Cargo.toml", "[package]\nname = \"app\"\nversion = \"1.0.0\"\nedition = \"2021\"\n[workspace]\n",
		"src/main.rs", "mod util;\nfn main() { println!(\"{}\", util::GREETING); }\n",
		"src/util.rs", "pub const GREETING: &str = \"hello\";\n",
		// With a test of this kind, `cargo test` builds the program too.
		"tests/builds.rs", "#[test]\nfn builds() {}\n")
	toolchain{probe: "cargo --version; cc --version", env: []string{"CARGO_NET_OFFLINE=true"}}.useTool(r)
	r.Sh("cargo generate-lockfile --quiet; git add Cargo.lock; git commit -qm Lock")
	r.Ralph("init").Want(0, "cargo test")
	return r
}

func TestCargoMeetsAModuleInTwoFiles(t *testing.T) {
	t.Parallel()
	r := newCrate(t)
	plan := r.Plan("- Move it ´run: mkdir src/util; cp src/util.rs src/util/mod.rs´\n")
	r.Ralph("run", "--json", "--attempts=1", plan).Want(1, "E0761").JSON().Outcomes("failed")
}

func TestCargosOldProgramPassesNoRetry(t *testing.T) {
	t.Parallel()
	r := newCrate(t)
	plan := r.Plan("- Reword it ´run: sed -i s/hello/bye/ src/util.rs´ ´accept: target/debug/app | grep hello´\n")
	run := r.Ralph("run", "--json", "--attempts=1", plan).Want(1).JSON().Outcomes("failed")
	testkit.Equal(t, "flakes", len(run.Flakes), 0)
}

// With its build info from a cache, tsc believes that dist is there already.
func TestTscsBuildInfoHoldsNoGoodStepBack(t *testing.T) {
	t.Parallel()
	r := testkit.New(t,
		".gitignore", "node_modules/\ndist/\n",
		"tsconfig.json", `{"include": ["src"], "compilerOptions": {"outDir": "dist", "lib": ["es5"], "types": [],
			"incremental": true, "tsBuildInfoFile": "node_modules/.cache/tsbuildinfo"}}`,
		"src/main.ts", "export const main = 1;\n")
	toolchain{tool: "tsc", probe: "tsc --version"}.useTool(r)
	r.Config(`cache = ["node_modules"]` + "\n" + `gate = ["tsc", "node dist/main.js"]`)
	plan := r.Plan(`
1. One ´run: echo 'export const one = 1;' >src/one.ts´ ´accept: tsc && node dist/main.js´
2. Two ´run: echo 'export const two = 2;' >src/two.ts´ ´accept: tsc && node dist/main.js´
`)
	r.Ralph("run", "--json", "--attempts=1", "--jobs=1", plan).Want(0).JSON().Outcomes("landed landed")
}
