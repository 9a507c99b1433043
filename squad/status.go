package squad

import (
	"cmp"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/control"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// Status is a run as the store has it. Its text comes from plans and workers:
// make it safe before you show it on a terminal.
type Status struct {
	Run   string   `json:"run"`
	Title string   `json:"title"`
	State RunState `json:"state"`
	// CheckingBase is set while the run checks its base, before any step starts.
	CheckingBase bool `json:"checking_base,omitempty"`
	// Target is the branch to land on, and Branch the run's own.
	Target string `json:"target"`
	Branch string `json:"branch"`
	// Base is the commit that the run started from, and Commit the last one
	// that passed the merged checks.
	Base   string `json:"base"`
	Commit string `json:"commit"`
	// Reason says why Commit has not landed, if it should have.
	Reason string `json:"reason"`
	// Warnings starts with one for each of the steps' doubts.
	Warnings []string `json:"warnings"`
	// Flakes holds each suite that failed and then passed on one commit.
	Flakes []Flake `json:"flakes"`
	// KnownFailures holds the tests that failed on Base and were excused.
	KnownFailures []KnownFailure `json:"known_failures,omitempty"`
	// TrustedCaches is set if the clean room was warm, so that a fresh clone may still fail.
	TrustedCaches bool `json:"trusted_caches,omitempty"`
	// Forecast is set between the canary steps of a run and the end of the rest.
	Forecast *Forecast `json:"forecast,omitempty"`
	// PullRequest is the URL of the pull request that holds the run's work, if any.
	PullRequest string `json:"pull_request,omitempty"`
	// UpToDate is set by Run when this earlier run had done all of the plan.
	UpToDate bool `json:"up_to_date,omitempty"`
	// Reverted is set with UpToDate. It holds the steps whose work has been
	// reverted since, which Job.Redo runs again.
	Reverted []string `json:"reverted,omitempty"`
	// Added is set by Run when it has given these steps to a run that was going.
	Added []string `json:"added,omitempty"`
	// Causes groups the failed steps by their first error.
	Causes []Cause `json:"causes"`
	// Actions holds what a person can do for the whole run, the most useful first.
	Actions []Action `json:"actions"`
	// Edited is set likewise, for the steps of that run which the plan has changed or taken out.
	Edited []string `json:"edited,omitempty"`
	// Providers says what each provider has cost, and how many steps it has finished.
	Providers []ProviderStatus `json:"providers,omitempty"`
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
	// Phase is one of the Phase constants while State is StateWorking, and
	// empty otherwise.
	Phase string `json:"phase,omitempty"`
	// Interrupted is set if the run has stopped in that phase, so that nothing is at work.
	Interrupted bool `json:"interrupted,omitempty"`
	// Actions holds what a person can do for the step, the most useful first.
	Actions []Action `json:"actions"`
	// Requested is a command that the run has taken, and applies when the step's job has ended.
	Requested Action `json:"requested,omitempty"`
	// Verified is set when checks, not judgment, completed the step.
	Verified bool `json:"verified"`
	// Broken is set if the step is complete, and its acceptance fails on the run's last commit.
	Broken bool `json:"broken,omitempty"`
	// Proof and Doubts say how much the pass of an agent's step shows.
	Proof  Proof   `json:"proof"`
	Doubts []Doubt `json:"doubts"`
	// Findings is set for a step that mends what a command reports, once that has reported some.
	Findings *FindingsCount `json:"findings_count,omitempty"`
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
	// Held is set while the step's verified work waits for Approve or Reject, and
	// Taken while a person is its worker.
	Held  bool `json:"held,omitempty"`
	Taken bool `json:"taken,omitempty"`
	// Undone is set once Undo has reverted the step's work. It then counts as skipped.
	Undone bool `json:"undone,omitempty"`
	// Undoes is set for a step that Undo has added. It holds the steps to revert.
	Undoes []string `json:"undoes,omitempty"`
	// Snapshot is the commit that holds the latest attempt's work.
	Snapshot string `json:"snapshot,omitempty"`
	// Worker is the fleet's worker that did the step's latest work, if one did.
	Worker string `json:"worker,omitempty"`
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
	// RunFinished means that every step of the plan has been completed.
	RunFinished RunState = "finished"
	RunFailed   RunState = "failed"
	// RunWaiting means that nothing failed, and that a person is needed.
	RunWaiting     RunState = "waiting"
	RunInterrupted RunState = "interrupted"
	RunCanceled    RunState = "canceled"
	// RunReplaced means that a later run of the same plan took the work over.
	RunReplaced RunState = "replaced"
	// RunRefused means that the run ended while its base was checked. List leaves it out.
	RunRefused RunState = "refused"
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

// The values of StepStatus.Phase, in the order in which a step passes them.
// More may be added.
const (
	// PhaseWorking means that the step's worker is running.
	PhaseWorking = "working"
	// PhaseSaving means that the worker has ended, and its files are being committed.
	PhaseSaving = "saving"
	// PhaseChecking means that the step's checks are running in its own worktree.
	PhaseChecking = "checking"
	// PhaseReviewing means that another agent is reviewing the step's diff.
	PhaseReviewing = "reviewing"
	// PhaseQueued means that the step has passed alone, and is in the merge queue.
	PhaseQueued = "queued"
)

// What the store has as the phase of a step that waits for a person with work in hand.
const (
	phaseHeld  store.Phase = "held"
	phaseTaken store.Phase = "taken"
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
// in every other method, an empty run means this worktree's latest.
func (s *Squad) Status(run string) (*Status, error) {
	record, err := s.find(run)
	if err != nil {
		return nil, err
	}
	return s.status(record)
}

// List returns the repository's runs, newest first.
func (s *Squad) List() ([]*Status, error) { return s.Recent("", 0) }

func (s *Squad) status(run store.Run) (*Status, error) {
	status, err := s.outline(run)
	if err != nil {
		return nil, err
	}
	if err := s.fillIn(status); err != nil {
		return nil, err
	}
	status.Causes = causesOf(status.Steps)
	return status, s.addActions(status)
}

// outline returns a run's status as Outlines describes it.
func (s *Squad) outline(run store.Run) (*Status, error) {
	needsProcess := run.State == store.RunRunning || run.State == store.RunStarting
	live := needsProcess && s.db.Live(run.ID)
	if needsProcess && !live {
		// Either the run's process has died, or the run ended after its row was
		// read. Reading the row again tells which.
		var err error
		run, err = s.find(run.ID)
		if err != nil {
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
	status := &Status{
		Run:       run.ID,
		Title:     run.Title,
		State:     RunState(run.State),
		Target:    run.Target,
		Branch:    run.Branch,
		Base:      run.Base,
		Commit:    run.Tip,
		Reason:    run.WhyNotLanded,
		Providers: providerStatuses(tasks, usages),
		Spending:  spending(usages),
		Started:   run.Created,
		Ended:     run.Ended,
		Steps:     make([]StepStatus, len(tasks)),
	}
	if cfg, err := stored.Config(run); err == nil { // a run with unreadable settings is still shown
		status.TrustedCaches = cfg.TrustsCaches()
	}
	if run.State == store.RunStarting {
		describeStart(status, live)
	}
	byTask := map[string][]store.Usage{}
	for _, usage := range usages {
		byTask[usage.Task] = append(byTask[usage.Task], usage)
	}
	for i, task := range tasks {
		step := stepStatusOf(task, byTask[task.ID])
		step.Interrupted = step.Phase != "" && step.Outcome == OutcomePending && status.State != RunRunning
		status.Steps[i] = step
	}
	return status, s.markUndone(run.ID, status.Steps)
}

// fillIn adds to an outline all that it lacks.
func (s *Squad) fillIn(status *Status) error {
	findings, err := stored.Findings(s.db, status.Run)
	if err != nil {
		return err
	}
	counts, err := stored.Counts(s.db, status.Run)
	if err != nil {
		return err
	}
	for i, step := range status.Steps {
		if count, found := counts[step.ID]; found {
			step.Findings = &count
		}
		status.Steps[i] = step.withFindings(findings[step.ID])
	}
	warnings, err := s.db.Warnings(status.Run)
	if err != nil {
		return err
	}
	status.Warnings = doubtWarnings(status.Steps)
	for _, warning := range warnings {
		status.Warnings = append(status.Warnings, warning.Text)
	}
	pr, err := s.db.PullRequest(status.Run)
	if err != nil {
		return err
	}
	status.PullRequest = pr.URL
	status.KnownFailures, err = s.knownFailures(status)
	if err != nil {
		return err
	}
	if err := s.addForecast(status); err != nil {
		return err
	}
	if err := s.addFlakes(status); err != nil {
		return err
	}
	return s.nameWorkers(status)
}

func stepStatusOf(task store.Task, usages []store.Usage) StepStatus {
	phase := ""
	if task.State == store.Working {
		phase = string(task.Phase)
	}
	return StepStatus{
		Held:         task.Phase == phaseHeld,
		Taken:        task.Phase == phaseTaken,
		Snapshot:     task.Snapshot,
		ID:           task.ID,
		Title:        task.Title,
		Group:        task.Group,
		State:        State(task.State),
		Outcome:      Outcome(task.Outcome),
		Phase:        phase,
		Verified:     task.Verified && task.Broken == "",
		Broken:       task.Broken != "",
		Attempts:     task.Attempts,
		Branch:       task.Branch,
		Commit:       task.Commit,
		FilesChanged: append([]string{}, task.Files...), // in JSON, [] and never null
		Reason:       cmp.Or(task.Broken, task.Reason),
		Question:     task.Question,
		Spending:     spending(usages),
		Started:      task.Started,
		Ended:        task.Ended,
	}
}

// spending adds up the tokens and the costs of calls to models.
func spending(usages []store.Usage) Spending {
	var sum Spending
	allCostsKnown := true
	for _, usage := range usages {
		sum.Usage.Input += usage.InputTokens
		sum.Usage.Cached += usage.CachedTokens
		sum.Usage.Output += usage.OutputTokens
		if usage.CostUSD == nil {
			allCostsKnown = false
			continue
		}
		sum.KnownCostUSD += *usage.CostUSD
	}
	sum.KnownCostUSD = store.RoundCost(sum.KnownCostUSD)
	if allCostsKnown {
		sum.CostUSD = new(sum.KnownCostUSD)
	}
	return sum
}

// nameWorkers adds to each step the fleet's worker that it was last on.
func (s *Squad) nameWorkers(status *Status) error {
	workers, err := s.db.Placements(status.Run)
	for i, step := range status.Steps {
		status.Steps[i].Worker = workers[step.ID]
	}
	return err
}

// describeStart fills in the status of a run that is stored as starting.
func describeStart(status *Status, live bool) {
	if live && status.Ended.IsZero() {
		status.State = RunRunning
		status.CheckingBase = true
		return
	}
	status.State = RunRefused
	if status.Reason == "" {
		status.Reason = control.InterruptedAtStart
	}
}
