package squad

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/store"
)

// Top returns the top folder of the checkout that the Squad was opened in. It
// is empty for a bare repository.
func (s *Squad) Top() string { return s.repo.Top }

// HasBranch reports whether the repository has a local branch of this name. A
// run can land only on such a branch.
func (s *Squad) HasBranch(name string) (bool, error) {
	commit, err := s.repo.Branch(name)
	return commit != "", err
}

// Live reports whether any process is driving a run at this moment.
func (s *Squad) Live(run string) (bool, error) {
	record, err := s.find(run)
	if err != nil {
		return false, err
	}
	return s.db.Live(record.ID), nil
}

// Settings is what a run works from, apart from its plan.
type Settings struct {
	// Run is the run's whole id.
	Run string
	// Source is the Source of the run's Job.
	Source string
	// Config is the run's own copy. Resume and Land may change it, and so may Options.Reread.
	Config Config
	// Started is when the run took its copies of the plan and the config.
	Started time.Time
}

// Settings returns the settings of a run.
func (s *Squad) Settings(run string) (*Settings, error) {
	record, err := s.find(run)
	if err != nil {
		return nil, err
	}
	settings := &Settings{Run: record.ID, Source: record.Source, Started: record.Created}
	if err := json.Unmarshal([]byte(record.Config), &settings.Config); err != nil {
		return nil, fmt.Errorf("read the settings of run %s: %w", record.ID, err)
	}
	return settings, nil
}

// StepDetails is a step's status, and what there is to read about the step.
type StepDetails struct {
	StepStatus
	// Run is the whole id of the step's run.
	Run string `json:"run"`
	// LastAttempt is the number of the step's latest attempt, or 0 if it has had
	// none. Unlike Attempts, it counts those that a provider cut short.
	LastAttempt int `json:"last_attempt"`
	// HasDiff is set once some work of the step has been saved.
	HasDiff bool `json:"has_diff"`
}

// Step returns one step of a run.
func (s *Squad) Step(run, step string) (*StepDetails, error) {
	task, err := s.resolveStep(run, step)
	if err != nil {
		return nil, err
	}
	status, err := s.Status(task.Run)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(status.Steps, func(other StepStatus) bool { return other.ID == task.ID })
	_, savedWork := task.Change()
	return &StepDetails{
		StepStatus:  status.Steps[at],
		Run:         task.Run,
		LastAttempt: task.Attempt,
		HasDiff:     savedWork != "",
	}, nil
}

// resolveStep is findStep for a run as the user names it.
func (s *Squad) resolveStep(run, step string) (store.Task, error) {
	record, err := s.find(run)
	if err != nil {
		return store.Task{}, err
	}
	return s.findStep(record.ID, step)
}
