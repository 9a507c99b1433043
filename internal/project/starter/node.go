package starter

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

// packageManager is how one of Node's package managers is used.
type packageManager struct {
	program string
	locks   []string
	// installLocked fails if the lock file is out of date. install is for a project that has none.
	installLocked string
	install       string
	// updateLock brings the lock file up to date with the manifests.
	updateLock string
	// runInMembers is the command, with %s for a script, that runs the script in a workspace's packages.
	runInMembers string
	// settings holds the patterns of the other files that an install reads.
	settings []string
	cache    []string
}

var (
	npm = packageManager{
		program:       "npm",
		locks:         []string{"package-lock.json", "npm-shrinkwrap.json"},
		installLocked: "npm ci --no-audit --no-fund",
		install:       "npm install --no-package-lock --no-audit --no-fund",
		updateLock:    "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
		runInMembers:  "npm run %s --workspaces --if-present",
	}
	pnpm = packageManager{
		program:       "pnpm",
		locks:         []string{"pnpm-lock.yaml"},
		installLocked: "pnpm install --frozen-lockfile",
		install:       "pnpm install --no-frozen-lockfile",
		updateLock:    "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
		runInMembers:  "pnpm --recursive run %s",
		settings:      []string{"pnpm-workspace.yaml", ".pnpmfile.*"},
	}
	yarnClassic = packageManager{
		program:       "yarn",
		locks:         []string{"yarn.lock"},
		installLocked: "yarn install --frozen-lockfile",
		install:       "yarn install --no-lockfile",
		updateLock:    "yarn install --ignore-scripts",
		// Yarn's own command fails on a package that lacks the script.
		runInMembers: npm.runInMembers,
		settings:     []string{".yarnrc"},
	}
	yarnBerry = packageManager{
		program:       "yarn",
		locks:         []string{"yarn.lock"},
		installLocked: "yarn install --immutable",
		install:       "yarn install --no-immutable",
		updateLock:    "yarn install --mode=update-lockfile",
		runInMembers:  "yarn workspaces foreach --all --topological-dev run %s",
		settings:      []string{".yarnrc.yml", ".yarn/{cache,patches,plugins,releases}"},
		cache:         []string{".yarn/install-state.gz", ".yarn/unplugged"},
	}
	bun = packageManager{
		program:       "bun",
		locks:         []string{"bun.lock", "bun.lockb"},
		installLocked: "bun install --frozen-lockfile",
		install:       "bun install --no-save",
		updateLock:    "bun install --lockfile-only --ignore-scripts",
		runInMembers:  "bun run --filter '*' %s",
		settings:      []string{"bunfig.toml"},
	}
)

// packageJSON is what we read of a package's manifest.
type packageJSON struct {
	path string

	PackageManager       string
	Workspaces           workspacePatterns
	Scripts              map[string]string
	Dependencies         map[string]string
	DevDependencies      map[string]string
	OptionalDependencies map[string]string
	DependenciesMeta     map[string]struct{ Injected bool }
}

// workspacePatterns is written as a list, or as an object with the list in "packages".
type workspacePatterns []string

func (w *workspacePatterns) UnmarshalJSON(data []byte) error {
	var object struct{ Packages []string }
	if json.Unmarshal(data, &object.Packages) != nil {
		_ = json.Unmarshal(data, &object) // the package manager reports any other shape
	}
	*w = object.Packages
	return nil
}

// pnpmWorkspace is what we read of pnpm-workspace.yaml.
type pnpmWorkspace struct {
	Packages []string `yaml:"packages"`
	Injects  bool     `yaml:"injectWorkspacePackages"`
}

