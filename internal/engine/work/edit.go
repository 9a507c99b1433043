package work

import (
	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/squad/provider"
)

// Edit has one worker change files: a shell command, or an agent.
type Edit struct {
	// Tasks has one entry, or several for an agent's native fan-out.
	Tasks []Task
	// Command is the worker if it is set, and else Agent is.
	Command string
	Agent   Agent
	// FanoutPrompt introduces the tasks of a fan-out.
	FanoutPrompt string
}

// Agent names an agent, and the conversation that it may continue.
type Agent struct {
	Provider string
	Model    string
	Resume   provider.Session
}

// Task is one attempt at one step, in a worktree of its own.
type Task struct {
	Purpose
	// Start is the commit whose files the worker finds. HEAD is at Base.
	Start  string
	Prompt string
	// Findings holds what the worker is to mend. It finds them at $RALPH_FINDINGS.
	Findings findings.List `json:",omitempty"`
	// PreferSlot is the number of the worktree that the step last had, or 0.
	PreferSlot int
	// Log is the name of the log file in the run's folder.
	Log string
	// WillBeChecked is set if a Check of the snapshot is likely to follow.
	WillBeChecked bool

	// The snapshot is a commit with this Message and these Parents, on Branch.
	Branch  string
	Message string
	Parents []string
}

// Exit is how a worker ended. It is stored as JSON, so its names are a format.
type Exit struct {
	// Ran is the command, or the name of the agent.
	Ran      string `json:"ran"`
	ExitCode int    `json:"exit_code,omitempty"`
	Output   string `json:"output,omitempty"`
	// Error says why the worker's files are not worth checking.
	Error string `json:"error,omitempty"`
	// Hint names a setting that may be the cause of Error.
	Hint     string `json:"hint,omitempty"`
	Question string `json:"question,omitempty"`
	// Unpriced is set when an agent did not say what its work cost.
	Unpriced bool `json:"unpriced,omitempty"`
	// Shared is set when the worker had other steps too.
	Shared bool `json:"shared,omitempty"`
	// Spoilt is set when the worker's files are no start for another attempt.
	Spoilt bool `json:"spoilt,omitempty"`
	// EmptyHanded is set, by the driver, when an agent has changed nothing and has
	// not said that no change is needed.
	EmptyHanded bool `json:"empty_handed,omitempty"`
	// LeftOut holds the files that the worker made and git ignores.
	LeftOut []string `json:"left_out,omitempty"`
	// Denied describes the tool calls that the agent was not allowed to make.
	Denied []string `json:"denied,omitempty"`
}

// Exited says how the worker of one step ended.
type Exited struct {
	Step    string
	Exit    Exit
	Session provider.Session
}

// Edited is what became of a Task.
type Edited struct {
	Slot int
	// Snapshot holds what the worker left. It is empty if no worker started.
	Snapshot string
	// Head is the commit that the worker left checked out, if that may be one of its own.
	Head    string
	Session provider.Session

	// Exactly one of the rest is set.

	// Exit is set if the worker ended by itself.
	Exit *Exit `json:",omitempty"`
	// Failure is set if no worker could start.
	Failure *Failure `json:",omitempty"`
	// Refusal is set if the agent's provider would not serve the call.
	Refusal *provider.Error `json:",omitempty"`
	// Interrupted is set if the job was canceled.
	Interrupted bool
}
