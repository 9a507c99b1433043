package sched

import (
	"cmp"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
)

// Step is a step of the plan with its state. Effects carry copies of it, which
// stay true because nothing that it points to is ever changed in place.
type Step struct {
	plan.Step
	// Alias, if set, stands for ID in the names of the step's branches and logs.
	Alias string

	Stage Stage
	// Stalled is set when the run has stopped with something in the step's way.
	Stalled bool
	// Reason says why the step failed, waits or was sent back.
	Reason string
	// Question is what the worker asked, while it is unanswered.
	Question string
	// Approved is set once a person has approved the step.
	Approved bool
	// SkippedFor names the failed or canceled step that this one was skipped for.
	SkippedFor string
	Started    time.Time
	Ended      time.Time

	// Attempt is the latest attempt, and Next what the one after it would be given.
	Attempt Attempt
	Next    NextAttempt
	// Attempts counts them, less those that a provider's limits or login cut short.
	Attempts int
	// Failures counts the attempts that used up one of Settings.MaxFailures.
	Failures int
	// Accepted is a pass of the step's acceptance that can serve as a control.
	Accepted Accepted

	// Commit is a complete step's commit on the run's branch, and Place orders the complete steps there.
	Commit string
	Place  int
	// Broken says how a complete step's acceptance fails on the run's last tree, if it does.
	Broken string
	// Verified is set when checks, not judgment, completed the step.
	Verified bool

	// Source is the commit of the step's Branch that is to be merged.
	Source string
	// Earlier is set for a step that an earlier run has landed.
	Earlier *EarlierLanding
	// Unsure says why the step needs approval to run: an earlier run landed it,
	// and git cannot show whether the target still holds that work.
	Unsure string

	// ApprovedSnapshot is the work that a person has read and approved.
	ApprovedSnapshot string
	// WasHeld is set if an earlier run held the step's work, which nobody has approved since.
	WasHeld bool
	// LandedDoubts holds the doubts about work that an earlier run has landed for
	// the step, if this run checks that work again.
	LandedDoubts []Doubt
	// ChosenProvider is the agent that a person has chosen for the step.
	ChosenProvider string
	// Folder is the worktree of the person who has taken the step.
	Folder string
	// Author is the "Name <email>" of a person who has committed work on it.
	Author string
	// Undoes holds the ids of the steps that this one reverts.
	Undoes []string

	// HandedIn is set once a member's work is part of the Section of its whole.
	HandedIn bool
	Section  Section
	// Reported holds the findings that a step with Mends was made for, and Count how far a FixStep has come.
	Reported findings.List
	Count    Count
	// Saved holds the work that a FixStep has for parts which it has yet to make.
	Saved []SavedPart
}

// Attempt is one try at a step.
type Attempt struct {
	// Number starts at 1. Every write to the store names it.
	Number int
	// Snapshot is the work: one commit on Base, kept on Branch.
	Base     string
	Snapshot string
	Branch   string
	// Tree is the tree of Snapshot.
	Tree string
	// Files holds the paths in which Snapshot differs from Base.
	Files []string

	Provider string
	Session  provider.Session
	// Slot is the number of the attempt's worktree.
	Slot int
	// Exit is how the worker ended, once it has.
	Exit *work.Exit
	// GateLeftOut is set when the gate is left to the merge.
	GateLeftOut bool
	// Findings is set once the work has passed its checks.
	Findings Findings
}

// NextAttempt is what a step carries from one attempt to the next.
type NextAttempt struct {
	// Work is the change to go on from.
	Work Change
	// Existing is set while Work needs no worker, only verification.
	Existing *ExistingWork
	// InterruptedBranch holds an interrupted attempt that Work leaves out.
	InterruptedBranch string
	// Feedback tells the worker why the step came back.
	Feedback string
	Answers  []Answer
	// Conflicted holds the files in which the step has met conflicts.
	Conflicted []string
	// LostRace is set once the step has failed only together with work that landed first.
	LostRace bool
	// ProviderIndex is the place in the list of providers to start looking at.
	ProviderIndex int
	// SkipFanout gives the step an agent of its own.
	SkipFanout bool
	// Hints holds what people have told the step's agent.
	Hints []string
	// CheckTargetFirst is set if the target may have come to do what the step asks.
	CheckTargetFirst bool
	// FailedGate is set once the step has failed the gate. It then meets the gate before it joins a batch.
	FailedGate bool
	// ToldOfSecret is set once the step's agent has had its chance to take a secret out.
	ToldOfSecret bool
	// RefusedTree is the tree of a worker's latest work that was refused. SpentProviders
	// holds the agents that have handed such a tree back.
	RefusedTree    string
	SpentProviders []string
	// Reported holds the findings that Work has left.
	Reported findings.List
}

