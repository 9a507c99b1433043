package work

import (
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/findings"
)

// Check runs set-up and then suites on a commit, until one fails.
type Check struct {
	Commit string
	Suites []Suite
	// CleanRoom runs them in a fresh clone.
	CleanRoom  bool
	PreferSlot int
	// Reuse lets the check have a clone in which an earlier one has set the same commit
	// up, put back to how set-up left it. No landing rests on such a check.
	Reuse bool `json:",omitempty"`
	// Alone keeps every other check of the machine waiting.
	Alone bool `json:",omitempty"`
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
	// ReadsFindings has all that a failing command prints read as a checker's findings.
	ReadsFindings bool `json:",omitempty"`
}

// Empty reports whether the suite checks nothing.
func (s Suite) Empty() bool { return len(s.Commands)+len(s.Files) == 0 }

// Noun returns what users call a command of the suite.
func (s Suite) Noun() string {
	if s.IsGate {
		return "gate"
	}
	return "check"
}

// EndsAt reports whether the suite goes no further after a command that has ended so.
func (s Suite) EndsAt(result CommandResult) bool {
	succeeded := result.ExitCode == 0 && !result.TimedOut
	return !succeeded && !s.Known.Excuses(result) && !slices.Contains(s.Excused, result.Command)
}

// Checked is what the commands of a Check printed, and how they ended. Package orch
// judges what that means.
type Checked struct {
	// Suites holds the result of each suite that started, in order.
	Suites []SuiteResult
	// Unprepared says why a suite could not start: set-up failed, or the commit cannot be checked out.
	Unprepared *Failure `json:",omitempty"`
	// Interrupted is set if the job was canceled.
	Interrupted bool
	// Crowded is set if another check of the machine ran at some moment of this one.
	Crowded bool `json:",omitempty"`
}

// SuiteResult is how the commands of one suite ended.
type SuiteResult struct {
	Commands []CommandResult
	// Edited holds the tracked files that the suite changed, if it passed in the clean room.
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
	// EndsInFailure is set if the runner may have stopped at a test that failed: it ran no other afterwards.
	EndsInFailure bool `json:",omitempty"`
	// Findings is set if the command failed in a suite with ReadsFindings.
	Findings findings.List `json:",omitempty"`
	// Excused is set, by the judge, if the command failed in known tests alone.
	Excused bool `json:"-"`
	// Failure describes an exit code other than 0, or a timeout.
	Failure *Failure `json:",omitempty"`
	// Worker is the fleet's worker that ran the command, or empty for the driver.
	Worker string `json:",omitempty"`
}

// Passed reports whether the command ran to its end and succeeded, or is excused.
func (r CommandResult) Passed() bool { return r.Excused || r.ExitCode == 0 && !r.TimedOut }
