package examine

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/shell"
)

// This file knows where common languages keep their tests and their runners' settings.

// usualTests is the default of the config's key tests.
var usualTests = slices.Concat(runnerSettings, []string{
	"**/{test,tests,spec,e2e,__tests__,__mocks__,__snapshots__,testdata}/",
	"**/*_{test,spec}.*",
	"**/*.{test,spec}.*",
	"**/*-test.*",
	"**/test_*.*",
	"**/{test,tests}.*",
	"**/*{Test,Tests}.{java,kt,scala,cs,php,swift}",
	"**/*.{snap,snapshot,golden,bats}",
})

// runnerSettings holds the files that tell a runner which tests to run, and how.
// Even a new one can turn old tests off.
var runnerSettings = []string{
	"**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,tox.ini}",
	"**/{jest,vitest,playwright}.{config,setup,workspace}.*",
	"**/{.mocharc.*,.rspec,phpunit.xml,phpunit.xml.dist}",
}

// A restorer returns the new text of a file with the parts that belong to the
// checks as they were. The rest, such as a new dependency, stays.
type restorer func(old, now string, calls []shell.Call) string

// restorerFor returns nil unless a file is of a kind that holds the checks'
// settings among other things.
func restorerFor(file string) restorer {
	switch path.Base(file) {
	case "package.json":
		return restorePackage
	case "pyproject.toml", "setup.cfg":
		return restorePytestSections
	case "Makefile", "makefile", "GNUmakefile":
		return restoreRules
	}
	return nil
}

// restorePackage puts back the runners' settings of a package.json, and the
// scripts that run tests or that a check names.
func restorePackage(old, now string, calls []shell.Call) string {
	before := jsonObject(old)
	after := jsonObject(now)
	for _, runner := range []string{"jest", "mocha", "ava", "c8", "nyc"} {
		was, existed := before[runner]
		if !existed {
			was = "{}"
		}
		now = replaceValue(now, runner, after[runner], was)
	}

	isNamed := func(script string) bool {
		return slices.ContainsFunc(calls, func(c shell.Call) bool { return slices.Contains(c[1:], script) })
	}
	oldScripts := jsonObject(before["scripts"])
	newScripts := jsonObject(after["scripts"])
	restored := after["scripts"]
	for name, was := range oldScripts {
		if !strings.Contains(name, "test") && !isNamed(name) {
			continue
		}
		restored = replaceValue(restored, name, newScripts[name], was)
		// npm runs this one first, so it could rewrite the tests.
		hook := "pre" + name
		if _, existed := oldScripts[hook]; !existed {
			restored = replaceValue(restored, hook, newScripts[hook], `"true"`)
		}
	}
	return replaceValue(now, "scripts", after["scripts"], restored)
}

// jsonObject returns the text of each value of an object, or nothing if it is none.
func jsonObject(source string) map[string]string {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(source), &members) != nil {
		return nil
	}
	texts := map[string]string{}
	for name, value := range members {
		texts[name] = string(value)
	}
	return texts
}

// replaceValue changes the value of a key in JSON text, and keeps its layout,
// which a formatter in the gate may check.
func replaceValue(source, key, from, to string) string {
	if from == "" {
		return source
	}
	member := regexp.MustCompile(`"` + regexp.QuoteMeta(key) + `"\s*:\s*`)
	for _, at := range member.FindAllStringIndex(source, -1) {
		if rest, found := strings.CutPrefix(source[at[1]:], from); found {
			return source[:at[1]] + to + rest
		}
	}
	return source
}

// pytestSection matches pytest's part of a TOML or INI file, up to the next heading.
var pytestSection = regexp.MustCompile(`(?m)^\[tool[.:]pytest\b.*\n(?:(?:[^\[\n].*)?\n)*`)

func restorePytestSections(old, now string, _ []shell.Call) string {
	sectionsOf := func(source string) string {
		return strings.TrimSpace(strings.Join(pytestSection.FindAllString(source+"\n", -1), ""))
	}
	if sectionsOf(old) == sectionsOf(now) {
		return now
	}
	return pytestSection.ReplaceAllString(now+"\n", "") + sectionsOf(old) + "\n"
}

// restoreRules puts back the rules of a Makefile that a check names as its targets.
func restoreRules(old, now string, calls []shell.Call) string {
	for _, c := range calls {
		if c.Program() != "make" {
			continue
		}
		for _, target := range c[1:] {
			name := regexp.QuoteMeta(strings.ToValidUTF8(target, ""))
			rule := regexp.MustCompile(`(?m)^` + name + `\s*:.*(?:\n\t.*)*`)
			was := rule.FindString(old)
			at := rule.FindStringIndex(now)
			if was != "" && at != nil {
				now = now[:at[0]] + was + now[at[1]:]
			}
		}
	}
	return now
}
