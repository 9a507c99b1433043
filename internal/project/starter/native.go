package starter

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/modfile"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
)

// This file has what the table cannot say of Go, Rust, Gradle and make.

func refineGo(f folder, r *recipe) {
	// A module that only pins the versions of tools has no package, and `go test` fails there.
	isCode := func(file string) bool { return path.Base(file) != "tools.go" }
	if !f.isTop() && !slices.ContainsFunc(f.find("**/*.go"), isCode) {
		return
	}
	program := "go"
	packages := "./..."
	switch {
	case f.has("go.work"):
		// In a workspace, ./... leaves out the other modules, and `go mod tidy` does not see them.
		packages = "$(go list -m -f '{{.Path}}/...')"
		r.lock = lockFile{}
	case slices.ContainsFunc(f.above(), func(outer folder) bool { return outer.has("go.work") }):
		program = "GOWORK=off go"
	case f.has("vendor/modules.txt"):
		r.lock = lockFile{[]string{"go.sum", "vendor"}, []string{"go.mod"}, "go mod tidy && go mod vendor"}
	default:
		// The first dependency brings the file.
		r.lock = lockFile{[]string{"go.sum"}, []string{"go.mod"}, "go mod tidy"}
	}
	r.gate = []string{program + " build " + packages, program + " test -count=1 " + packages}
}

func isGoMember(outer, inner folder) bool {
	work, err := modfile.ParseWork("go.work", []byte(outer.read("go.work")), nil)
	return err == nil && slices.ContainsFunc(work.Use, func(use *modfile.Use) bool {
		return path.Clean(use.Path) == outer.pathTo(inner)
	})
}

// isGoTestModule is true of a module that has tests, and takes another from the repository.
func isGoTestModule(f folder) bool {
	return !strings.Contains(f.dir, "testdata") && f.holds("go.mod", `=>\s*\.\.`) && f.has("**/*_test.go")
}

// refineRust names the features that `cargo test` leaves off. They may exclude each other, so none is turned on.
func refineRust(f folder, r *recipe) {
	var manifest struct{ Features map[string][]string }
	_ = toml.Unmarshal([]byte(f.read("Cargo.toml")), &manifest) // cargo reports a bad one
	on := []string{"default"}
	for i := 0; i < len(on); i++ {
		on = text.Distinct(append(on, manifest.Features[on[i]]...))
	}
	off := slices.DeleteFunc(slices.Sorted(maps.Keys(manifest.Features)), func(feature string) bool {
		return slices.Contains(on, feature)
	})
	if len(off) > 0 {
		r.gap = "no test runs with the features " + text.Line(text.List(off, 5), 200)
	}
}

// cargoWorkspace returns the table [workspace] of a Cargo.toml, or nil.
func cargoWorkspace(f folder) *struct{ Exclude []string } {
	var manifest struct{ Workspace *struct{ Exclude []string } }
	_ = toml.Unmarshal([]byte(f.read("Cargo.toml")), &manifest) // cargo reports a bad one
	return manifest.Workspace
}

// isCargoMember needs no list of members: cargo refuses a crate in a workspace that is neither in it nor out.
func isCargoMember(outer, inner folder) bool {
	workspace := cargoWorkspace(outer)
	return workspace != nil && cargoWorkspace(inner) == nil && !glob.Match(workspace.Exclude, outer.pathTo(inner))
}

// refineGradle leaves out a lone script that packages another folder's code.
func refineGradle(f folder, r *recipe) {
	if !f.isTop() && !f.has("{gradlew,**/src/**}") {
		r.gate = nil
	}
}

// isGradleMember is false of a build of its own, unless the outer one includes that.
func isGradleMember(outer, inner folder) bool {
	const settings = "settings.gradle{,.kts}"
	isIncluded := path.Base(inner.dir) == "buildSrc" || outer.lists(settings, inner)
	return isIncluded || !inner.has("gradlew") && !inner.has(settings)
}

var makeRule = regexp.MustCompile(`(?m)^([a-z][a-z -]*)::?([^=:\n][^\n]*)?$`)

func refineMake(f folder, r *recipe) {
	r.isLastResort = true
	prerequisites := map[string]string{}
	for _, rule := range makeRule.FindAllStringSubmatch(f.read("{GNUmakefile,makefile,Makefile}"), -1) {
		needs, _, _ := strings.Cut(rule[2], "#")
		for target := range strings.FieldsSeq(rule[1]) {
			prerequisites[target] += strings.TrimSpace(needs)
		}
	}
	test := firstKey(prerequisites, "test", "check")
	if test == "" {
		return
	}
	if prerequisites[test] == "" && firstKey(prerequisites, "all") != "" {
		r.gate = append(r.gate, "make all")
	}
	for _, target := range []string{"typecheck", "lint"} {
		if firstKey(prerequisites, target) != "" {
			r.gate = append(r.gate, "make "+target)
		}
	}
	r.gate = append(r.gate, "make "+test)
}
