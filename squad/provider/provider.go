// Package provider drives coding agents. A Provider takes a prompt and a
// folder, emits events and ends in a result. It never judges the work: what it
// reports is checked by the orchestrator.
package provider

import (
	"context"
	"io"
	"time"
)

// Provider is a kind of worker. It must be safe for concurrent use.
type Provider interface {
	Capabilities() Capabilities
	// Work runs one invocation to its end. With an error, the Result still
	// holds whatever output, session and usage were seen. An *Error says how
	// the failure is to be treated; any other error counts as Failed.
	Work(ctx context.Context, req Request) (Result, error)
}

// Capabilities says what a provider can do.
type Capabilities struct {
	Name string
	// Binary is the program that must be installed. It is empty for a provider
	// that needs none.
	Binary string
	// NativeFanout is set when one invocation can work in several folders at
	// once, through subagents of its own.
	NativeFanout bool
	// Resume is set when a conversation can be continued.
	Resume bool
	// NoTools is set when the provider has a call with every tool disabled.
	NoTools bool
	// ReportsCost is set when usage comes with a price in dollars.
	ReportsCost bool
}

// Access is what an invocation may do.
type Access int

// The levels of access.
const (
	// Edit may change files and run commands in the request's folders.
	Edit Access = iota
	// ReadOnly may read files and change nothing.
	ReadOnly
	// NoTools is a plain model call.
	NoTools
)

// Request is one invocation.
type Request struct {
	Prompt string
	// Dir is the folder to work in.
	Dir string
	// ExtraDirs are the further worktrees of a native fan-out.
	ExtraDirs []string
	// TempDir is a folder that is the invocation's own and is never committed.
	TempDir string
	// Env holds the RALPH_ variables as KEY=value. Exec adds them by itself.
	Env []string
	// Model overrides the provider's configured model.
	Model  string
	Access Access
	// Resume is the Session of an earlier Result, or zero. A provider that
	// cannot continue it starts afresh: the prompt is complete either way.
	Resume Session
	// Exec runs a program in Dir with no terminal, contained, and ends its
	// whole process tree when it exits or ctx is done. It returns the exit
	// code, which is 128 plus the signal for a killed program. An error means
	// that the program did not start, or that ctx ended it.
	Exec func(ctx context.Context, cmd Command) (int, error)
	// Emit receives events as they happen. It is safe for concurrent use.
	Emit func(Event)
}

// Command is a program for Request.Exec to run.
type Command struct {
	Args []string
	// Env is added to the worker's environment, as KEY=value.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Writable names further files and folders that the program may write,
	// such as its own state. They must exist.
	Writable []string
}

// Event is a sign of life from a worker. Exactly one field is set.
type Event struct {
	// Text goes to the step's log as it is, with its own line ends.
	Text string
	// Tool is the name of a tool that the agent called, without arguments.
	Tool string
	// Usage is what this invocation has used so far.
	Usage *Usage
}

// Result is how an invocation ended.
type Result struct {
	// Output is the agent's final text, bounded, with its end kept.
	Output   string
	ExitCode int
	Session  Session
	// Usage covers this invocation alone, also where it resumed a session.
	Usage Usage
	// Denied describes the tool calls that the agent was not allowed to make.
	Denied []string
}

// Session identifies a conversation that may be continued.
type Session struct {
	ID string `json:"id,omitempty"`
	// Dir is the folder that the conversation took place in.
	Dir string `json:"dir,omitempty"`
	// Used is the conversation's total, for agents that report running totals.
	Used Usage `json:"used,omitzero"`
}

// Usage counts tokens and money.
type Usage struct {
	// InputTokens includes CachedTokens.
	InputTokens  int64 `json:"input_tokens"`
	CachedTokens int64 `json:"cached_tokens,omitempty"`
	OutputTokens int64 `json:"output_tokens"`
	// CostUSD is nil when the cost is unknown.
	CostUSD *float64 `json:"cost_usd"`
}

// Failure is a kind of Error.
type Failure int

// The kinds of failure.
const (
	// Failed uses up an attempt.
	Failed Failure = iota
	// Unusable means not installed, not logged in, or refused for its account.
	// The provider is dropped for the rest of the run, and no attempt is used up.
	Unusable
	// RateLimited pauses the whole provider, and no attempt is used up.
	RateLimited
)

// Error is a failure that the provider has recognised.
type Error struct {
	Kind Failure
	// Message gives the cause and, where there is one, the fix.
	Message string
	// RetryAt is when a rate limit resets, or zero if the agent did not say.
	RetryAt time.Time
}

func (e *Error) Error() string { return e.Message }

// Config holds the settings of one provider: a [providers.NAME] table.
type Config struct {
	// Agent names the built-in agent that these are a further set of settings for.
	Agent string `json:"agent,omitempty"`
	// Command is the program and arguments of a provider of the user's own.
	// For a built-in agent it replaces the binary, and the agent's arguments
	// follow it.
	Command []string `json:"command,omitempty"`
	Model   string   `json:"model,omitempty"`
	Effort  string   `json:"effort,omitempty"`
	// Args are added to the command line.
	Args []string          `json:"args,omitempty"`
	Env  map[string]string `json:"env,omitempty"`
	// NativeFanout overrides the capability record.
	NativeFanout *bool `json:"native_fanout,omitempty"`
	// Prices turn tokens into dollars for an agent that reports no cost.
	Prices *Prices `json:"prices,omitempty"`
	// Protocol is "acp" if Command speaks the Agent Client Protocol, and otherwise empty.
	Protocol string `json:"protocol,omitempty"`
	// Mode is the session mode in which an ACP agent does a step's work.
	Mode string `json:"mode,omitempty"`
}

// Prices are dollars for a million tokens.
type Prices struct {
	Input float64 `json:"input"`
	// Cached is the price of cached input. Nil means the price of Input.
	Cached *float64 `json:"cached,omitempty"`
	Output float64  `json:"output"`
}
