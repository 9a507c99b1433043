package config

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/shell"
	"github.com/ralph-squad/ralph/internal/base/text"
)

const seesNoChange = "nothing is staged when the gate runs, so `%s` sees no change: " +
	"put `git reset --soft \"$RALPH_BASE\" && ` before it"

var (
	// readsStaged matches a call that looks only at staged files, unless it has one of otherFiles.
	readsStaged = regexp.MustCompile(`^(git hook run( \S+)* pre-commit|(pre-commit|prek) run|lefthook run pre-commit|` +
		`((pnpm|yarn|bun)( exec| run)? )?lint-staged|\S*(hooks|\.husky)/pre-commit)( |$)`)
	otherFiles = regexp.MustCompile(` (-a|--all-files|--files?|--from-ref|--diff)( |=|$)`)
	// stages matches a call that can leave something staged.
	stages = regexp.MustCompile(`^git (reset|update-ref|read-tree|rm) `)
)

// GateWarnings points out each command of a gate that looks only at staged files, of which a check has none.
func GateWarnings(gate []string) []string {
	var warnings []string
	for _, command := range gate {
		for _, call := range shell.Calls(command) {
			line := strings.Join(call, " ")
			if stages.MatchString(line) {
				return warnings
			}
			if readsStaged.MatchString(line) && !otherFiles.MatchString(line) {
				warnings = append(warnings, fmt.Sprintf(seesNoChange, text.Line(line, 200)))
			}
		}
	}
	return warnings
}
