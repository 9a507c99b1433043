package check

import (
	"slices"

	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Submission is one attempt's work, as git and the worker's exit describe it.
type Submission struct {
	Step plan.Step
	// Task holds the attempt's number, Base, Snapshot and Files.
	Task store.Task
	// Output is what the worker said.
	Output  string
	Markers []worktree.Marker
	// Conflicted holds the files that the worker was given with conflicts.
	Conflicted []string
	// LeftOut holds the files that the worker made and git ignores.
	LeftOut []string
	Gate    []string
	// GateLeftOut is set when the gate is left to the clean room.
	GateLeftOut bool
	Protect     []string
	// Reporting is set for a person's branch that is only reported on. It may change our settings.
	Reporting bool
}

// Batch is a merged tree and the steps that it would complete.
type Batch struct {
	// Run is the run as it is to be stored if the tree, at its Tip, passes.
	Run     store.Run
	Entries []Entry
	// Binding holds the acceptance of the completed steps that still binds.
	Binding []Suite
	Gate    Suite
	// HasSetup is set when set-up must succeed on the tree, with or without checks.
	HasSetup bool
	// Stale is asked once the checks have passed. Its error completes nothing.
	Stale func() error
}

// Entry is one step of a Batch.
type Entry struct {
	// Task is the task as it is to be stored: its Commit, Outcome and Verified.
	Task store.Task
	// Acceptance is empty for a step that was done before the run.
	Acceptance Suite
	// Note is logged when the step is completed. Empty logs nothing.
	Note string
}

// Acceptance returns the checks of a step.
func Acceptance(step plan.Step, task store.Task) Suite {
	return Suite{Owner: step.ID, Attempt: task.Attempt, Base: task.Base, Commands: step.Accept, Files: step.AcceptFiles}
}

// Judged reports whether nothing can verify a step, so that only its worker's
// account speaks for it.
func Judged(step plan.Step, gate []string) bool {
	return len(step.Accept)+len(step.AcceptFiles) == 0 && step.Run == "" && (step.Branch == "" || len(gate) == 0)
}

// Gaps returns a warning if nothing would check any of the steps that are open.
func Gaps(steps []plan.Step, gate []string) []string {
	open := slices.DeleteFunc(slices.Clone(steps), func(s plan.Step) bool { return s.Done })
	if len(open) == 0 || len(gate) > 0 || slices.ContainsFunc(open, func(s plan.Step) bool { return len(s.Accept)+len(s.AcceptFiles) > 0 }) {
		return nil
	}
	return []string{"the plan has no checks and there is no gate, so nothing will be verified but that each worker succeeds: add `accept:` to its steps, or pass --gate"}
}
