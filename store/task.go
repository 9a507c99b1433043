package store

import (
	"errors"
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/database"
)

// State is a task's A2A state.
type State string

// The states of a task.
const (
	// Submitted means that the task has not started, as in A2A.
	Submitted     State = "submitted"
	Working       State = "working"
	InputRequired State = "input-required"
	Completed     State = "completed"
	Failed        State = "failed"
	Canceled      State = "canceled"
	// Rejected is the state of an A2A request whose run could not start. No Task has it.
	Rejected State = "rejected"
)

// Terminal reports whether a task in this state has come to its end.
func (s State) Terminal() bool {
	return s == Completed || s == Failed || s == Canceled || s == Rejected
}

// Outcome says what became of a task's work. Package squad lists all the outcomes.
type Outcome string

// Some outcomes of a task.
const (
	OutcomeLanded Outcome = "landed"
	// OutcomeReady means that the work is merged on the run's branch, but is not on the target.
	OutcomeReady     Outcome = "ready"
	OutcomeUnchanged Outcome = "unchanged"
	OutcomeSkipped   Outcome = "skipped"
	OutcomeWaiting   Outcome = "waiting"
)

// Phase is how far a working task has come. It is empty in any other state.
// Package squad lists the phases.
type Phase string

// ErrStale refuses a write that comes too late: the task has another attempt by now, or has ended.
var ErrStale = errors.New("the attempt is no longer current")

// Task is the state of one step in one run.
type Task struct {
	Run string
	// ID, Title and Group are those of the step in the plan.
	ID    string
	Title string
	Group string
	// Alias, if set, stands for ID in the names of the task's branches and logs.
	// It is stored in Notes, as "alias".
	Alias string

	// Stage is where the task stands. State, Outcome and Phase are what users see of that.
	Stage   string
	State   State
	Outcome Outcome
	Phase   Phase
	// Verified is set when the task was completed by checks, and not by a reviewer's judgment.
	Verified bool
	// Attempt is the number of the latest attempt. A write for any other is refused.
	Attempt int
	// Attempts counts the attempts, except those that a provider's limits or login cut short.
	Attempts int
	// Base, Snapshot and Branch describe the task's latest work, as they do in Attempt.
	Base     string
	Snapshot string
	Branch   string
	// Commit is the task's commit on the run's branch, and Place orders the complete tasks there.
	Commit string
	Place  int
	// Broken says how a complete task's acceptance fails on the run's last tree, if it does.
	Broken string
	// Files holds the paths that the work changes.
	Files []string
	// Reason says why the task failed, waits or was sent back.
	Reason string
	// Question is what a worker asked, while it is unanswered.
	Question string
	// Notes is what the scheduler carries between attempts, as JSON. Only TasksWithNotes loads it.
	Notes   string
	Started time.Time
	Ended   time.Time
}

// Change returns two commits whose diff is the task's work. That is its commit on the
// run's branch, or else its latest snapshot. to is empty if the task has neither.
func (k Task) Change() (from, to string) {
	if k.Commit != "" {
		return k.Commit + "^", k.Commit
	}
	return k.Base, k.Snapshot
}

const taskColumns = "id, title, heading, state, outcome, phase, verified, attempt, attempts, " +
	"base, snapshot, branch, merged, files, reason, question, started, ended, stage, place, broken"

func (k *Task) fields() []any {
	return []any{&k.ID, &k.Title, &k.Group, &k.State, &k.Outcome, &k.Phase, &k.Verified, &k.Attempt, &k.Attempts,
		&k.Base, &k.Snapshot, &k.Branch, &k.Commit, database.Strings(&k.Files), &k.Reason, &k.Question,
		database.Time(&k.Started), database.Time(&k.Ended), &k.Stage, &k.Place, &k.Broken}
}

func (t *Tx) addTask(run string, position int, task Task) error {
	if task.State == Completed {
		return fmt.Errorf("task %s cannot start out completed", task.ID)
	}
	values := append(task.fields(), run, position, task.Notes)
	placeholders := database.Placeholders(len(values))
	return t.tx().Exec("INSERT INTO tasks ("+taskColumns+", run, position, notes) VALUES ("+placeholders+")", values...)
}

