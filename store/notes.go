package store

import "github.com/ralph-squad/ralph/internal/database"

// Notes returns, by task id, the JSON object under a key of each task's Notes that has
// one. It saves reading the rest, which can be large.
func (s *Store) Notes(run, key string) (map[string]string, error) {
	type row struct{ task, note string }
	const query = `SELECT id, notes -> ?2 FROM tasks
		WHERE run = ?1 AND instr(notes, '"' || ?2 || '":{') > 0 AND notes -> ?2 IS NOT NULL`
	fields := func(r *row) []any { return []any{&r.task, &r.note} }
	rows, err := database.List(s.db(), fields, query, run, key)
	byTask := make(map[string]string, len(rows))
	for _, r := range rows {
		byTask[r.task] = r.note
	}
	return byTask, err
}
