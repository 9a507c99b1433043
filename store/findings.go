package store

import "github.com/ralph-squad/ralph/internal/database"

// Findings returns, by task id, the JSON under the key "findings" of each task's
// Notes that has one. It saves reading the rest, which can be large.
func (s *Store) Findings(run string) (map[string]string, error) {
	type row struct{ task, findings string }
	const query = `SELECT id, notes -> 'findings' FROM tasks WHERE run = ? AND instr(notes, '"findings":{') > 0`
	fields := func(r *row) []any { return []any{&r.task, &r.findings} }
	rows, err := database.List(s.db(), fields, query, run)
	byTask := make(map[string]string, len(rows))
	for _, r := range rows {
		byTask[r.task] = r.findings
	}
	return byTask, err
}
