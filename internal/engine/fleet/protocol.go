package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/provider"
)

// This file holds what a driver and its workers say to each other.
//
//	refs/ralph/_id                   tells this remote's queues from any other's
//	refs/ralph/FOLDER/in/ID          an order, with the commits that its job needs
//	refs/ralph/FOLDER/out/KEY/ID     a record, with the commits that the job made
//
// A FOLDER belongs to one run, and a KEY to one job.

// protocol is in the name of every queue, so that only programs which agree on it meet.
const protocol = "ralph-1"

// probeQueue is for trying the server. No worker polls it.
const probeQueue = protocol + "/probe"

// Kind is a kind of job. Each has its own queues, and its own limit on a worker.
type Kind string

// The kinds of job.
const (
	// Agents are the workers of steps, and reviewers.
	Agents Kind = "agents"
	// Updates are the short model calls that say what a running agent is doing.
	Updates Kind = "updates"
	// Checks are those in a step's own worktree.
	Checks Kind = "checks"
	// CleanRoom holds the checks on which a landing rests.
	CleanRoom Kind = "clean-room"
)

func kindOf(job work.Job) Kind {
	switch {
	case job.Check != nil && job.Check.CleanRoom:
		return CleanRoom
	case job.Check != nil:
		return Checks
	case job.Consult != nil && job.Consult.Commit == "":
		return Updates
	}
	return Agents
}

// queueName returns the queue of one worker, or with no worker the one that all share.
func queueName(remoteID string, kind Kind, worker string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s/%.16s/%s/%s", protocol, remoteID, kind, worker), "/")
}

// ticket is all that the Broker is told of a job.
type ticket struct {
	Folder string
	Key    string
	// Order is the id of the order's commit.
	Order string
}

func (t ticket) orderRef() string { return t.Folder + "/in/" + t.Order }

func (t ticket) recordRef(id string) string { return t.Folder + "/out/" + t.Key + "/" + id }

// tagsOf returns the folder of refs that holds the tags of a run's base.
func tagsOf(folder string) string { return folder + "/tags" }

// order is a job, with what a worker must know of its run.
type order struct {
	Settings work.Settings
	// Base is the commit that the run started from.
	Base string
	// Needs holds the globs of `copy` that match a file on the driver.
	Needs []string
	Job   work.Job
}

// beat is the news of a running job. The Broker keeps only the latest.
type beat struct {
	// Call tells this run of the job from any other.
	Call  string
	Usage *provider.Usage `json:",omitempty"`
	// Tool is the latest of ToolCalls.
	Tool      string `json:",omitempty"`
	ToolCalls int    `json:",omitempty"`
	// Log is a part of the job's log, from the byte LogOffset on.
	Log       []byte `json:",omitempty"`
	LogOffset int64  `json:",omitempty"`
}

// reply ends a dispatch. At most one field is set: with none, the worker was busy.
type reply struct {
	// Record is the id of the record's commit.
	Record string `json:",omitempty"`
	// Inline is the record itself, if it need not outlive the server.
	Inline *record `json:",omitempty"`
	// Declined says why the worker cannot do the job. It has not begun it.
	Declined string `json:",omitempty"`
}

func (r reply) hasRecord() bool { return r.Record != "" || r.Inline != nil }

// maxInline is the size of the largest record that a reply carries. Temporal refuses 2 MB.
const maxInline = 256 << 10

// mayBeInline reports whether a kind of job is answered through the server alone, which
// saves a push and a fetch. No landing rests on such a job, and it makes no commit.
func mayBeInline(kind Kind) bool { return kind == Checks || kind == Updates }

// record is what became of a job.
type record struct {
	Worker string
	Result work.Result
	// Fault is an error of the worker's machine.
	Fault string `json:",omitempty"`
	// Events holds those that no beat stands for.
	Events []work.Event `json:",omitempty"`
	// Beside holds the commits that are saved beside a snapshot, by the ending
	// that each adds to the name of its branch.
	Beside map[string]string `json:",omitempty"`
	Log    []byte
}

// encode is for the types above, which hold only plain data.
func encode[T any](value T) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

// keyOf names a job by what is stored of it, so that every driver of a run comes
// to the same name. The ID of a job differs from driver to driver.
func keyOf(job work.Job) string {
	if kindOf(job) != Updates { // an update is of use only to whoever has asked for it
		job.ID = ""
	}
	what := encode(job)
	if job.Edit != nil {
		what = []byte(job.Edit.Tasks[0].Branch) // it names the step and the attempt
	}
	return fmt.Sprintf("%s-%.10x", kindOf(job), sha256.Sum256(what))
}

// purposeOf says on whose behalf a job runs.
func purposeOf(job work.Job) work.Purpose {
	switch {
	case job.Edit != nil:
		return job.Edit.Tasks[0].Purpose
	case job.Consult != nil:
		return job.Consult.Purpose
	case len(job.Check.Suites) > 0 && !job.Check.CleanRoom:
		return job.Check.Suites[0].Purpose
	}
	return work.Purpose{}
}

// logOf points at the name of a job's log, which may be empty.
func logOf(job work.Job) *string {
	switch {
	case job.Edit != nil:
		return &job.Edit.Tasks[0].Log
	case job.Consult != nil:
		return &job.Consult.Log
	}
	return &job.Check.Log
}

// commitsOf returns the commits that a worker needs for a job. Some may be empty.
func commitsOf(job work.Job) []string {
	switch {
	case job.Edit != nil:
		task := job.Edit.Tasks[0]
		return append([]string{task.Start, task.Base}, task.Parents...)
	case job.Consult != nil:
		return []string{job.Consult.Commit, job.Consult.Base}
	}
	commits := []string{job.Check.Commit}
	for _, suite := range job.Check.Suites {
		commits = append(commits, suite.Base)
	}
	return commits
}
