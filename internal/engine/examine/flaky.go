package examine

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
)

// Flaky returns, by index, a doubt for each of some steps that may have brought a new flake:
// those that changed tests which its output names or, if it names none, that changed any.
func (e *Examiner) Flaky(flake evidence.Flake, steps []sched.Step) map[int]sched.Doubt {
	scripts := scriptsOf([]string{flake.Command})
	isNamed := func(file string) bool { return strings.Contains(flake.Output, path.Base(file)) }
	named := map[int]sched.Doubt{}
	all := map[int]sched.Doubt{}
	for i, step := range steps {
		tests := slices.DeleteFunc(slices.Clone(step.Attempt.Files), func(file string) bool {
			return !e.isTest(file) && !scripts[file]
		})
		if len(tests) == 0 {
			continue
		}
		all[i] = sched.Doubt{Kind: sched.Flaky, Text: fmt.Sprintf(
			"it changed %s, and `%s`, which had never flaked, then failed and passed on one commit",
			text.List(tests, 5), text.Line(flake.Command, 200))}
		if slices.ContainsFunc(tests, isNamed) {
			named[i] = all[i]
		}
	}
	if len(named) > 0 {
		return named
	}
	return all
}
