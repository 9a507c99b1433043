package starter

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/ralph-squad/ralph/internal/base/shell"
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
	// testInMembers is the same, and goes on after a package fails.
	testInMembers string
	// exec runs a program that is installed, and separator comes before the arguments of a script.
	exec      string
	separator string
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
		testInMembers: "npm run %s --workspaces --if-present",
		exec:          "npx --no-install",
		separator:     " --",
	}
	pnpm = packageManager{
		program:       "pnpm",
		locks:         []string{"pnpm-lock.yaml"},
		installLocked: "pnpm install --frozen-lockfile",
		install:       "pnpm install --no-frozen-lockfile",
		updateLock:    "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
		runInMembers:  "pnpm --recursive run %s",
		testInMembers: "pnpm --recursive --no-bail run %s",
		exec:          "pnpm exec",
		settings:      []string{"pnpm-workspace.yaml", ".pnpmfile.*"},
	}
	yarnClassic = packageManager{
		program:       "yarn",
		locks:         []string{"yarn.lock"},
		installLocked: "yarn install --frozen-lockfile",
		install:       "yarn install --no-lockfile",
		updateLock:    "yarn install --ignore-scripts",
		// Yarn's own command fails on a package that lacks the script.
		runInMembers:  npm.runInMembers,
		testInMembers: npm.testInMembers,
		exec:          "yarn run",
		settings:      []string{".yarnrc"},
	}
	yarnBerry = packageManager{
		program:       "yarn",
		locks:         []string{"yarn.lock"},
		installLocked: "yarn install --immutable",
		install:       "yarn install --no-immutable",
		updateLock:    "yarn install --mode=update-lockfile",
		runInMembers:  "yarn workspaces foreach --all --topological-dev run %s",
		testInMembers: "yarn workspaces foreach --all run %s",
		exec:          "yarn run",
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
		testInMembers: "bun run --filter '*' %s",
		exec:          "bun run",
		settings:      []string{"bunfig.toml"},
	}
)

// packageJSON is what we read of a package's manifest.
type packageJSON struct {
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

// nodeWorkspace is what we read of pnpm-workspace.yaml, with the packages that the manifest lists.
type nodeWorkspace struct {
	Packages []string `yaml:"packages"`
	Injects  bool     `yaml:"injectWorkspacePackages"`
}

func refineNode(f folder, r *recipe) {
	root := readPackage(f)
	workspace := readWorkspace(f)
	var members []packageJSON
	for _, manifest := range f.find("*/**/package.json") {
		if workspace.includes(path.Dir(manifest)) {
			members = append(members, readPackage(f.at(path.Dir(manifest))))
		}
	}
	manager := findPackageManager(f, root)

	r.gate = nodeGate(manager, root, members)
	if f.has("nx.json") && root.checkScript(testScripts) == "" {
		r.gate = []string{"CI=true " + manager.exec + " nx run-many --targets=build,typecheck,lint,test"}
	}
	r.setup = []string{manager.install}
	if slices.ContainsFunc(manager.locks, f.has) {
		r.setup = []string{manager.installLocked}
		r.lock = lockFile{paths: manager.locks, manifests: []string{"**/package.json"}, run: manager.updateLock}
	}
	r.inputs = slices.Concat(r.inputs, manager.locks, manager.settings)
	r.cache = append(r.cache, manager.cache...)
	r.readsSources = workspace.Injects || slices.ContainsFunc(append(members, root), packageJSON.installReadsSources)
}

func readPackage(f folder) packageJSON {
	var manifest packageJSON
	_ = json.Unmarshal([]byte(f.read("package.json")), &manifest) // the package manager reports a bad one
	return manifest
}

func readWorkspace(f folder) nodeWorkspace {
	var workspace nodeWorkspace
	_ = yaml.Unmarshal([]byte(f.read("pnpm-workspace.yaml")), &workspace) // pnpm reports a bad one
	workspace.Packages = slices.Concat(readPackage(f).Workspaces, workspace.Packages)
	return workspace
}

func (w nodeWorkspace) includes(dir string) bool {
	isMember := false
	for _, pattern := range w.Packages {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		matches, _ := doublestar.Match(path.Clean(pattern), dir) // a bad pattern matches nothing
		if matches {
			isMember = !excludes
		}
	}
	return isMember
}

// isNodeMember is also true of a manifest with neither scripts nor dependencies, such as {"type": "module"}.
func isNodeMember(outer, inner folder) bool {
	manifest := readPackage(inner)
	isMarker := len(manifest.Scripts)+len(manifest.Dependencies)+len(manifest.DevDependencies) == 0
	return isMarker && !inner.has("{nx.json,pnpm-workspace.yaml}") && len(manifest.Workspaces) == 0 ||
		readWorkspace(outer).includes(outer.pathTo(inner))
}

// findPackageManager returns the one that the manifest names, or else the one whose files are there.
func findPackageManager(f folder, root packageJSON) packageManager {
	name, version, _ := strings.Cut(root.PackageManager, "@")
	yarn := yarnClassic
	namesBerry := name == "yarn" && !strings.HasPrefix(version, "1.")
	if namesBerry || f.has(".yarnrc.yml") || f.holds("yarn.lock", "\n__metadata:") {
		yarn = yarnBerry
	}
	managers := []packageManager{pnpm, yarn, bun, npm}
	for _, isChosen := range []func(packageManager) bool{
		func(m packageManager) bool { return m.program == name },
		func(m packageManager) bool { return slices.ContainsFunc(m.locks, f.has) },
		func(m packageManager) bool { return slices.ContainsFunc(m.settings, f.has) },
	} {
		if i := slices.IndexFunc(managers, isChosen); i >= 0 {
			return managers[i]
		}
	}
	return npm
}

var (
	// buildNothing holds the usual programs of an install script that read no source file.
	buildNothing = strings.Fields("husky simple-git-hooks lefthook only-allow patch-package is-ci true exit echo")
	localVersion = regexp.MustCompile(`^(file:|\.\.?/)`)
)

// installReadsSources reports whether an install copies a folder of the repository, or runs a script that may read one.
func (m packageJSON) installReadsSources() bool {
	for _, versions := range []map[string]string{m.Dependencies, m.DevDependencies, m.OptionalDependencies} {
		if slices.ContainsFunc(slices.Collect(maps.Values(versions)), localVersion.MatchString) {
			return true
		}
	}
	for _, dependency := range m.DependenciesMeta {
		if dependency.Injected {
			return true
		}
	}
	calls := shell.Calls(m.Scripts["preinstall"], m.Scripts["install"], m.Scripts["postinstall"], m.Scripts["prepare"])
	return slices.ContainsFunc(calls, func(c shell.Call) bool { return !slices.Contains(buildNothing, c[0]) })
}
