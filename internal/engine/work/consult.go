package work

import "github.com/ralph-squad/ralph/squad/provider"

// Consult asks an agent for a text, and lets it change nothing.
type Consult struct {
	Purpose
	Agent  Agent
	Prompt string
	// Commit is what the agent may read. With none, it has no tools at all.
	Commit     string
	PreferSlot int
	// Log is the name of a log file in the run's folder, or empty for no log.
	Log string
}

// Consulted is an agent's reply.
type Consulted struct {
	Output  string
	Session provider.Session
	Usage   provider.Usage

	// At most one of the rest is set.

	// Error says why the agent's call failed.
	Error string
	// Failure is set if set-up failed.
	Failure *Failure `json:",omitempty"`
	// Refusal is set if the agent's provider would not serve the call.
	Refusal *provider.Error `json:",omitempty"`
	// Interrupted is set if the job was canceled.
	Interrupted bool
}
