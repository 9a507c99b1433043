package squad

import (
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// Cause is a group of failed steps that have the same first error, but for paths,
// numbers and the steps' own names.
type Cause struct {
	// Text is the Reason of the first of them.
	Text  string   `json:"text"`
	Steps []string `json:"steps"`
}

// causesOf groups the failed steps. The largest group comes first.
func causesOf(steps []StepStatus) []Cause {
	names := map[string]bool{}
	for _, step := range steps {
		if step.State == StateFailed {
			names[step.ID] = true
			names[step.Title] = true
		}
	}
	causes := []Cause{} // in JSON, [] and never null
	indexes := map[string]int{}
	for _, step := range steps {
		if step.State != StateFailed {
			continue
		}
		reason := step.Reason
		if strings.Contains(step.Title, " ") {
			reason = strings.ReplaceAll(reason, step.Title, step.ID)
		}
		key := work.Cause(reason, func(word string) bool { return names[word] })
		index, found := indexes[key]
		if !found {
			index = len(causes)
			indexes[key] = index
			causes = append(causes, Cause{Text: step.Reason})
		}
		causes[index].Steps = append(causes[index].Steps, step.ID)
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return len(b.Steps) - len(a.Steps) })
	return causes
}
