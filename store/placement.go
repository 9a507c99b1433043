package store

import "github.com/ralph-squad/ralph/internal/database"

// SavePlacement stores the worker of an attempt.
func (t *Tx) SavePlacement(run, task string, attempt int, worker string) error {
	const query = "UPDATE attempts SET machine = ? WHERE run = ? AND task = ? AND number = ?"
	return t.tx().Exec(query, worker, run, task, attempt)
}

type placement struct {
	task   string
	worker string
}

func (p *placement) fields() []any { return []any{&p.task, &p.worker} }

// Placements returns, by task, the last worker that each of a run's tasks was on.
func (s *Store) Placements(run string) (map[string]string, error) {
	const query = "SELECT task, machine FROM attempts WHERE run = ? AND machine != '' ORDER BY number"
	all, err := database.List(s.db(), (*placement).fields, query, run)
	latest := map[string]string{}
	for _, p := range all {
		latest[p.task] = p.worker
	}
	return latest, err
}
