package store

import (
	"strings"

	"github.com/ralph-squad/ralph/internal/database"
)

// HasRuns reports whether any run is stored for a repository.
func (s *Store) HasRuns(repo string) (bool, error) {
	return database.Exists(s.db(), "SELECT 1 FROM runs WHERE repo = ? LIMIT 1", repo)
}

// Repos returns the repositories that have runs.
func (s *Store) Repos() ([]string, error) {
	return database.Values[string](s.db(), "SELECT DISTINCT repo FROM runs")
}

// MoveRepo gives all that is stored for a repository to its new place. Plans in its folder move with it.
func (s *Store) MoveRepo(from, to string) error {
	const withRepo = `SELECT t.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c
		WHERE t.type = 'table' AND c.name = 'repo'`
	tables, err := database.Values[string](s.db(), withRepo)
	if err != nil {
		return err
	}
	folderOf := func(repo string) string { return strings.TrimSuffix(repo, "/.git") + "/" }
	return s.Write(func(t *Tx) error {
		const plans = `UPDATE runs SET source = ?2 || substr(source, length(?1) + 1)
			WHERE repo = ?3 AND instr(source, ?1) = 1`
		err := t.tx().Exec(plans, folderOf(from), folderOf(to), from)
		for _, table := range tables {
			if err == nil {
				err = t.tx().Exec("UPDATE OR IGNORE "+table+" SET repo = ? WHERE repo = ?", to, from)
			}
		}
		return err
	})
}
