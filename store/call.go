package store

import (
	"errors"
	"time"

	"github.com/ralph-squad/ralph/internal/database"
)

// callsKeptFor is how long an ended call can be joined.
const callsKeptFor = 7 * 24 * time.Hour

// Call is a request for a run that a process of its own drives.
type Call struct {
	Run  string
	Repo string
	// Target is where the run lands. It is empty if that lands nothing.
	Target string
	// Key is the same for calls that ask for the same.
	Key string
	// Job is what to run, as JSON. It is empty once the call has ended.
	Job string
	// Open is set while some process should be driving the run.
	Open bool
	// Error is what stopped the run, if anything did, and Cause names its kind.
	Error   string
	Cause   string
	Created time.Time
}

const callColumns = "run, repo, target, key, job, open, error, cause, created"

func (c *Call) fields() []any {
	return []any{&c.Run, &c.Repo, &c.Target, &c.Key, &c.Job, &c.Open, &c.Error, &c.Cause, database.Time(&c.Created)}
}

// SaveCall stores a call, and forgets those that ended long ago.
func (t *Tx) SaveCall(c Call) error {
	cutoff := time.Now().Add(-callsKeptFor)
	values := c.fields()
	insert := "INSERT OR REPLACE INTO calls (" + callColumns + ") VALUES (" + database.Placeholders(len(values)) + ")"
	return errors.Join(
		t.tx().Exec("DELETE FROM calls WHERE open = 0 AND created < ?", database.Time(&cutoff)),
		t.tx().Exec(insert, values...),
	)
}

// Call returns the call of a run, or the zero value.
func (s *Store) Call(run string) (Call, error) { return s.callWhere("run = ?", run) }

// LatestCall returns the newest call with a key, or the zero value.
func (s *Store) LatestCall(key string) (Call, error) {
	return s.callWhere("key = ? ORDER BY created DESC LIMIT 1", key)
}

func (s *Store) callWhere(condition, value string) (Call, error) {
	c, err := database.One(s.db(), (*Call).fields, "SELECT "+callColumns+" FROM calls WHERE "+condition, value)
	if errors.Is(err, ErrNotFound) {
		return Call{}, nil
	}
	return c, err
}

// OpenCalls returns a repository's open calls, oldest first.
func (s *Store) OpenCalls(repo string) ([]Call, error) {
	const query = "SELECT " + callColumns + " FROM calls WHERE open = 1 AND repo = ? ORDER BY created"
	return database.List(s.db(), (*Call).fields, query, repo)
}

// IsCallComing reports whether a call that was made since some time has yet to reach its target's queue.
func (s *Store) IsCallComing(repo, target string, since time.Time) (bool, error) {
	const query = `SELECT EXISTS (SELECT 1 FROM calls WHERE open = 1 AND created > ? AND repo = ? AND target = ?
		AND NOT EXISTS (SELECT 1 FROM entries WHERE run = calls.run)
		AND NOT EXISTS (SELECT 1 FROM tasks WHERE run = calls.run AND state NOT IN (?, ?)))`
	return database.Value[bool](s.db(), query, database.Time(&since), repo, target, Submitted, Working)
}
