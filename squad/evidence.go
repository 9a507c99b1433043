package squad

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/orch/a2a"
	"github.com/ralph-squad/ralph/store"
)

// ErrNoEvidence means that no worker has yet submitted a result for the step.
var ErrNoEvidence = errors.New("no evidence")

// Evidence is what a step's worker submitted. Its Diff is a stored copy with
// secrets masked, which stays readable after the step's branches are gone.
type Evidence struct {
	// Attempt is the number of the attempt that it comes from.
	Attempt int `json:"attempt"`
	a2a.Evidence
}

// Evidence returns a step's latest evidence, or ErrNoEvidence.
func (s *Squad) Evidence(run, step string) (*Evidence, error) {
	task, err := s.resolveStep(run, step)
	if err != nil {
		return nil, err
	}
	row, err := s.db.LatestMessage(task.Run, task.ID, store.KindEvidence)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("step %s has submitted %w in this run: it is %s. %s",
			task.ID, ErrNoEvidence, task.Outcome, task.Reason)
	}
	if err != nil {
		return nil, err
	}
	var message a2a.Message
	if err := json.Unmarshal([]byte(row.Body), &message); err != nil {
		return nil, fmt.Errorf("read the evidence of step %s: %w", task.ID, err)
	}
	evidence, err := a2a.EvidenceFromMessage(&message)
	if err != nil {
		return nil, fmt.Errorf("read the evidence of step %s: %w", task.ID, err)
	}
	return &Evidence{Attempt: row.Attempt, Evidence: evidence}, nil
}

// Fix is the commit with which an agent or a person repaired a branch that failed or
// conflicted. It lies on top of the merge of that branch.
type Fix struct {
	Commit string   `json:"commit"`
	Files  []string `json:"files"`
	Diff   string   `json:"diff"`
}

// Fix returns the fix in a step's commit or, if it has none yet, in its latest work
// that has passed its checks. It returns the zero value if there is none.
func (s *Squad) Fix(run, step string) (Fix, error) {
	task, err := s.resolveStep(run, step)
	if err != nil {
		return Fix{}, err
	}
	fix, _, err := s.db.FixIn(task.Run, task.ID, cmp.Or(task.Commit, task.Snapshot))
	return Fix{Commit: fix.Commit, Files: fix.Files, Diff: fix.Diff}, err
}

// Attempt is one try of a worker at a step.
type Attempt struct {
	Step string `json:"step"`
	// Number counts the step's attempts from 1.
	Number int `json:"number"`
	// Worker is a provider's name, "run" for a command, or "branch" for an
	// existing branch.
	Worker string `json:"worker"`
	// Branch holds what the worker left, once that has been saved.
	Branch string `json:"branch"`
	// Reason says why the attempt did not complete the step.
	Reason  string    `json:"reason"`
	Started time.Time `json:"started"`
	// Ended is when the worker ended, which is before the checks ran.
	Ended time.Time `json:"ended,omitzero"`
}

// Attempts returns all attempts of a run. Those of one step are in order.
func (s *Squad) Attempts(run string) ([]Attempt, error) {
	record, err := s.find(run)
	if err != nil {
		return nil, err
	}
	rows, err := s.db.Attempts(record.ID)
	if err != nil {
		return nil, err
	}
	attempts := make([]Attempt, len(rows))
	for i, row := range rows {
		attempts[i] = Attempt{
			Step:    row.Task,
			Number:  row.Number,
			Worker:  row.Worker,
			Branch:  row.Branch,
			Reason:  row.Reason,
			Started: row.Started,
			Ended:   row.Ended,
		}
	}
	return attempts, nil
}

// CheckStage says which tree a check ran on.
type CheckStage string

// The stages of a check.
const (
	// CheckBase is the commit that the run started from.
	CheckBase CheckStage = "base"
	// CheckStep is one step's work alone.
	CheckStep CheckStage = "step"
	// CheckMerge is a tree in which work has been merged.
	CheckMerge CheckStage = "merge"
)

// Check is the result of one acceptance or gate command, or of one accept-file.
type Check struct {
	// Attempt is the number of the attempt whose work was checked.
	Attempt int        `json:"attempt"`
	Stage   CheckStage `json:"stage"`
	Command string     `json:"command"`
	// Commit is what was checked.
	Commit   string `json:"commit"`
	Passed   bool   `json:"passed"`
	ExitCode int    `json:"exit_code"`
	TimedOut bool   `json:"timed_out"`
	// Reused is set if the command was not run, because it had already passed
	// on the same tree.
	Reused bool `json:"reused"`
	// Output is the end of what the command printed, after its first errors if it failed.
	Output  string    `json:"output"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Worker is the fleet's worker that ran the check, or empty for the driver.
	Worker string `json:"worker,omitempty"`
}

// Checks returns the checks of all attempts of a step, in the order they ran.
func (s *Squad) Checks(run, step string) ([]Check, error) {
	task, err := s.resolveStep(run, step)
	if err != nil {
		return nil, err
	}
	return s.storedChecks(task.Run, task.ID)
}

// MergeChecks returns the checks that belong to no single step: the gate on the
// base and on merged trees, in the order they ran.
func (s *Squad) MergeChecks(run string) ([]Check, error) {
	record, err := s.find(run)
	if err != nil {
		return nil, err
	}
	return s.storedChecks(record.ID, "")
}

func (s *Squad) storedChecks(run, task string) ([]Check, error) {
	rows, err := s.db.Checks(run, task)
	if err != nil {
		return nil, err
	}
	checks := make([]Check, len(rows))
	for i, row := range rows {
		checks[i] = Check{
			Attempt:  row.Attempt,
			Stage:    CheckStage(row.Stage),
			Command:  row.Command,
			Commit:   row.Commit,
			Passed:   row.Passed(),
			ExitCode: row.ExitCode,
			TimedOut: row.TimedOut,
			Reused:   row.Reused,
			Output:   row.Output,
			Started:  row.Started,
			Ended:    row.Ended,
			Worker:   row.Worker,
		}
	}
	return checks, nil
}