func (p project) node() toolchain {
	var workspace pnpmWorkspace
	_ = yaml.Unmarshal([]byte(p.read("pnpm-workspace.yaml")), &workspace) // pnpm reports a bad one
	root := p.packageJSON("package.json")
	members := p.members(slices.Concat(root.Workspaces, workspace.Packages))
	manager := p.packageManager(root)

	t := toolchain{
		name:   "Node",
		gate:   nodeGate(manager, root, members),
		setup:  []string{manager.install},
		inputs: slices.Concat([]string{"**/package.json", "**/.npmrc", "patches"}, manager.locks, manager.settings),
		cache:  slices.Concat([]string{"**/node_modules"}, manager.cache),
	}
	if p.hasLockOf(manager) {
		t.setup = []string{manager.installLocked}
		t.lock = &lockFile{paths: manager.locks, manifests: []string{"**/package.json"}, run: manager.updateLock}
	}
	if workspace.Injects {
		t.readsAnyFile = "pnpm-workspace.yaml has the workspace's packages copied"
	}
	for _, manifest := range slices.Concat(members, []packageJSON{root}) {
		t.addInstallInputs(manifest)
	}
	return t
}

func (p project) packageJSON(path string) packageJSON {
	manifest := packageJSON{path: path}
	_ = json.Unmarshal([]byte(p.read(path)), &manifest) // the package manager reports a bad one
	return manifest
}

// members returns the packages of a workspace.
func (p project) members(patterns []string) []packageJSON {
	var members []packageJSON
	for _, manifest := range p.findCommitted("*/**/package.json") {
		isMember := false
		for _, pattern := range patterns {
			pattern, excludes := strings.CutPrefix(pattern, "!")
			matches, _ := doublestar.Match(path.Clean(pattern), path.Dir(manifest)) // a bad pattern matches nothing
			if matches {
				isMember = !excludes
			}
		}
		if isMember {
			members = append(members, p.packageJSON(manifest))
		}
	}
	return members
}

// packageManager returns the one that the manifest names, or else the one whose files are there.
func (p project) packageManager(root packageJSON) packageManager {
	name, version, _ := strings.Cut(root.PackageManager, "@")
	yarn := yarnClassic
	namesBerry := name == "yarn" && !strings.HasPrefix(version, "1.")
	if namesBerry || p.has(".yarnrc.yml") || strings.Contains(p.read("yarn.lock"), "\n__metadata:") {
		yarn = yarnBerry
	}
	managers := []packageManager{pnpm, yarn, bun, npm}
	for _, manager := range managers {
		if manager.program == name {
			return manager
		}
	}
	for _, manager := range managers {
		if p.hasLockOf(manager) {
			return manager
		}
	}
	for _, manager := range managers {
		if p.has(manager.locks...) || p.has(manager.settings...) {
			return manager
		}
	}
	return npm
}

func (p project) hasLockOf(manager packageManager) bool {
	return slices.ContainsFunc(manager.locks, func(lock string) bool { return p.hasLock("package.json", lock) })
}

var (
	// buildsNothing matches the usual commands of an install script that read no source file.
	buildsNothing = regexp.MustCompile(
		`^((npx|pnpm|yarn|bunx)( exec| -y| --yes)? )?` +
			`(husky|simple-git-hooks|lefthook|only-allow|patch-package|is-ci|true|exit|echo)( |$)`)
	commandSeparator = regexp.MustCompile(`\s*(&&|\|\||;)\s*`)
)

// addInstallInputs notes what an install reads for one package, besides its manifest.
func (t *toolchain) addInstallInputs(manifest packageJSON) {
	for _, versions := range []map[string]string{
		manifest.Dependencies, manifest.DevDependencies, manifest.OptionalDependencies,
	} {
		for _, version := range slices.Sorted(maps.Values(versions)) {
			location, isFile := strings.CutPrefix(version, "file:")
			if isFile || strings.HasPrefix(location, "./") || strings.HasPrefix(location, "../") {
				t.addLocalDependency(manifest.path, location)
			}
		}
	}
	for _, dependency := range manifest.DependenciesMeta {
		if dependency.Injected {
			t.readsAnyFile = manifest.path + " has an injected dependency"
		}
	}
	for _, script := range []string{"preinstall", "install", "postinstall", "prepare"} {
		for _, command := range commandSeparator.Split(manifest.Scripts[script], -1) {
			if command != "" && !buildsNothing.MatchString(command) {
				t.readsAnyFile = "an install runs the script " + script + " of " + manifest.path
			}
		}
	}
}

