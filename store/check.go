package store

import (
	"time"

	"github.com/ralph-squad/ralph/internal/database"
)

// CheckStage says which tree a check ran on.
type CheckStage string

// The stages of checking.
const (
	// StageBase is the commit that the run started from.
	StageBase CheckStage = "base"
	// StageStep is one step's work, before it is merged.
	StageStep CheckStage = "step"
	// StageMerge is a tree with steps merged into it.
	StageMerge CheckStage = "merge"
)

// Check is the result of one acceptance or gate command, or one accept-file.
type Check struct {
	Run string
	// Task is empty for the gate on the base or on a merged tree.
	Task    string
	Attempt int
	Stage   CheckStage
	Command string
	// Commit is what was checked.
	Commit   string
	ExitCode int
	TimedOut bool
	// Reused is set when the command did not run, because it had already passed on the same tree.
	Reused bool
	// Output is the end of what the command printed.
	Output  string
	Started time.Time
	Ended   time.Time
	// Worker is the fleet's worker that ran the check, or empty for the driver.
	Worker string
}

// Passed reports whether the check ran to its end and succeeded.
func (c Check) Passed() bool { return c.ExitCode == 0 && !c.TimedOut }

const checkColumns = "run, task, attempt, stage, command, checked, exit_code, timed_out, reused, output, " +
	"started, ended, machine"

func (c *Check) fields() []any {
	return []any{&c.Run, &c.Task, &c.Attempt, &c.Stage, &c.Command, &c.Commit, &c.ExitCode, &c.TimedOut, &c.Reused,
		&c.Output, database.Time(&c.Started), database.Time(&c.Ended), &c.Worker}
}

// AddChecks stores the results of checks.
func (t *Tx) AddChecks(checks []Check) error {
	for _, c := range checks {
		if err := t.tx().Insert("checks", checkColumns, c.fields()...); err != nil {
			return err
		}
	}
	return nil
}

// Checks returns a task's checks in the order they ran. An empty task gives
// the gate's runs on the base and on merged trees.
func (s *Store) Checks(run, task string) ([]Check, error) {
	const query = "SELECT " + checkColumns + " FROM checks WHERE run = ? AND task = ? ORDER BY seq"
	return database.List(s.db(), (*Check).fields, query, run, task)
}
