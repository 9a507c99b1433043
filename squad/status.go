package squad

import (
	"math"
	"time"

	"github.com/ralph-squad/ralph/store"
)

// Status is a run as the store has it. Its text comes from plans and workers:
// make it safe before you show it on a terminal.
type Status struct {
	Run   string   `json:"run"`
	Title string   `json:"title"`
	State RunState `json:"state"`
	// Target is the branch to land on, and Branch the run's own.
	Target string `json:"target"`
	Branch string `json:"branch"`
	// Base is the commit that the run started from, and Commit the last one
	// that passed the merged checks.
	Base   string `json:"base"`
	Commit string `json:"commit"`
	// Reason says why Commit has not landed, if it should have.
	Reason   string   `json:"reason"`
	Warnings []string `json:"warnings"`
	// PullRequest is the URL of the pull request that holds the run's work, if any.
	PullRequest string `json:"pull_request,omitempty"`
	// UpToDate is set by Run when this earlier run had done all of the plan.
	UpToDate bool `json:"up_to_date,omitempty"`
	// Reverted is set with UpToDate. It holds the steps whose work has been
	// reverted since, which Job.Redo runs again.
	Reverted []string `json:"reverted,omitempty"`
	Spending
	Started time.Time    `json:"started"`
	Ended   time.Time    `json:"ended,omitzero"`
	Steps   []StepStatus `json:"steps"`
}

// StepStatus is one step of a Status.
type StepStatus struct {
	ID      string  `json:"id"`
	Title   string  `json:"title"`
	Group   string  `json:"group,omitempty"`
	State   State   `json:"state"`
	Outcome Outcome `json:"outcome"`
	// Phase says how far a working step has come: working, saving, checking,
	// reviewing or queued.
	Phase string `json:"phase,omitempty"`
	// Verified is set when checks, not judgment, completed the step.
	Verified bool `json:"verified"`
	// Attempts leaves out those that a provider's limits or login cut short.
	Attempts int `json:"attempts"`
	// Branch holds the latest attempt's work, and Commit is the step's commit
	// on the run's branch.
	Branch       string   `json:"branch"`
	Commit       string   `json:"commit"`
	FilesChanged []string `json:"files_changed"`
	// Reason says why the step failed, waits or was sent back.
	Reason string `json:"reason"`
	// Question is what the step's worker asked, while it is unanswered.
	Question string `json:"question,omitempty"`
	Spending
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
}

// Spending is what a run or a step has used, failed attempts included.
type Spending struct {
	// CostUSD is nil if the cost of any call is unknown. KnownCostUSD is the
	// sum of the others.
	CostUSD      *float64 `json:"cost_usd"`
	KnownCostUSD float64  `json:"known_cost_usd"`
	Usage        Tokens   `json:"usage"`
}

// Tokens counts what models have read and written. Input includes Cached.
type Tokens struct {
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_tokens"`
	Output int64 `json:"output_tokens"`
}

// RunState says how a run ended, or that it has not.
type RunState string

// The states of a run.
const (
	RunRunning RunState = "running"
	// RunFinished means that every step is complete.
	RunFinished RunState = "finished"
	RunFailed   RunState = "failed"
	// RunWaiting means that nothing failed, and that a person is needed.
	RunWaiting     RunState = "waiting"
	RunInterrupted RunState = "interrupted"
	RunCanceled    RunState = "canceled"
	// RunReplaced means that a later run of the same plan took the work over.
	RunReplaced RunState = "replaced"
)

// State is a step's A2A state.
type State string

// The states of a step.
const (
	StateSubmitted     State = "submitted"
	StateWorking       State = "working"
	StateInputRequired State = "input-required"
	StateCompleted     State = "completed"
	StateFailed        State = "failed"
	StateCanceled      State = "canceled"
)

// Outcome says what became of a step's work.
type Outcome string

// The outcomes of a step.
const (
	OutcomeLanded Outcome = "landed"
	// OutcomeReady is complete, on the run's branch only.
	OutcomeReady Outcome = "ready"
	// OutcomeUnchanged is complete, with an empty diff.
	OutcomeUnchanged Outcome = "unchanged"
	OutcomeFailed    Outcome = "failed"
	// OutcomeSkipped means that a dependency failed.
	OutcomeSkipped Outcome = "skipped"
	OutcomeWaiting Outcome = "waiting"
	OutcomePending Outcome = "pending"
)

// Status returns a run by its id, or by the start or end of its id. Here and
// in every other method, an empty run means the repository's latest.
func (s *Squad) Status(run string) (*Status, error) {
	record, err := s.find(run)
	if err != nil {
		return nil, err
	}
	return s.status(record)
}

// List returns the repository's runs, newest first.
func (s *Squad) List() ([]*Status, error) {
	runs, err := s.db.Runs(s.repo.Common)
	all := make([]*Status, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		all[i], err = s.status(runs[i])
	}
	return all, err
}

func (s *Squad) status(run store.Run) (*Status, error) {
	if run.State == store.RunRunning && !s.db.Live(run.ID) {
		// Its driver died, unless it ended just now.
		var err error
		if run, err = s.db.Run(run.ID); err != nil {
			return nil, err
		}
		if run.State == store.RunRunning {
			run.State = store.RunInterrupted
		}
	}
	tasks, err := s.db.Tasks(run.ID)
	if err != nil {
		return nil, err
	}
	usages, err := s.db.Usages(run.ID)
	if err != nil {
		return nil, err
	}
	warnings, err := s.db.Warnings(run.ID)
	if err != nil {
		return nil, err
	}
	pr, err := s.db.PullRequest(run.ID)
	if err != nil {
		return nil, err
	}
	status := &Status{
		Run: run.ID, Title: run.Title, State: RunState(run.State), Target: run.Target, Branch: run.Branch,
		Base: run.Base, Commit: run.Tip, Reason: run.Hold, Warnings: make([]string, len(warnings)), Spending: spending(usages),
		Started: run.Created, Ended: run.Ended, PullRequest: pr.URL, Steps: make([]StepStatus, len(tasks)),
	}
	for i, warning := range warnings {
		status.Warnings[i] = warning.Text
	}
	byTask := map[string][]store.Usage{}
	for _, usage := range usages {
		byTask[usage.Task] = append(byTask[usage.Task], usage)
	}
	for i, k := range tasks {
		status.Steps[i] = StepStatus{
			ID: k.ID, Title: k.Title, Group: k.Group, State: State(k.State), Outcome: Outcome(k.Outcome), Phase: string(k.Phase),
			Verified: k.Verified, Attempts: k.Attempts, Branch: k.Branch, Commit: k.Commit, FilesChanged: append([]string{}, k.Files...),
			Reason: k.Reason, Question: k.Question, Spending: spending(byTask[k.ID]), Started: k.Started, Ended: k.Ended,
		}
	}
	return status, nil
}

func spending(usages []store.Usage) (sum Spending) {
	known := true
	for _, u := range usages {
		sum.Usage.Input += u.InputTokens
		sum.Usage.Cached += u.CachedTokens
		sum.Usage.Output += u.OutputTokens
		if known = known && u.CostUSD != nil; u.CostUSD != nil {
			sum.KnownCostUSD += *u.CostUSD
		}
	}
	if sum.KnownCostUSD = roundCost(sum.KnownCostUSD); known {
		sum.CostUSD = new(sum.KnownCostUSD)
	}
	return sum
}

// roundCost drops the error that adding shares of a cost leaves.
func roundCost(usd float64) float64 { return math.Round(usd*1e9) / 1e9 }
