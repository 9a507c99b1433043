//go:build toolchains

package toolchains

import "testing"

func TestNextestMustGoOnAfterAKnownFailure(t *testing.T) {
	r := withTool(t, "nextest", ".gitignore", "target\nCargo.lock\n",
		"Cargo.toml", "[package]\nname = 'app'\nversion = '0.1.0'\n[workspace]\n",
		".config/nextest.toml", "[profile.default.junit]\npath = 'junit.xml'\n",
		"src/lib.rs", "#[test] fn a() { panic!() }\n#[test] fn b() {}\n#[test] fn c() { assert!(true) }\n")
	toolchain{probe: "cargo --version; cc --version"}.useTool(r)
	r.Config("junit = ['target/nextest/*/junit.xml']\nallow_known_failures = true\ncheck_retries = 0")
	plan := r.Plan("- Break ´run: sed -i s/true/false/ src/lib.rs´\n- Harmless ´run: touch a´")
	r.Ralph("run", "--gate=cargo nextest run -j1", plan).Want(2, "--no-fail-fast")
	r.Ralph("run", "--gate=cargo nextest run -j1 --no-fail-fast", "--json", "--attempts=1", plan).
		Want(1).JSON().Outcomes("failed landed")
}

func TestPnpmMustGoOnAfterAKnownFailure(t *testing.T) {
	manifest := func(name string) string {
		return `{"name": "` + name + `", "scripts": {"test": "node --test --test-reporter=junit --test-reporter-destination=junit.xml"}}`
	}
	const tests = "const test = require('node:test'); test('first', () => require('assert')(OK)); test('second', () => {})\n"
	r := withTool(t, "pnpm10", ".gitignore", "junit.xml\n", "package.json", "{}", "pnpm-workspace.yaml", "packages: [a, b]\n",
		"a/package.json", manifest("a"), "a/a.test.js", "const OK = false; "+tests,
		"b/package.json", manifest("b"), "b/b.test.js", "const OK = true; "+tests)
	r.Env = append(r.Env, "npm_config_update_notifier=false", "npm_config_workspace_concurrency=1")
	r.Config("junit = ['*/junit.xml']\nallow_known_failures = true\ncheck_retries = 0\nsetup = []")
	plan := r.Plan("- Break ´run: sed -i s/true/false/ b/b.test.js´\n- Harmless ´run: touch c´")
	r.Ralph("run", "--gate=pnpm --recursive run test", plan).Want(2, "--no-bail")
	r.Ralph("run", "--gate=pnpm --recursive --no-bail run test", "--json", "--attempts=1", plan).
		Want(1).JSON().Outcomes("failed landed")
}
