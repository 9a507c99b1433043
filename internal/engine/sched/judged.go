package sched

import (
	"slices"

	"github.com/ralph-squad/ralph/squad/plan"
)

func hasAcceptance(step plan.Step) bool {
	return len(step.Accept)+len(step.AcceptFiles) > 0 || step.Findings != "" || step.Mends != nil
}

// Judged reports whether nothing can verify a step, so that only its worker's
// account speaks for it.
func Judged(step plan.Step, gate []string) bool {
	gated := step.Branch != "" && len(gate) > 0
	return !hasAcceptance(step) && step.Run == "" && !gated
}

// Gaps returns a warning if nothing would check any of the steps that are open.
func Gaps(steps []plan.Step, gate []string) []string {
	open := slices.DeleteFunc(slices.Clone(steps), func(s plan.Step) bool { return s.Done })
	if len(open) == 0 || len(gate) > 0 || slices.ContainsFunc(open, hasAcceptance) {
		return nil
	}
	return []string{"the plan has no checks and there is no gate, so nothing will be verified " +
		"but that each worker succeeds: add `accept:` to its steps, or pass --gate"}
}
