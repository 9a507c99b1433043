package starter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/shell"
)

// This file chooses which of a package's scripts make the gate.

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
	if name := root.checkScript(lintScripts); name != "" && !root.callsFixers(name, members) {
		lint = unlessTestRunsIt(lintScripts)
	}
	tests := nodeTests(manager, root, members)
	gate := []string{command(buildScripts), types, lint, tests}
	if root.runs(test, "build") {
		// The other checks may need what is built.
		gate = []string{tests, types, lint}
	}
	return slices.DeleteFunc(gate, func(command string) bool { return command == "" })
}

// onlyCallsMembers matches a script that has pnpm run the packages' tests, which stops at the first that fails.
var onlyCallsMembers = regexp.MustCompile(`^pnpm( run)? (-r|--recursive)( run)? test$`)

// nodeTests returns the command that runs all of a project's tests once, or "".
func nodeTests(manager packageManager, root packageJSON, members []packageJSON) string {
	// Without this, Vitest 2 and react-scripts wait for changes for ever, even with no terminal.
	const once = "CI=true "
	name := root.checkScript(testScripts)
	if name == "" || onlyCallsMembers.MatchString(root.Scripts[name]) {
		if shared := sharedScript(members, testScripts); shared != "" {
			return once + fmt.Sprintf(manager.testInMembers, shared)
		}
	}
	if name == "" {
		return ""
	}
	command := once + manager.program + " run " + name
	if flags := root.missingTestFlags(name); len(flags) > 0 {
		command += manager.separator + " " + strings.Join(flags, " ")
	}
	return command
}

// testFlags holds the flags without which a runner never ends, needs a screen, or stops at the first failure.
var testFlags = []struct{ runner, flag, withPackage string }{
	{runner: `ng test`, flag: "--watch=false"},
	{runner: `ng test`, flag: "--browsers=ChromeHeadless", withPackage: "karma-chrome-launcher"},
	{runner: `karma start`, flag: "--single-run"},
	{runner: `turbo`, flag: "--continue"},
	{runner: `lerna run`, flag: "--no-bail"},
}

// missingTestFlags returns the flags that the last command of a script lacks.
func (m packageJSON) missingTestFlags(name string) []string {
	calls := shell.Calls(m.Scripts[name])
	if len(calls) == 0 {
		return nil
	}
	last := strings.Join(calls[len(calls)-1], " ") + " "
	var flags []string
	for _, row := range testFlags {
		flagName, _, _ := strings.Cut(strings.TrimPrefix(row.flag, "--"), "=")
		endsScript := strings.Contains(" "+last, " "+row.runner+" ")
		isSettled := strings.Contains(last, flagName) || strings.Contains(last, " -- ")
		if endsScript && !isSettled && (row.withPackage == "" || m.DevDependencies[row.withPackage] != "") {
			flags = append(flags, row.flag)
		}
	}
	return flags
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
	return slices.ContainsFunc(shell.Calls(m.Scripts["pre"+outer], m.Scripts[outer]), func(c shell.Call) bool {
		isManager := slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, c[0])
		return isManager && strings.TrimPrefix(strings.Join(c[1:], " "), "run ") == inner
	})
}

// callsFixers reports whether a script calls those of the same name in the members, one of which rewrites files.
func (m packageJSON) callsFixers(name string, members []packageJSON) bool {
	isFixer := func(member packageJSON) bool { return isNoCheck.MatchString(member.Scripts[name]) }
	return slices.Contains(shell.Words(m.Scripts[name]), name) && slices.ContainsFunc(members, isFixer)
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
