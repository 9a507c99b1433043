// Package knownfailures stores which tests were excused on each commit that a run has checked.
package knownfailures

import (
	"github.com/ralph-squad/ralph/internal/database"
	"github.com/ralph-squad/ralph/store"
)

// Result is how a gate command ended on a commit on which it counted as passed.
type Result struct {
	Command  string
	ExitCode int
	// Tests holds the names of the tests that failed and were excused, if any.
	Tests []string
}

func (r *Result) fields() []any { return []any{&r.Command, &r.ExitCode, database.Strings(&r.Tests)} }

// Add stores a result, unless the command has one on that commit already.
func Add(tx *store.Tx, run, commit string, result Result) error {
	const query = "INSERT OR IGNORE INTO known_failures (run, checked, command, exit_code, tests) " +
		"VALUES (?, ?, ?, ?, ?)"
	tests := database.Strings(&result.Tests)
	return (*database.Tx)(tx).Exec(query, run, commit, result.Command, result.ExitCode, tests)
}

// On returns the results on a commit, in the order in which they were stored.
func On(db *store.Store, run, commit string) ([]Result, error) {
	const query = "SELECT command, exit_code, tests FROM known_failures WHERE run = ? AND checked = ? ORDER BY rowid"
	return database.List((*database.DB)(db), (*Result).fields, query, run, commit)
}
