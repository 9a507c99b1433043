package store

import "github.com/ralph-squad/ralph/internal/database"

// KnownFailures is how a gate command ended on a commit on which it counted as passed.
type KnownFailures struct {
	Command  string
	ExitCode int
	// Tests holds the names of the tests that failed and were excused, if any.
	Tests []string
	// Ran is how many tests ran in all, if any was excused.
	Ran int
}

func (r *KnownFailures) fields() []any {
	return []any{&r.Command, &r.ExitCode, database.Strings(&r.Tests), &r.Ran}
}

// AddKnownFailures stores a result, unless the command has one on that commit already.
func (t *Tx) AddKnownFailures(run, commit string, result KnownFailures) error {
	const query = "INSERT OR IGNORE INTO known_failures (run, checked, command, exit_code, tests, ran) " +
		"VALUES (?, ?, ?, ?, ?, ?)"
	tests := database.Strings(&result.Tests)
	return t.tx().Exec(query, run, commit, result.Command, result.ExitCode, tests, result.Ran)
}

// KnownFailures returns the results on a commit, in the order in which they were stored.
func (s *Store) KnownFailures(run, commit string) ([]KnownFailures, error) {
	const query = "SELECT command, exit_code, tests, ran FROM known_failures " +
		"WHERE run = ? AND checked = ? ORDER BY rowid"
	return database.List(s.db(), (*KnownFailures).fields, query, run, commit)
}
