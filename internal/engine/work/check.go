package work

import "time"

// Check runs set-up and then suites on a commit, until one fails.
type Check struct {
	Commit string
	Suites []Suite
	// CleanRoom runs them in a worktree in which no worker has ever run.
	CleanRoom  bool
	PreferSlot int
	// Independent is set if a failure is to end only its own suite. The executor then
	// runs the first suite, and those after it for as long as they prove to be light.
	Independent bool `json:",omitempty"`
	// Log is the name of the log file in the run's folder.
	Log string
}

// Suite is the gate, or one step's acceptance. Its commands run in order in one
// folder, and each sees all that the earlier ones did.
type Suite struct {
	Purpose
	// IsGate is set for the gate. Otherwise the suite is the acceptance of Step.
	IsGate   bool
	Commands []string
	// Files holds paths that must exist. The driver looks for them in git.
	Files []string
	// Excused holds commands whose failure does not end the suite.
	Excused []string
	// HoldsGate is set for a suite that is not the gate, but has commands of it.
	HoldsGate bool `json:",omitempty"`
	// Known holds the tests whose failure does not fail a command.
	Known Known `json:",omitzero"`
}

// Empty reports whether the suite checks nothing.
func (s Suite) Empty() bool { return len(s.Commands)+len(s.Files) == 0 }

// Checked is what became of a Check.
type Checked struct {
	// Suites holds the result of each suite that started, in order.
	Suites []SuiteResult
	// Failure says what ended the job early: set-up, or the last of Suites.
	Failure *Failure `json:",omitempty"`
	// Interrupted is set if the job was canceled.
	Interrupted bool
	// Light is set if the last suite left nothing, and took less time than is spent on
	// finding that out. More such suites are then best given to one Independent job.
	Light bool `json:",omitempty"`
}

// SuiteResult is how the commands of one suite ended.
type SuiteResult struct {
	Commands []CommandResult
	// Edited holds the tracked files that the suite changed, if it passed.
	Edited []string
	// Failure is set only in an Independent job. A suite that such a job did not
	// run has neither that nor Commands.
	Failure *Failure `json:",omitempty"`
}

// CommandResult is how one command ended.
type CommandResult struct {
	Command  string
	ExitCode int
	TimedOut bool
	// Output is the end of what the command printed.
	Output  string
	Started time.Time
	Ended   time.Time
	// Tests holds the tests in the JUnit reports that the command wrote.
	Tests []Test `json:",omitempty"`
	// Incomplete says why Tests may lack a test that failed, if there is a sign of that.
	Incomplete string `json:",omitempty"`
	// Excused is set if the command failed, but in known tests alone.
	Excused bool `json:",omitempty"`
	// Worker is the fleet's worker that ran the command, or empty for the driver.
	Worker string `json:",omitempty"`
}

// Passed reports whether the command ran to its end and succeeded, or is excused.
func (r CommandResult) Passed() bool { return r.Excused || r.ExitCode == 0 && !r.TimedOut }
