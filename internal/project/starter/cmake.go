package starter

import (
	"regexp"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

const cmakeFiles = "**/{CMakeLists.txt,*.cmake}"

// cmakeTestOption matches a switch that builds the tests, such as FOO_BUILD_TESTS.
var cmakeTestOption = regexp.MustCompile(
	`(?i:option)\s*\(\s*((?:[A-Za-z0-9]+_)?(?:(?:BUILD|ENABLE|WITH)_)?(?:UNIT_?)?TEST(?:S|ING)?)\s`)

func refineCMake(f folder, r *recipe) {
	if !f.isTop() && !f.holds("CMakeLists.txt", `(?i)\bproject\s*\(`) {
		return
	}
	build := "build"
	if f.has("{build,build/**}") {
		build = "cmake-build"
	}
	configure := "cmake -S . -B " + build
	for _, option := range cmakeTestOption.FindAllStringSubmatch(f.read("CMakeLists.txt"), -1) {
		configure += " -D" + option[1] + "=ON"
	}
	r.cache = []string{build}
	r.gate = []string{configure, "cmake --build " + build}
	if f.holds(cmakeFiles, `(?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\b`) {
		r.gate = append(r.gate, "ctest --test-dir "+build+" --output-on-failure")
		if off := cmakeOptionsThatHideTests(f, configure); len(off) > 0 {
			r.gap = "some tests are built only with " + text.List(off, 5)
		}
	} else {
		r.isLastResort = true // as when it builds an extension of Python or Node
	}
}

var (
	cmakeOptionOff = regexp.MustCompile(`(?i)\boption\s*\(\s*(\w+)\s+"[^"]*"(\s+OFF)?\s*\)`)
	cmakeCommand   = regexp.MustCompile(`(?im)^\s*(if|else|elseif|endif|add_test)\s*\(([^)]*)`)
)

// cmakeOptionsThatHideTests returns the options that configure leaves off, and that an add_test depends on.
// They may need hardware or libraries, so none is turned on.
func cmakeOptionsThatHideTests(f folder, configure string) []string {
	isNeeded := map[string]bool{}
	var conditions []string
	for _, command := range cmakeCommand.FindAllStringSubmatch(f.read(cmakeFiles), -1) {
		outer := conditions[:max(0, len(conditions)-1)]
		switch condition := strings.TrimSpace(command[2]); strings.ToLower(command[1]) {
		case "if":
			conditions = append(conditions, condition)
		case "else":
			conditions = append(outer, "")
		case "elseif":
			conditions = append(outer, condition)
		case "endif":
			conditions = outer
		default:
			for _, name := range conditions {
				isNeeded[name] = true
			}
		}
	}
	var off []string
	for _, option := range cmakeOptionOff.FindAllStringSubmatch(f.read("CMakeLists.txt"), -1) {
		if name := option[1]; isNeeded[name] && !strings.Contains(configure, "-D"+name+"=") {
			off = append(off, name)
		}
	}
	return off
}

func isCMakeMember(outer, inner folder) bool {
	return !inner.holds("CMakeLists.txt", `(?i)\bproject\s*\(`) || outer.lists("CMakeLists.txt", inner)
}