// The types below are stored as JSON, so their names are a format.

// Change is the commit Snapshot, made on Base.
type Change struct {
	Base     string `json:"base"`
	Snapshot string `json:"snapshot"`
}

// Accepted says where a step's acceptance has passed. If it later fails there too,
// the cause is outside the step. The zero value is no pass.
type Accepted struct {
	Commit string `json:"commit"`
	// Attempt and Base are what the commands were told.
	Attempt int    `json:"attempt"`
	Base    string `json:"base"`
	// InCleanRoom is not set for a pass in the step's own worktree.
	InCleanRoom bool `json:"clean_room,omitempty"`
}

// Answer is a worker's question and what it was told.
type Answer struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// ExistingWork describes work that was there before the step started: a branch
// to gate, or what an earlier run verified.
type ExistingWork struct {
	From string `json:"from"`
	// IfPresent accepts the work only if the target already holds it. The user
	// may have rebased it, or may have thrown it away.
	IfPresent bool `json:"if_present,omitempty"`
}

// EarlierLanding says how an earlier run completed a step.
type EarlierLanding struct {
	Run      string `json:"run"`
	Commit   string `json:"commit,omitempty"`
	Verified bool   `json:"verified,omitempty"`
	// Step is the step's id in Run.
	Step string `json:"step,omitempty"`
	// Copy is the commit that holds the work since the user has rewritten Commit.
	Copy string `json:"copy,omitempty"`
	// RevertedBy is the commit that has taken the work out again, if any.
	RevertedBy string `json:"reverted_by,omitempty"`
	// Waived is set when the step's checks already failed on this run's base.
	Waived bool `json:"waived,omitempty"`
}

// NewSteps returns the steps of a plan before any has run.
func NewSteps(p *plan.Plan) []Step {
	steps := make([]Step, len(p.Steps))
	for i, planned := range p.Steps {
		steps[i] = Step{Step: planned, Stage: Pending}
	}
	return steps
}

// FirstCommit returns the commit that this run or an earlier one made of the
// step's work. It is empty if there is none.
func (s *Step) FirstCommit() string {
	if s.Earlier != nil {
		return s.Earlier.Commit
	}
	return s.Commit
}

// Pin makes a commit of the step's Branch the work to verify.
func (s *Step) Pin(commit string) {
	s.Source = commit
	s.Failures = 0
	s.Attempt.Exit = nil
	s.Attempt.Provider = ""
	s.Attempt.Session = provider.Session{}
	s.Next = NextAttempt{
		Work:     Change{Snapshot: commit},
		Existing: &ExistingWork{From: "branch " + s.Branch},
	}
}

// Providers returns the agents that may work on the step, given those of the run.
func (s *Step) Providers(ofRun []string) []string {
	if name := cmp.Or(s.ChosenProvider, s.Provider); name != "" {
		return []string{name}
	}
	return ofRun
}

// Purpose names the step's latest attempt to the commands that run for it.
func (s *Step) Purpose() work.Purpose {
	const maxAnswer = 32 << 10 // it travels in a variable
	purpose := work.Purpose{Step: s.ID, Attempt: s.Attempt.Number, Base: s.Attempt.Base}
	if answers := s.Next.Answers; len(answers) > 0 {
		purpose.Answer = text.Head(answers[len(answers)-1].Answer, maxAnswer)
	}
	return purpose
}

// Acceptance returns the step's own checks.
func (s *Step) Acceptance() work.Suite {
	purpose := s.Purpose()
	purpose.Answer = "" // a fresh clone would not have it
	commands := s.Accept
	if s.Findings != "" {
		commands = append([]string{s.Findings}, commands...)
	}
	return work.Suite{Purpose: purpose, Commands: commands, Files: s.AcceptFiles}
}

// With returns the step as it is once it has been completed.
func (s *Step) With(c Completion) Step {
	completed := *s
	completed.Stage = c.Stage
	completed.Stalled = false
	completed.Commit = c.Commit
	completed.Place = c.Place
	completed.Verified = c.Verified
	completed.Reason = c.Reason
	completed.Ended = c.Ended
	return completed
}

// Pointers returns the address of each step.
func Pointers(steps []Step) []*Step {
	all := make([]*Step, len(steps))
	for i := range steps {
		all[i] = &steps[i]
	}
	return all
}

// IDs returns the id of each step.
func IDs(steps []Step) []string {
	ids := make([]string, len(steps))
	for i, s := range steps {
		ids[i] = s.ID
	}
	return ids
}
