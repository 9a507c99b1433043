// Package work is the seam between the driver of a run and the machine that
// does its work. A job is one lease of a worktree: commit ids go in, and a commit
// id or the results of checks come out. Jobs, events and results are plain data
// that survive a round trip through JSON.
package work

import (
	"context"
	"time"

	"github.com/ralph-squad/ralph/squad/provider"
)

// Executor runs jobs. It has no store, and gives no verdict on a step.
type Executor interface {
	// Do starts the job, or joins the one with its ID, and waits for its result.
	// If ctx ends, Do only stops waiting. An error from emit ends the job.
	//
	// An error is a fault of the machine. A worker or a check that fails is no
	// error: the Result tells.
	Do(ctx context.Context, job Job, emit func(Event) error) (Result, error)
	// Cancel ends a job, even one that has yet to start. Its Do still returns
	// what the worker had done.
	Cancel(ctx context.Context, id string) error
}

// Run does a job and cancels it when ctx ends. It waits for the result either
// way, so that a worker's files are saved before Run returns.
func Run(ctx context.Context, executor Executor, job Job, emit func(Event) error) (Result, error) {
	lasting := context.WithoutCancel(ctx)
	stop := context.AfterFunc(ctx, func() {
		_ = executor.Cancel(lasting, job.ID) // a job that is not canceled ends at its time limit
	})
	defer stop()
	return executor.Do(lasting, job, emit)
}

// Settings holds what is the same for every job of a run.
type Settings struct {
	Run string
	// Target is the name of the branch that the run lands on.
	Target string
	// RepoName is the name of the repository's folder on the driver's machine.
	RepoName string

	// Copy, Setup, SetupInputs and Cache are the config's keys of those names.
	Copy        []string
	Setup       []string
	SetupInputs []string
	Cache       []string
	// Services holds the commands that run beside each worker and each suite.
	Services []string `json:",omitempty"`
	// JUnit holds patterns of the reports that checks write.
	JUnit []string
	// WarmCleanRoom has the clean room keep its path and the Cache folders.
	WarmCleanRoom bool

	// Timeout limits a worker, and CheckTimeout a check or set-up command.
	Timeout      time.Duration
	CheckTimeout time.Duration
	// StallTimeout ends an agent that is silent for this long. Zero never does.
	StallTimeout time.Duration
}

// Job is something for an Executor to do. Exactly one of its pointers is set.
type Job struct {
	ID      string
	Edit    *Edit    `json:",omitempty"`
	Check   *Check   `json:",omitempty"`
	Consult *Consult `json:",omitempty"`
}

// Result is how a job ended. The field that matches the job is set.
type Result struct {
	// Edited holds an entry for each task of an Edit, in the same order.
	Edited    []Edited   `json:",omitempty"`
	Checked   *Checked   `json:",omitempty"`
	Consulted *Consulted `json:",omitempty"`
}

// Event is news of a job that is under way. Exactly one field is set.
type Event struct {
	// Tool names a tool that the agent has called.
	Tool string `json:",omitempty"`
	// Call names the call whose usage follows, if that may outlive its driver. Every
	// driver is told the same name, so that the call's cost counts once.
	Call string `json:",omitempty"`
	// Usage is what the agent has used so far.
	Usage *provider.Usage `json:",omitempty"`
	// FinalUsage is what the agent has used in all.
	FinalUsage *provider.Usage `json:",omitempty"`
	// Exited says that the worker has ended by itself. Its worktrees are saved
	// only after emit has returned, so that a crash never has the work done twice.
	Exited []Exited `json:",omitempty"`
	// Warning is something that the user should know.
	Warning string `json:",omitempty"`
}

// Purpose says on whose behalf a command runs. It sets the RALPH_ variables.
type Purpose struct {
	// Step is empty for the gate on the base or on a merged tree.
	Step    string
	Attempt int
	Base    string
	// Answer is the answer to the step's latest question.
	Answer string
}