// The names that projects give to each kind of script, the likeliest first.
var (
	buildScripts = []string{"build"}
	typeScripts  = []string{
		"typecheck", "type-check", "check-types", "check:types", "types:check", "test:types", "lint:types",
		"tsc", "types", "check",
	}
	lintScripts = []string{"lint:check", "lint:ci", "lint", "test:lint"}
	testScripts = []string{"test", "test:ci", "test:unit"}
)

var (
	// isNoCheck matches a script that mends what it finds, never ends, or is npm's placeholder.
	isNoCheck = regexp.MustCompile(
		`\s--(fix|write|apply|apply-unsafe|watch|watchAll)(\s|$)|\bvitest (watch|dev)\b|no test specified`)
	checksTypes = regexp.MustCompile(`\b(tsc|tsgo|tsd|svelte-check|astro check)\b`)
)

// nodeGate returns the commands that build the project, check its types, lint it and test it.
func nodeGate(manager packageManager, root packageJSON, members []packageJSON) []string {
	command := func(names []string) string {
		if script := root.checkScript(names); script != "" {
			return manager.program + " run " + script
		}
		if script := sharedScript(members, names); script != "" {
			return fmt.Sprintf(manager.runInMembers, script)
		}
		return ""
	}
	test := root.checkScript(testScripts)
	unlessTestRunsIt := func(names []string) string {
		if root.runs(test, root.checkScript(names)) {
			return ""
		}
		return command(names)
	}
	types := unlessTestRunsIt(typeScripts)
	lint := ""
	// A package's lint script that the top one never calls is often a template's leftover, and broken.
	if root.checkScript(lintScripts) != "" {
		lint = unlessTestRunsIt(lintScripts)
	}
	tests := command(testScripts)
	if tests != "" {
		// Without this, Vitest 2 and react-scripts wait for changes for ever, even with no terminal.
		tests = "CI=true " + tests
	}
	gate := []string{command(buildScripts), types, lint, tests}
	if root.runs(test, "build") {
		// The other checks may need what is built.
		gate = []string{tests, types, lint}
	}
	return slices.DeleteFunc(gate, func(command string) bool { return command == "" })
}

// checkScript returns the first of the named scripts that can serve as a check, or "".
func (m packageJSON) checkScript(names []string) string {
	for _, name := range names {
		script := m.Scripts[name]
		isVagueName := name == "types" || name == "check"
		if script == "" || isNoCheck.MatchString(script) || isVagueName && !checksTypes.MatchString(script) {
			continue
		}
		return name
	}
	return ""
}

// runs reports whether one of the package's scripts runs another of them, whole.
func (m packageJSON) runs(outer, inner string) bool {
	if outer == "" || inner == "" {
		return false
	}
	call := regexp.MustCompile(`(^|&&)\s*(npm|pnpm|yarn|bun)( run)? ` + regexp.QuoteMeta(inner) + `\s*($|&&)`)
	return call.MatchString(m.Scripts[outer]) || call.MatchString(m.Scripts["pre"+outer])
}

// sharedScript returns the first of the named scripts that can be run as a check throughout a workspace, or "".
func sharedScript(members []packageJSON, names []string) string {
	for _, name := range names {
		defined := 0
		usable := 0
		for _, member := range members {
			if member.Scripts[name] != "" {
				defined++
			}
			if member.checkScript([]string{name}) != "" {
				usable++
			}
		}
		if usable > 0 && usable == defined {
			return name
		}
	}
	return ""
}
