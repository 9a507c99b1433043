package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// Doubts returns a line for each doubt of a run. Every view shows them first.
func Doubts(run *squad.Status) []string {
	var lines []string
	for _, step := range run.Steps {
		for _, doubt := range step.Doubts {
			lines = append(lines, fmt.Sprintf("step %s (%s): %s", step.ID, doubt.Kind, doubt.Text))
		}
	}
	return lines
}

// OtherWarnings returns the run's warnings without those that Doubts repeats.
func OtherWarnings(run *squad.Status) []string {
	return run.Warnings[min(len(Doubts(run)), len(run.Warnings)):]
}

// DoubtKinds names the kinds of a step's doubts. It is empty if there are none.
func DoubtKinds(step squad.StepStatus) string {
	var kinds []string
	for _, doubt := range step.Doubts {
		kinds = append(kinds, string(doubt.Kind))
	}
	return strings.Join(slices.Compact(kinds), ", ")
}

// AddsSecret reports whether a step's work adds a secret. Such work is never approved with other steps at once.
func AddsSecret(step squad.StepStatus) bool {
	return slices.ContainsFunc(step.Doubts, func(doubt squad.Doubt) bool { return doubt.Kind == squad.DoubtSecret })
}

// Proofs says how many steps turned a check green, and how many only kept it
// green. It is empty if no step has a proof.
func Proofs(steps []squad.StepStatus) string {
	counts := map[squad.Proof]int{}
	for _, step := range steps {
		counts[step.Proof]++
	}
	if counts[squad.ProofFixed]+counts[squad.ProofKept] == 0 {
		return ""
	}
	return fmt.Sprintf("%s turned a check green, and %d only kept it green.",
		text.Count(counts[squad.ProofFixed], "step"), counts[squad.ProofKept])
}

// Providers returns a phrase for each provider: what it finished, and what it cost.
func Providers(run *squad.Status) []string {
	var phrases []string
	for _, p := range run.Providers {
		phrases = append(phrases, fmt.Sprintf("%s finished %s, cost %s",
			text.Line(p.Name, 60), text.Count(p.Finished, "step"), Cost(p.Spending)))
	}
	return phrases
}
