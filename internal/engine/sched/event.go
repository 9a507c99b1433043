package sched

import (
	"time"

	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/provider"
)

// Event is something that has happened to a run. An event that names a job
// which is not under way is late, and changes nothing.
type Event interface{ isEvent() }

// Recovered gives what became of the attempts that a dead driver had under way.
// It comes before Start.
type Recovered struct {
	Results []AttemptResult
	// StillRunning holds the steps whose attempt may be going on, on another machine.
	StillRunning []string
	// Lost holds the steps whose saved work git no longer has.
	Lost []string
}

// Start lets the run schedule work, once it has applied the commands that wait.
type Start struct{ Commands []Command }

// Tick says that time has passed, and gives the commands that are still open.
type Tick struct{ Commands []Command }

// CostCounted gives the sum of the run's known costs, in dollars.
type CostCounted struct{ USD float64 }

// Stop says that the run is being interrupted. No more work starts.
type Stop struct{}

// Finish ends a run that is Idle.
type Finish struct {
	// Target is the commit that the target branch is at, or empty.
	Target string
}

// WorkerExited says that the worker of a StartWork has ended by itself.
type WorkerExited struct {
	Job   string
	Steps []work.Exited
}

// WorkEnded ends a StartWork.
type WorkEnded struct {
	Job     string
	Results []AttemptResult
}

// AttemptResult is what one step's worker left, as git describes it.
type AttemptResult struct {
	Step string
	work.Edited
	// Branch holds the snapshot, whose tree is Tree.
	Branch string
	Tree   string
	Files  []string
	// Patch is the beginning of the diff, for the step's evidence.
	Patch string
	// Conflicts holds the files in which earlier work conflicted with the base.
	Conflicts []string
	// Rivals names the branches that have landed changes to those files.
	Rivals []string
	// WorkGone is set if the step's existing work is no longer there.
	WorkGone bool
	// NewerBase is the later commit that the worker has merged or rebased on, if it did.
	NewerBase string
	// MovedTarget is the commit that the worker has moved the target to, if it did.
	MovedTarget string
}

// VerifyEnded ends a StartVerify.
type VerifyEnded struct {
	Job string
	// Checks counts the checks that ran.
	Checks int
	// Findings is what the pass proves.
	Findings Findings
	// Failure is nil if the work passed.
	Failure *work.Failure
	// Elsewhere holds the files in which it fails the gate, if all are outside its paths.
	Elsewhere []string
	// HasSecret is set with a Failure that asks the agent to take a secret out.
	HasSecret bool
	// Accepted is the step's Accepted from now on.
	Accepted Accepted
	// Block is set if the work could not be judged: its checks fail without it too.
	Block queue.Block
	// GateLeftOut is set if the work has yet to meet the gate.
	GateLeftOut bool
	Interrupted bool
}

// ReviewEnded ends a StartReview. With only Job set, the reviewer has approved.
type ReviewEnded struct {
	Job string
	// Failure is set if the reviewer has refused the work.
	Failure *work.Failure
	// ProviderError is set if the reviewer's provider would not serve the call.
	ProviderError *provider.Error
	// Undecided says why there is no verdict.
	Undecided   string
	Interrupted bool
}

// StepsCompleted says that the orchestrator has completed steps during a
// StartMerge. It has stored them already.
type StepsCompleted struct {
	Job      string
	Progress Progress
	Steps    []Completion
}

// Completion is how a step was completed.
type Completion struct {
	Step     string
	Stage    Stage
	Commit   string
	Place    int
	Verified bool
	Reason   string
	Ended    time.Time
}

// TipLanded says that the target has been moved to the run's tip during a
// StartMerge. That has been stored already.
type TipLanded struct {
	Job      string
	Progress Progress
}

// MergeEnded ends a StartMerge.
type MergeEnded struct {
	Job      string
	Progress Progress
	// Refused holds, by id, the steps that were left out of the merge.
	Refused map[string]MergeRefusal
	// MergedBranches holds the ids of the steps whose branches came in as part of others.
	MergedBranches []string
	// Standing and Record are as in queue.State.
	Standing queue.Block
	Record   queue.Record
	// NewChecksAt is set if the merge has ended since the config has other checks on this commit of the target.
	NewChecksAt string
}

// MergeRefusal is why a step was left out of a merge: conflicts, a failure, an outage or
// doubts. It is stored as JSON while it goes from one run to another.
type MergeRefusal struct {
	Conflicts []string `json:",omitempty"`
	// Rivals names the steps of other runs that it conflicts with.
	Rivals  []string      `json:",omitempty"`
	Failure *work.Failure `json:",omitempty"`
	// Elsewhere is as in VerifyEnded.
	Elsewhere []string `json:",omitempty"`
	// LostRace is set with Failure if the step passes without the work that came first.
	LostRace bool `json:",omitempty"`
	// Block is set with Failure if the step's own acceptance fails where it has passed before.
	Block queue.Block `json:",omitzero"`
	// Findings holds doubts that only the merged tree could show.
	Findings Findings `json:",omitzero"`
}

// JobFailed ends a job that met a fault of the machine, and stops the run. Its
// steps stay as they are stored, for the next driver to recover.
type JobFailed struct{ Job string }

func (Recovered) isEvent()      {}
func (Start) isEvent()          {}
func (Tick) isEvent()           {}
func (CostCounted) isEvent()    {}
func (Stop) isEvent()           {}
func (Finish) isEvent()         {}
func (WorkerExited) isEvent()   {}
func (WorkEnded) isEvent()      {}
func (VerifyEnded) isEvent()    {}
func (ReviewEnded) isEvent()    {}
func (StepsCompleted) isEvent() {}
func (TipLanded) isEvent()      {}
func (MergeEnded) isEvent()     {}
func (JobFailed) isEvent()      {}
