package store

import "time"

// Attempt is one dispatch of a task to a worker.
type Attempt struct {
	Run, Task string
	Number    int
	// Worker is a provider's name, "run" for a command, or "branch".
	Worker string
	// Snapshot is what the worker left, one commit on Base, kept on Branch.
	Base, Snapshot, Branch string
	// Reason says why the attempt did not complete the task.
	Reason string
	// Ended is when the worker ended. Checks come after that.
	Started, Ended time.Time
}

const attemptColumns = "run, task, number, worker, base, snapshot, branch, reason, started, ended"

func (a *Attempt) fields() []any {
	return []any{&a.Run, &a.Task, &a.Number, &a.Worker, &a.Base, &a.Snapshot, &a.Branch, &a.Reason,
		stamp{&a.Started}, stamp{&a.Ended}}
}

func (t *Tx) addAttempt(a Attempt) error {
	_, err := t.exec("INSERT INTO attempts ("+attemptColumns+") VALUES ("+marks(len(a.fields()))+")", a.fields()...)
	return err
}

// EndAttempt stores an attempt's Snapshot, Branch and Ended.
func (t *Tx) EndAttempt(a Attempt) error {
	_, err := t.exec("UPDATE attempts SET snapshot = ?, branch = ?, ended = ? WHERE run = ? AND task = ? AND number = ?",
		a.Snapshot, a.Branch, stamp{&a.Ended}, a.Run, a.Task, a.Number)
	return err
}

// ExplainAttempt stores the task's Reason as that of its current attempt.
func (t *Tx) ExplainAttempt(k Task) error {
	_, err := t.exec("UPDATE attempts SET reason = ? WHERE run = ? AND task = ? AND number = ?", k.Reason, k.Run, k.ID, k.Attempt)
	return err
}

// Attempts returns all attempts of a run, by task and number.
func (s *Store) Attempts(run string) ([]Attempt, error) {
	return list(s, (*Attempt).fields, "SELECT "+attemptColumns+" FROM attempts WHERE run = ? ORDER BY task, number", run)
}
