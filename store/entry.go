package store

import "github.com/ralph-squad/ralph/internal/database"

// EntryState says how far an Entry has come.
type EntryState string

// The states of an entry.
const (
	EntryWaiting EntryState = "waiting"
	// EntryChecking means that the entry's Host has it in a batch.
	EntryChecking EntryState = "checking"
	// EntryPassed means that Top has passed, and that the Host may be moving the target to it.
	EntryPassed EntryState = "passed"
	// EntryLanded and EntryRefused are verdicts that the entry's own run has yet to take in.
	EntryLanded  EntryState = "landed"
	EntryRefused EntryState = "refused"
)

// Entry is a task in its target's queue. Its own run adds it and removes it. In between,
// only the run whose turn it is changes it.
type Entry struct {
	// Seq orders the entries. The store sets it.
	Seq    int64
	Repo   string
	Target string
	// Settings is the same for entries that may share a batch, and empty for one that shares none.
	Settings string
	Run      string
	Task     string

	State EntryState
	// Host is the run that merges it.
	Host string
	// Base and Top are the ends of the stack that has passed. Commit is the entry's own, if it has one.
	Base   string
	Top    string
	Commit string
	// Refusal says why it was refused, as JSON.
	Refusal string
}

const entryColumns = "repo, target, settings, run, task, state, host, base, top, merged, refusal"

func (e *Entry) fields() []any {
	return []any{&e.Seq, &e.Repo, &e.Target, &e.Settings, &e.Run, &e.Task,
		&e.State, &e.Host, &e.Base, &e.Top, &e.Commit, &e.Refusal}
}

// AddEntry puts a task at the end of its target's queue, unless it is there already.
func (t *Tx) AddEntry(e Entry) error {
	values := e.fields()[1:]
	query := "INSERT OR IGNORE INTO entries (" + entryColumns + ") VALUES (" + database.Placeholders(len(values)) + ")"
	return t.tx().Exec(query, values...)
}

// SaveEntry stores an entry's State and what follows it. It reports false if its run has withdrawn it.
func (t *Tx) SaveEntry(e Entry) (found bool, err error) {
	const query = "UPDATE entries SET state = ?, host = ?, base = ?, top = ?, merged = ?, refusal = ? WHERE seq = ?"
	return t.tx().Change(query, e.State, e.Host, e.Base, e.Top, e.Commit, e.Refusal, e.Seq)
}

// RemoveEntry removes an entry whose verdict has been taken in.
func (t *Tx) RemoveEntry(e Entry) error {
	return t.tx().Exec("DELETE FROM entries WHERE seq = ?", e.Seq)
}

// WithdrawEntries removes those of a run's entries that have no verdict, and cannot be landing.
func (t *Tx) WithdrawEntries(run string) error {
	return t.tx().Exec("DELETE FROM entries WHERE run = ? AND state IN (?, ?)", run, EntryWaiting, EntryChecking)
}

// Entries returns the entries of all of a repository's targets, in order. A run that is not
// Live may have left some.
func (s *Store) Entries(repo string) ([]Entry, error) {
	const query = "SELECT seq, " + entryColumns + " FROM entries WHERE repo = ? ORDER BY seq"
	return database.List(s.db(), (*Entry).fields, query, repo)
}
