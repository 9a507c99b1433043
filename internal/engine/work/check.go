package work

import "time"

// Check runs set-up and then suites on a commit, until one fails.
type Check struct {
	Commit string
	Suites []Suite
	// CleanRoom runs them in a worktree in which no worker has ever run.
	CleanRoom  bool
	PreferSlot int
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
}

// SuiteResult is how the commands of one suite ended.
type SuiteResult struct {
	Commands []CommandResult
	// Edited holds the tracked files that the suite changed, if it passed.
	Edited []string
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
}

// Passed reports whether the command ran to its end and succeeded.
func (r CommandResult) Passed() bool { return r.ExitCode == 0 && !r.TimedOut }
