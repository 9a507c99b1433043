package squad

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/store"
)

// Flake is a suite that failed and then passed on one commit.
type Flake struct {
	// Command is the command that failed.
	Command string `json:"command"`
	// Step is the step whose work was being checked. It is empty for the base, and
	// for a tree with the new work of several steps.
	Step   string `json:"step"`
	Commit string `json:"commit"`
}

// addFlakes gives a status its flakes, and a warning for each step that may have brought one.
func (s *Squad) addFlakes(status *Status) error {
	flakes, err := store.History{DB: s.db, Run: status.Run}.Flakes()
	status.Flakes = make([]Flake, len(flakes))
	for i, flake := range flakes {
		status.Flakes[i] = Flake{Command: flake.Command, Step: flake.Step, Commit: flake.Commit}
		if flake.First && flake.Step != "" && !flakesElsewhere(flake, flakes, status) {
			status.Warnings = append(status.Warnings, fmt.Sprintf(
				"step %s may have brought a new flake: `%s` had never flaked in this repository before",
				flake.Step, text.Line(flake.Command, 200)))
		}
	}
	return err
}

// flakesElsewhere reports whether a command has also flaked on a tree that cannot
// have held the step's work.
func flakesElsewhere(flake store.Flake, all []store.Flake, status *Status) bool {
	stepNamed := func(id string) StepStatus {
		at := slices.IndexFunc(status.Steps, func(step StepStatus) bool { return step.ID == id })
		if at < 0 {
			return StepStatus{}
		}
		return status.Steps[at]
	}
	suspect := stepNamed(flake.Step)
	return slices.ContainsFunc(all, func(other store.Flake) bool {
		if other.Command != flake.Command || other.Step == flake.Step {
			return false
		}
		if other.Step == "" {
			return other.Commit == status.Base
		}
		ranBeside := suspect.Commit == "" || stepNamed(other.Step).Started.Before(suspect.Ended)
		return ranBeside
	})
}
