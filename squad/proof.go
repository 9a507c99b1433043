package squad

import (
	"cmp"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/store"
)

// Proof says what the pass of an agent's step shows. It is empty until the step
// has passed its checks, and for a step that has no acceptance or no agent.
type Proof = sched.Proof

// The kinds of proof.
const (
	// ProofFixed means that the step's acceptance failed on its base, and passes now.
	ProofFixed = sched.Fixed
	// ProofKept means that it passed on the base too.
	ProofKept = sched.Kept
)

// FindingsCount has the most findings that a command has reported as Found, those that
// it reports now as Left, and the latest Round of steps to mend them.
type FindingsCount = sched.Count

// Doubt is a reason to think that a step is not done, although its checks pass.
type Doubt struct {
	Kind DoubtKind `json:"kind"`
	Text string    `json:"text"`
}

// DoubtKind is the kind of a Doubt. More may be added.
type DoubtKind string

// The kinds of doubt.
const (
	// DoubtNoChange means that the agent changed nothing, and did not say that no change is needed.
	DoubtNoChange = DoubtKind(sched.NoChange)
	// DoubtEditedChecks means that the checks fail with the tests as they were before the step.
	DoubtEditedChecks = DoubtKind(sched.EditedChecks)
	// DoubtFewerTests means that tests which ran on the base are gone or skipped.
	DoubtFewerTests = DoubtKind(sched.FewerTests)
	// DoubtUndid means that the step breaks the acceptance of a step that it depends on.
	DoubtUndid = DoubtKind(sched.Undid)
	// DoubtLeftOut means that an ignore rule keeps out source files that the agent made.
	DoubtLeftOut = DoubtKind(sched.LeftOut)
	// DoubtSecret means that the work adds a masked value. It lands only once it has been approved.
	DoubtSecret = DoubtKind(sched.Secret)
	// DoubtSilenced means that the agent has told a checker to overlook something, or has deleted the file to mend.
	DoubtSilenced = DoubtKind(sched.Silenced)
)

// ProviderStatus is what one provider has done in a run.
type ProviderStatus struct {
	Name string `json:"name"`
	// Finished counts the complete steps whose last attempt was this provider's.
	Finished int `json:"finished"`
	Spending
}

// withFindings adds a step's proof and doubts to its status.
func (s StepStatus) withFindings(findings sched.Findings) StepStatus {
	s.Doubts = []Doubt{} // in JSON, [] and never null
	if s.State == StateSubmitted || s.State == StateFailed || s.State == StateCanceled {
		return s // the work that they were about has been refused
	}
	s.Proof = findings.Proof
	for _, doubt := range findings.Doubts {
		s.Doubts = append(s.Doubts, Doubt{Kind: DoubtKind(doubt.Kind), Text: doubt.Text})
	}
	return s
}

// doubtWarnings returns a warning for each doubt of the steps.
func doubtWarnings(steps []StepStatus) []string {
	warnings := []string{}
	for _, step := range steps {
		for _, doubt := range step.Doubts {
			found := sched.Doubt{Kind: sched.DoubtKind(doubt.Kind), Text: doubt.Text}
			warnings = append(warnings, found.Warning(step.ID))
		}
	}
	return warnings
}

// providerStatuses sums up each provider that has been called, in the order of their names.
func providerStatuses(tasks []store.Task, usages []store.Usage) []ProviderStatus {
	completedBy := map[string]int{}
	for _, task := range tasks {
		if task.State == store.Completed {
			completedBy[task.ID] = task.Attempt
		}
	}
	calls := map[string][]store.Usage{}
	finished := map[string]int{}
	for _, usage := range usages {
		calls[usage.Provider] = append(calls[usage.Provider], usage)
		if usage.Call == store.WorkerCall && completedBy[usage.Task] == usage.Attempt {
			finished[usage.Provider]++
		}
	}
	var statuses []ProviderStatus
	for name, own := range calls {
		statuses = append(statuses, ProviderStatus{Name: name, Finished: finished[name], Spending: spending(own)})
	}
	slices.SortFunc(statuses, func(a, b ProviderStatus) int { return cmp.Compare(a.Name, b.Name) })
	return statuses
}
