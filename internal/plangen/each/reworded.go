package each

import (
	"slices"

	"github.com/ralph-squad/ralph/squad/plan"
)

// Rewords reports whether a plan has agents do the steps of an earlier one, in other words.
func (s Spec) Rewords(earlier, now *plan.Plan) bool {
	byID := map[string]plan.Step{}
	for _, step := range earlier.Steps {
		if !step.Whole {
			byID[step.ID] = step
		}
	}
	// A search no longer finds the items that have been done.
	if len(byID) != len(now.Steps) && s.Grep == "" && s.From == "" {
		return false
	}
	return !slices.ContainsFunc(now.Steps, func(step plan.Step) bool {
		then, found := byID[step.ID]
		sameChecks := slices.Equal(then.Accept, step.Accept) && slices.Equal(then.AcceptFiles, step.AcceptFiles)
		sameWords := then.Title == step.Title && then.Body == step.Body
		return !found || then.Run != "" || !sameChecks || !slices.Equal(then.Paths, step.Paths) || sameWords
	})
}
