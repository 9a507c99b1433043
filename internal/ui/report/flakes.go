package report

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// Flakes returns a line for each command that has flaked in a run.
func Flakes(flakes []squad.Flake) []string {
	var commands []string
	times := map[string]int{}
	steps := map[string][]string{}
	for _, flake := range flakes {
		if times[flake.Command] == 0 {
			commands = append(commands, flake.Command)
		}
		times[flake.Command]++
		if flake.Step != "" && !slices.Contains(steps[flake.Command], flake.Step) {
			steps[flake.Command] = append(steps[flake.Command], flake.Step)
		}
	}
	lines := make([]string, len(commands))
	for i, command := range commands {
		lines[i] = fmt.Sprintf("`%s` failed and then passed on %s",
			text.Line(command, 200), text.Count(times[command], "commit"))
		if len(steps[command]) > 0 {
			lines[i] += ", with " + text.List(steps[command], 5)
		}
	}
	return lines
}
