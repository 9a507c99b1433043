package sched

import "slices"

// Stage is where a step stands. The state, outcome and phase that users see all
// derive from it.
type Stage string

// The stages of a step. docs/architecture.md draws them.
const (
	// Pending waits for the steps that it depends on, and then for a worker.
	Pending Stage = "pending"
	// NeedsApproval may not start until a person approves it.
	NeedsApproval Stage = "needs-approval"
	// NeedsAnswer has asked a question.
	NeedsAnswer Stage = "needs-answer"
	// Held has verified work, which waits until a person has read it.
	Held Stage = "held"
	// Taken has a person as its worker.
	Taken Stage = "taken"

	// Working has a worker.
	Working Stage = "working"
	// Saving has a worker that has exited, and whose files are being committed.
	Saving Stage = "saving"
	// Checking has a snapshot, which is to be verified in its own worktree.
	Checking Stage = "checking"
	// Reviewing has passed that, and is to be read by the reviewer.
	Reviewing Stage = "reviewing"
	// Queued is in the merge queue or, for a member of a section, is about to be gathered.
	Queued Stage = "queued"
	// Gathered has given its work to the whole of its section, and is completed with that.
	Gathered Stage = "gathered"
	// Carried is in the merge queue with no work, since it was done before the
	// run: ticked in the plan, or landed by an earlier run.
	Carried Stage = "carried"

	// Merged is complete, and on the run's branch only.
	Merged Stage = "merged"
	// Landed is complete, and on the target.
	Landed Stage = "landed"
	// Unchanged is complete, with an empty diff.
	Unchanged Stage = "unchanged"

	// Failed has used up its attempts.
	Failed Stage = "failed"
	// Canceled was given up by a person.
	Canceled Stage = "canceled"
	// Skipped was given up with a step that it depends on, or with the run.
	Skipped Stage = "skipped"
)

// transitions holds the stages that a step may move to from each stage.
var transitions = map[Stage][]Stage{
	Pending:       {Working, Carried, NeedsApproval, Failed, Taken, Canceled, Skipped},
	NeedsApproval: {Pending, Taken, Canceled, Skipped},
	NeedsAnswer:   {Pending, Taken, Canceled, Skipped},
	Held:          {Queued, Pending, Taken, Canceled, Skipped},
	Taken:         {Pending, Canceled, Skipped},
	// Work that exists already has no worker, and goes straight to Checking.
	Working:   {Saving, Checking, Pending, Failed, Taken, Canceled, Skipped},
	Saving:    {Checking, Pending, Taken, Canceled, Skipped},
	Checking:  {Reviewing, Queued, Held, NeedsAnswer, Pending, Failed, Taken, Canceled, Skipped},
	Reviewing: {Queued, Held, Pending, Failed, Taken, Canceled, Skipped},
	Gathered:  {Merged, Unchanged, Skipped},
	Queued:    {Merged, Unchanged, Gathered, Held, Pending, Failed, Taken, Canceled, Skipped},
	Carried:   {Landed, Unchanged, Canceled, Skipped},
	// On top of new commits of the target, a step may have nothing left to change.
	Merged:   {Landed, Unchanged},
	Failed:   {Pending, Taken},
	Canceled: {Pending, Taken},
	Skipped:  {Pending, Taken, Gathered},
}

func (s Stage) mayBecome(next Stage) bool { return s == next || slices.Contains(transitions[s], next) }

// Complete reports whether the orchestrator has completed the step.
func (s Stage) Complete() bool { return s == Merged || s == Landed || s == Unchanged }

// GivenUp reports whether the step has ended without being completed.
func (s Stage) GivenUp() bool { return s == Failed || s == Canceled || s == Skipped }

// leftItsJob reports whether a person's command has taken the step from its job,
// whose verdict then counts for nothing.
func (s Stage) leftItsJob() bool { return s.GivenUp() || s == Taken }

// Ended reports whether nothing more happens to the step unless it is retried.
func (s Stage) Ended() bool { return s.Complete() || s.GivenUp() }

// Active reports whether an attempt at the step is under way.
func (s Stage) Active() bool { return s == Working || s == Saving || s.HasSnapshot() }

// HasSnapshot reports whether the step has saved work that is neither completed
// nor refused.
func (s Stage) HasSnapshot() bool { return s == Checking || s == Reviewing || s == Queued }

// Public returns the state, outcome and phase that users see for the stage.
func (s Stage) Public() (state, outcome, phase string) {
	switch s {
	case Pending, Carried, Gathered:
		return "submitted", "pending", ""
	case NeedsApproval, NeedsAnswer:
		return "input-required", "waiting", ""
	case Held, Taken:
		return "input-required", "waiting", string(s)
	case Merged:
		return "completed", "ready", ""
	case Landed, Unchanged:
		return "completed", string(s), ""
	case Failed:
		return "failed", "failed", ""
	case Canceled:
		return "canceled", "failed", ""
	case Skipped:
		return "canceled", "skipped", ""
	}
	return "working", "pending", string(s)
}
