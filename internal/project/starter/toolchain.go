package starter

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

// toolchain is what one language's projects need in a config.
//
// A cache lasts until set-up runs again, and a pass must not rest on an old one. So a folder is a cache only if
// inputs covers all that it is made from, or if its tool notices every change to the sources by itself.
type toolchain struct {
	name   string
	gate   []string
	setup  []string
	inputs []string
	cache  []string
	// readsAnyFile names a part of set-up whose inputs cannot be listed, if there is one.
	readsAnyFile string
	// lock is nil if the project commits no lock file that we know.
	lock *lockFile
}

// addLocalDependency makes a dependency an input if it lies in the repository. An installer copies such a
// dependency, and the copy would hide later edits. The location is relative to the file that declares it.
func (t *toolchain) addLocalDependency(declaredIn, location string) {
	inRepository := path.Join(path.Dir(declaredIn), location)
	isOutside := path.IsAbs(location) || inRepository == ".." || strings.HasPrefix(inRepository, "../")
	switch {
	case isOutside:
	case inRepository == ".":
		t.readsAnyFile = declaredIn + " installs a copy of the whole project"
	default:
		t.inputs = append(t.inputs, glob.Escape(inRepository))
	}
}

func (p project) toolchains() []toolchain {
	var found []toolchain
	if p.has("go.mod") || p.hasLock("go.mod", "go.work") {
		found = append(found, p.golang())
	}
	if p.has("package.json") {
		found = append(found, p.node())
	}
	if p.has("Cargo.toml") {
		found = append(found, p.rust())
	}
	if p.has("pyproject.toml", "setup.py", "requirements*.txt") {
		found = append(found, p.python())
	}
	switch {
	case p.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		found = append(found, p.gradle())
	case p.has("pom.xml"):
		found = append(found, p.maven())
	}
	hasGate := slices.ContainsFunc(found, func(t toolchain) bool { return len(t.gate) > 0 })
	if makefile := p.makefile(); !hasGate && len(makefile.gate) > 0 {
		found = append(found, makefile)
	}
	return found
}

func (p project) golang() toolchain {
	packages := "./..."
	lock := p.goLockFile()
	if p.hasLock("go.mod", "go.work") {
		lock = nil // `go mod tidy` does not see the workspace
		// In a workspace, ./... leaves out the other modules.
		packages = "$(go list -m -f '{{.Path}}/...')"
	}
	return toolchain{
		name: "Go",
		gate: []string{"go build " + packages, "go test -count=1 " + packages},
		lock: lock,
	}
}

func (p project) rust() toolchain {
	fetch := "cargo fetch"
	var lock *lockFile
	if p.hasLock("Cargo.toml", "Cargo.lock") {
		fetch += " --locked"
		lock = &lockFile{paths: []string{"Cargo.lock"}, run: "cargo update --workspace"}
	}
	return toolchain{
		name:  "Rust",
		gate:  []string{"cargo test --workspace"},
		setup: []string{fetch},
		// Cargo never removes what an earlier build script generated.
		inputs: []string{"**/Cargo.toml", "Cargo.lock", "**/build.rs", ".cargo", "rust-toolchain*"},
		cache:  []string{"target"},
		lock:   lock,
	}
}

// gradle keeps no build folder and uses no build cache. With either, Gradle skips a test that reads a changed
// file which the build does not declare.
func (p project) gradle() toolchain {
	return toolchain{
		name: "Gradle",
		gate: []string{p.wrapperOr("gradlew", "gradle") + " build --no-build-cache --console=plain"},
	}
}

// maven keeps no target folder, in which the classes and resources of deleted sources would stay.
func (p project) maven() toolchain {
	return toolchain{
		name: "Maven",
		gate: []string{p.wrapperOr("mvnw", "mvn") + " --batch-mode verify"},
	}
}

// wrapperOr returns the command for the project's own wrapper script, or else the installed program.
func (p project) wrapperOr(wrapper, program string) string {
	switch {
	case p.isExecutable(wrapper):
		return "./" + wrapper
	case p.has(wrapper):
		return "sh " + wrapper
	default:
		return program
	}
}

var makeRule = regexp.MustCompile(`(?m)^([a-z][a-z -]*)::?([^=:\n][^\n]*)?$`)

// makefile keeps nothing, since make takes an old output for a good one.
func (p project) makefile() toolchain {
	prerequisites := map[string]string{}
	for _, rule := range makeRule.FindAllStringSubmatch(p.read("GNUmakefile", "makefile", "Makefile"), -1) {
		needs, _, _ := strings.Cut(rule[2], "#")
		for target := range strings.FieldsSeq(rule[1]) {
			prerequisites[target] += strings.TrimSpace(needs)
		}
	}
	t := toolchain{name: "Make"}
	test := firstKey(prerequisites, "test", "check")
	if test == "" {
		return t
	}
	if prerequisites[test] == "" && firstKey(prerequisites, "all") != "" {
		t.gate = append(t.gate, "make all")
	}
	for _, target := range []string{"typecheck", "lint"} {
		if firstKey(prerequisites, target) != "" {
			t.gate = append(t.gate, "make "+target)
		}
	}
	t.gate = append(t.gate, "make "+test)
	return t
}

// firstKey returns the first of the keys that the map has, or "".
func firstKey[V any](table map[string]V, keys ...string) string {
	for _, key := range keys {
		if _, ok := table[key]; ok {
			return key
		}
	}
	return ""
}