// Claim starts a new attempt: it stores the task and the attempt. task.Attempt must
// be one more than the stored one, or Claim returns ErrStale.
func (t *Tx) Claim(task Task, attempt Attempt) error {
	if err := t.updateTask(task, task.Attempt-1); err != nil {
		return err
	}
	return t.addAttempt(attempt)
}

// SaveTask stores a task. It returns ErrStale if the stored task has another Attempt,
// or is completed. It cannot complete a task, and so does not store Verified or Commit.
func (t *Tx) SaveTask(task Task) error { return t.updateTask(task, task.Attempt) }

func (t *Tx) updateTask(k Task, storedAttempt int) error {
	if k.State == Completed {
		return fmt.Errorf("task %s: only verification completes a task", k.ID)
	}
	const query = `UPDATE tasks SET stage = ?, state = ?, outcome = ?, phase = ?, attempt = ?, attempts = ?, base = ?,
		snapshot = ?, branch = ?, files = ?, reason = ?, question = ?, notes = ?, started = ?, ended = ?,
		title = ?, heading = ? WHERE run = ? AND id = ? AND attempt = ? AND state != ?`
	return t.updateUnlessStale(k, query,
		k.Stage, k.State, k.Outcome, k.Phase, k.Attempt, k.Attempts, k.Base,
		k.Snapshot, k.Branch, database.Strings(&k.Files), k.Reason, k.Question, k.Notes,
		database.Time(&k.Started), database.Time(&k.Ended), k.Title, k.Group,
		k.Run, k.ID, storedAttempt, Completed)
}

// MarkCompleted completes a task, and stores its Stage, Outcome, Verified, Commit, Place, Reason and Ended.
// It runs no check, so only orch.VerifyAndComplete may call it.
func (t *Tx) MarkCompleted(k Task) error {
	const query = `UPDATE tasks SET state = ?, phase = '', stage = ?, outcome = ?, verified = ?, merged = ?,
		place = ?, reason = ?, ended = ?
		WHERE run = ? AND id = ? AND attempt = ? AND state NOT IN (?, ?)`
	return t.updateUnlessStale(k, query,
		Completed, k.Stage, k.Outcome, k.Verified, k.Commit, k.Place, k.Reason, database.Time(&k.Ended),
		k.Run, k.ID, k.Attempt, Failed, Canceled)
}

// updateUnlessStale runs an update of a task, and returns ErrStale if it matched no row.
func (t *Tx) updateUnlessStale(task Task, query string, args ...any) error {
	changed, err := t.tx().Change(query, args...)
	if err == nil && !changed {
		return fmt.Errorf("task %s, attempt %d: %w", task.ID, task.Attempt, ErrStale)
	}
	return err
}

// MarkLanded changes the outcome of all the run's ready tasks to landed.
func (t *Tx) MarkLanded(run string) error {
	const query = "UPDATE tasks SET stage = ?1, outcome = ?1 WHERE run = ?2 AND outcome = ?3"
	return t.tx().Exec(query, OutcomeLanded, run, OutcomeReady)
}

// SaveBroken stores a task's Broken.
func (t *Tx) SaveBroken(k Task) error {
	return t.tx().Exec("UPDATE tasks SET broken = ? WHERE run = ? AND id = ?", k.Broken, k.Run, k.ID)
}

// SharesCommit reports whether a task's Commit is also that of a later task of its run.
func (s *Store) SharesCommit(k Task) (bool, error) {
	const query = "SELECT EXISTS (SELECT 1 FROM tasks WHERE run = ? AND merged = ? AND merged != '' AND place > ?)"
	return database.Value[bool](s.db(), query, k.Run, k.Commit, k.Place)
}

// Tasks returns a run's tasks in plan order, without their Notes.
func (s *Store) Tasks(run string) ([]Task, error) { return s.tasks(run, "''") }

// TasksWithNotes is Tasks with their Notes, which can be large.
func (s *Store) TasksWithNotes(run string) ([]Task, error) { return s.tasks(run, "notes") }

func (s *Store) tasks(run, notes string) ([]Task, error) {
	tasks, err := database.List(s.db(), func(k *Task) []any { return append(k.fields(), &k.Notes) },
		"SELECT "+taskColumns+", "+notes+" FROM tasks WHERE run = ? ORDER BY position", run)
	for i := range tasks {
		tasks[i].Run = run
	}
	return tasks, err
}
