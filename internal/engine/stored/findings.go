package stored

import (
	"encoding/json"
	"fmt"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/store"
)

// Findings returns the findings of a run's steps, by id.
func Findings(db *store.Store, run string) (map[string]sched.Findings, error) {
	encoded, err := db.Findings(run)
	if err != nil {
		return nil, err
	}
	byStep := make(map[string]sched.Findings, len(encoded))
	for id, text := range encoded {
		var found sched.Findings
		if err := json.Unmarshal([]byte(text), &found); err != nil {
			return nil, fmt.Errorf("read step %s of run %s: %w", id, run, err)
		}
		byStep[id] = found
	}
	return byStep, nil
}
