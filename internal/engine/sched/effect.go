package sched

import "github.com/ralph-squad/ralph/internal/engine/queue"

// Effect is something that the driver must do: a Write or an action. It stores
// all the writes of one event in one transaction, and only then takes the actions.
type Effect interface{ isEffect() }

// Write is an effect on the store.
type Write interface {
	Effect
	isWrite()
}

type write struct{}

func (write) isEffect() {}
func (write) isWrite()  {}

type action struct{}

func (action) isEffect() {}

// SaveStep stores a step.
type SaveStep struct {
	write
	Step Step
}

// BeginAttempt stores a step with a new attempt.
type BeginAttempt struct {
	write
	Step Step
	// Agent is empty if a command does the work, or if the work exists already.
	Agent string
	// News is the text of the event that tells of it.
	News string
}

// EndAttempt stores that the step's worker has ended, and its snapshot.
type EndAttempt struct {
	write
	Step Step
}

// ExplainAttempt stores the step's Reason as that of its latest attempt.
type ExplainAttempt struct {
	write
	Step Step
}

// LogEvidence stores what the step's worker said, with the diff of its work.
type LogEvidence struct {
	write
	Step  Step
	Patch string
}

// Log stores an event for users to read.
type Log struct {
	write
	// Step is nil for an event of the whole run.
	Step *Step
	Kind LogKind
	Text string
}

// LogKind is the kind of an event, as users see it.
type LogKind string

// The kinds of event that the state machine logs.
const (
	LogVerified LogKind = "verified"
	LogRetry    LogKind = "retry"
	LogQuestion LogKind = "question"
	LogWaiting  LogKind = "waiting"
	LogSteered  LogKind = "steered"
	LogFailed   LogKind = "failed"
	LogSkipped  LogKind = "skipped"
	LogWarning  LogKind = "warning"
	LogFindings LogKind = "findings"
)

// CloseCommand stores that a command has been applied, or why it was refused.
type CloseCommand struct {
	write
	Seq     int64
	Refusal string
}

// AllowLanding stores that the run may land, whatever its settings said.
type AllowLanding struct{ write }

// EndRun stores how the run ended.
type EndRun struct {
	write
	State    RunState
	Progress Progress
}

// RunState says how a run ended, as users see it.
type RunState string

// The ways in which a run ends.
const (
	RunFinished    RunState = "finished"
	RunFailed      RunState = "failed"
	RunWaiting     RunState = "waiting"
	RunInterrupted RunState = "interrupted"
	RunCanceled    RunState = "canceled"
)

// StartWork gives steps to one worker. WorkEnded must follow.
type StartWork struct {
	action
	Job string
	// Steps has several entries only for an agent's native fan-out.
	Steps []Step
	// Agent is empty if a command does the work, or if the work exists already.
	Agent string
	// Gate leaves out the commands that are excused on a red base.
	Gate []string
	// Around holds, by id, the surroundings of each step that is no command's.
	Around map[string]Surroundings
}

// StartVerify has a step's snapshot verified by itself. VerifyEnded must follow.
type StartVerify struct {
	action
	Job  string
	Step Step
	Gate []string
	// Tip is the run's tip.
	Tip string
}

// StartReview has an agent read verified work. ReviewEnded must follow.
type StartReview struct {
	action
	Job      string
	Step     Step
	Reviewer string
	Gate     []string
}

// StartMerge takes a batch of steps to the target. MergeEnded must follow.
type StartMerge struct {
	action
	Job      string
	Progress Progress
	// Batch holds the steps to complete, and Complete those that are complete.
	Batch    []Step
	Complete []Step
	// Members holds the steps that are completed with a whole of the batch.
	Members []Step
	// FailedBranches holds the failed steps that have a Branch.
	FailedBranches []Step
	// FreeChecks is how many check jobs are not in use.
	FreeChecks int
	// EndsRun is set when no step is outside Batch, Members and Complete.
	EndsRun bool
	// StepsRemain is set when some step has yet to end, and so would gain from
	// the target's new commits.
	StepsRemain bool
	// CatchUp is set for the first merge of a resumed run, which a person has asked for.
	CatchUp bool
	NoLand  bool
	// Standing and Record are as in queue.State.
	Standing queue.Block
	Record   queue.Record
}

// StopJob asks a job to end early. Its ending event must still follow.
type StopJob struct {
	action
	Job string
}

// StopAllJobs is StopJob for every job.
type StopAllJobs struct{ action }

// StartJob is any of the effects that start a job.
type StartJob interface {
	Effect
	JobID() string
}

// JobID implements StartJob.
func (e StartWork) JobID() string { return e.Job }

// JobID implements StartJob.
func (e StartVerify) JobID() string { return e.Job }

// JobID implements StartJob.
func (e StartReview) JobID() string { return e.Job }

// JobID implements StartJob.
func (e StartMerge) JobID() string { return e.Job }
