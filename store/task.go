package store

import (
	"errors"
	"fmt"
	"time"
)

// State is a task's A2A state.
type State string

// The states of a task.
const (
	Submitted     State = "submitted"
	Working       State = "working"
	InputRequired State = "input-required"
	Completed     State = "completed"
	Failed        State = "failed"
	Canceled      State = "canceled"
	// Rejected is only for a Request, whose run could not start.
	Rejected State = "rejected"
)

// Terminal reports whether a task in this state has come to its end.
func (s State) Terminal() bool {
	return s == Completed || s == Failed || s == Canceled || s == Rejected
}

// Outcome says what became of a task's work.
type Outcome string

// The outcomes of a task.
const (
	OutcomeLanded    Outcome = "landed"
	OutcomeReady     Outcome = "ready"
	OutcomeUnchanged Outcome = "unchanged"
	OutcomeFailed    Outcome = "failed"
	OutcomeSkipped   Outcome = "skipped"
	OutcomeWaiting   Outcome = "waiting"
	OutcomePending   Outcome = "pending"
)

// Phase is how far a working task has come. It is empty in any other state.
type Phase string

// The phases of an attempt, in order.
const (
	PhaseWorking Phase = "working"
	// PhaseSaving means that the worker has submitted, and its worktree is being committed.
	PhaseSaving    Phase = "saving"
	PhaseChecking  Phase = "checking"
	PhaseReviewing Phase = "reviewing"
	// PhaseQueued means verified alone, and in the merge queue.
	PhaseQueued Phase = "queued"
)

// ErrStale refuses a write that names an attempt which is no longer the task's.
var ErrStale = errors.New("the attempt is no longer current")

// Task is the state of one step in one run.
type Task struct {
	Run, ID, Title, Group string
	// Alias, if set, stands for ID in the names of the task's branches and logs.
	// It is stored in Notes, as "alias".
	Alias string

	State   State
	Outcome Outcome
	Phase   Phase
	// Verified is set when checks, not judgment, completed the task.
	Verified bool
	// Attempt numbers the latest attempt. Every write names it.
	Attempt int
	// Attempts leaves out those that a provider's limits or login cut short.
	Attempts int
	// Snapshot is the task's latest work, one commit on Base, kept on Branch.
	Base, Snapshot, Branch string
	// Commit is the task's commit on the run's branch.
	Commit string
	Files  []string
	// Reason says why the task failed, waits or was sent back.
	Reason string
	// Question is what a worker asked, while it is unanswered.
	Question string
	// Notes is what the scheduler carries between attempts, as JSON. Views do
	// not load it.
	Notes          string
	Started, Ended time.Time
}

// Change returns the commits between which the task's work lies: its commit on
// the run's branch, or else its latest snapshot. To is empty if it has neither.
func (k Task) Change() (from, to string) {
	if k.Commit != "" {
		return k.Commit + "^", k.Commit
	}
	return k.Base, k.Snapshot
}

const taskColumns = "id, title, heading, state, outcome, phase, verified, attempt, attempts, " +
	"base, snapshot, branch, merged, files, reason, question, started, ended"

func (k *Task) fields() []any {
	return []any{&k.ID, &k.Title, &k.Group, &k.State, &k.Outcome, &k.Phase, &k.Verified, &k.Attempt, &k.Attempts,
		&k.Base, &k.Snapshot, &k.Branch, &k.Commit, words{&k.Files}, &k.Reason, &k.Question, stamp{&k.Started}, stamp{&k.Ended}}
}

func (t *Tx) addTask(run string, position int, task Task) error {
	if task.State == Completed {
		return fmt.Errorf("task %s cannot start out completed", task.ID)
	}
	values := append(task.fields(), run, position, task.Notes)
	_, err := t.exec("INSERT INTO tasks ("+taskColumns+", run, position, notes) VALUES ("+marks(len(values))+")", values...)
	return err
}

// Claim stores a task whose Attempt has gone up by one, with its new attempt.
func (t *Tx) Claim(task Task, attempt Attempt) error {
	if err := t.updateTask(task, task.Attempt-1); err != nil {
		return err
	}
	return t.addAttempt(attempt)
}

// SaveTask stores a task, provided that its Attempt is still the current one.
// It can neither complete a task nor change one that is completed.
func (t *Tx) SaveTask(task Task) error { return t.updateTask(task, task.Attempt) }

func (t *Tx) updateTask(k Task, current int) error {
	if k.State == Completed {
		return fmt.Errorf("task %s: only verification completes a task", k.ID)
	}
	return k.fenced(t.exec(`UPDATE tasks SET state = ?, outcome = ?, phase = ?, attempt = ?, attempts = ?, base = ?,
		snapshot = ?, branch = ?, files = ?, reason = ?, question = ?, notes = ?, started = ?, ended = ?
		WHERE run = ? AND id = ? AND attempt = ? AND state != ?`,
		k.State, k.Outcome, k.Phase, k.Attempt, k.Attempts, k.Base, k.Snapshot, k.Branch, words{&k.Files},
		k.Reason, k.Question, k.Notes, stamp{&k.Started}, stamp{&k.Ended}, k.Run, k.ID, current, Completed))
}

// MarkCompleted marks a task completed, with the Outcome, Verified, Commit and
// Reason of k. Only orch.VerifyAndComplete may call it, and a test sees to that.
func (t *Tx) MarkCompleted(k Task) error {
	return k.fenced(t.exec(`UPDATE tasks SET state = ?, phase = '', outcome = ?, verified = ?, merged = ?, reason = ?,
		ended = ? WHERE run = ? AND id = ? AND attempt = ? AND state NOT IN (?, ?)`,
		Completed, k.Outcome, k.Verified, k.Commit, k.Reason, stamp{&k.Ended}, k.Run, k.ID, k.Attempt, Failed, Canceled))
}

func (k *Task) fenced(changed int64, err error) error {
	if err == nil && changed == 0 {
		return fmt.Errorf("task %s, attempt %d: %w", k.ID, k.Attempt, ErrStale)
	}
	return err
}

// MarkLanded records that the target now holds all of the run's ready tasks.
func (t *Tx) MarkLanded(run string) error {
	_, err := t.exec("UPDATE tasks SET outcome = ? WHERE run = ? AND outcome = ?", OutcomeLanded, run, OutcomeReady)
	return err
}

// Tasks returns a run's tasks in plan order, without their Notes.
func (s *Store) Tasks(run string) ([]Task, error) { return s.tasks(run, "''") }

// TasksWithNotes is Tasks for the scheduler.
func (s *Store) TasksWithNotes(run string) ([]Task, error) { return s.tasks(run, "notes") }

func (s *Store) tasks(run, notes string) ([]Task, error) {
	tasks, err := list(s, func(k *Task) []any { return append(k.fields(), &k.Notes) },
		"SELECT "+taskColumns+", "+notes+" FROM tasks WHERE run = ? ORDER BY position", run)
	for i := range tasks {
		tasks[i].Run = run
	}
	return tasks, err
}
