package store

import (
	"time"

	"github.com/ralph-squad/ralph/internal/database"
)

// Attempt is one try at a task by a worker.
type Attempt struct {
	Run  string
	Task string
	// Number counts a task's attempts from 1.
	Number int
	// Worker is a provider's name, "run" for a shell command, or "branch" for a branch that is merged.
	Worker string
	// Base is the commit that the worker started from.
	Base string
	// Snapshot is what the worker left, as one commit on Base.
	Snapshot string
	// Branch is the branch that keeps Snapshot.
	Branch string
	// Reason says why the attempt did not complete the task.
	Reason string
	// Started and Ended are the worker's times. The checks run after Ended.
	Started time.Time
	Ended   time.Time
}

const attemptColumns = "run, task, number, worker, base, snapshot, branch, reason, started, ended"

func (a *Attempt) fields() []any {
	return []any{&a.Run, &a.Task, &a.Number, &a.Worker, &a.Base, &a.Snapshot, &a.Branch, &a.Reason,
		database.Time(&a.Started), database.Time(&a.Ended)}
}

func (t *Tx) addAttempt(a Attempt) error {
	return t.tx().Insert("attempts", attemptColumns, a.fields()...)
}

// EndAttempt stores an attempt's Snapshot, Branch and Ended.
func (t *Tx) EndAttempt(a Attempt) error {
	const query = `UPDATE attempts SET base = ?, snapshot = ?, branch = ?, ended = ?
		WHERE run = ? AND task = ? AND number = ?`
	return t.tx().Exec(query, a.Base, a.Snapshot, a.Branch, database.Time(&a.Ended), a.Run, a.Task, a.Number)
}

// SaveAttemptReason copies the task's Reason to its current attempt.
func (t *Tx) SaveAttemptReason(task Task) error {
	const query = "UPDATE attempts SET reason = ? WHERE run = ? AND task = ? AND number = ?"
	return t.tx().Exec(query, task.Reason, task.Run, task.ID, task.Attempt)
}

// Attempts returns all attempts of a run, by task and number.
func (s *Store) Attempts(run string) ([]Attempt, error) {
	const query = "SELECT " + attemptColumns + " FROM attempts WHERE run = ? ORDER BY task, number"
	return database.List(s.db(), (*Attempt).fields, query, run)
}
