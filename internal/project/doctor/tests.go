package doctor

import (
	"regexp"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// What test runners print. A runner that prints neither gets a warning, and never an ok.
var (
	ranTests = anyOf(
		`\b[1-9]\d* (passed|passing|pass|runs?|examples?|specs?|(doc)?tests?|assertions?|propert(y|ies))\b`,
		`\b(tests|tests run|passed|pass|executed)\b:? +[1-9]`,
		`^ok\s+\S+\s+([\d.]+s|\(cached\))(\s+coverage[^\[\n]*)?$`, // Go
		`^ok [1-9]`,            // TAP
		`failed out of [1-9]`,  // CTest
		`^> Task \S*:test\s*$`, // Gradle
	)
	ranNoTest = anyOf(
		`\bno (tests?|test files|examples|specs)\b`,
		`\b0 (passed|passing|runs|examples|specs|tests)\b`,
		`\b(tests|tests run|executed)\b:? +0\b`,
		`^> Task \S*:test NO-SOURCE`,
	)
	colour = regexp.MustCompile(`\x1b\[[\d;]*m`)
)

func anyOf(expressions ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?im)` + strings.Join(expressions, "|"))
}

// tests says which of the gate's commands ran tests, going by their reports or else by their output.
func (e *examination) tests(gate []squad.CommandTrial) {
	const subject = "tests"
	isTold := false
	for _, command := range gate {
		name := text.Line(command.Command, 200)
		output := colour.ReplaceAllString(command.Output, "")
		switch {
		case command.Tests > 0:
			e.note(subject, OK, "`%s` ran %s", name, text.Count(command.Tests, "test"))
		case ranTests.MatchString(output):
			e.note(subject, OK, "`%s` ran tests", name)
		case ranNoTest.MatchString(output):
			e.note(subject, Warning, "`%s` ran no test, so it would pass a step that breaks one: "+
				"write a test, or mend `gate` in the config", name)
		default:
			continue
		}
		isTold = true
	}
	if !isTold {
		e.note(subject, Warning, "the gate ran no test, or did not say so: "+
			"break a test on a branch, and see that `ralph squad gate BRANCH --no-land` fails")
	}
}
