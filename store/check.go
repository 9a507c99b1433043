package store

import "time"

// Stage says which tree a check ran on.
type Stage string

// The stages of checking.
const (
	StageBase  Stage = "base"
	StageStep  Stage = "step"
	StageMerge Stage = "merge"
)

// Check is the result of one acceptance or gate command, or one accept-file.
type Check struct {
	// Task is empty for the gate on the base or on a merged tree.
	Run, Task string
	Attempt   int
	Stage     Stage
	Command   string
	// Commit is what was checked.
	Commit   string
	ExitCode int
	TimedOut bool
	// Reused is set when the command had already passed on the same tree.
	Reused bool
	// Output is the end of what the command printed.
	Output         string
	Started, Ended time.Time
}

// Passed reports whether the check ran to its end and succeeded.
func (c Check) Passed() bool { return c.ExitCode == 0 && !c.TimedOut }

const checkColumns = "run, task, attempt, stage, command, checked, exit_code, timed_out, reused, output, started, ended"

func (c *Check) fields() []any {
	return []any{&c.Run, &c.Task, &c.Attempt, &c.Stage, &c.Command, &c.Commit, &c.ExitCode, &c.TimedOut, &c.Reused,
		&c.Output, stamp{&c.Started}, stamp{&c.Ended}}
}

// AddChecks stores the results of checks.
func (t *Tx) AddChecks(checks []Check) error {
	for _, c := range checks {
		if _, err := t.exec("INSERT INTO checks ("+checkColumns+") VALUES ("+marks(len(c.fields()))+")", c.fields()...); err != nil {
			return err
		}
	}
	return nil
}

// Checks returns a task's checks in the order they ran. An empty task gives
// the gate's runs on the base and on merged trees.
func (s *Store) Checks(run, task string) ([]Check, error) {
	return list(s, (*Check).fields, "SELECT "+checkColumns+" FROM checks WHERE run = ? AND task = ? ORDER BY seq", run, task)
}
