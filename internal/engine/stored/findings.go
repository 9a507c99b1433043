package stored

import (
	"encoding/json"
	"fmt"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/store"
)

// Findings returns the findings of a run's steps, by id.
func Findings(db *store.Store, run string) (map[string]sched.Findings, error) {
	return readNotes[sched.Findings](db, run, "findings")
}

// Counts returns how far each of a run's steps with a checker has come, by id.
func Counts(db *store.Store, run string) (map[string]sched.Count, error) {
	return readNotes[sched.Count](db, run, "count")
}

func readNotes[T any](db *store.Store, run, key string) (map[string]T, error) {
	encoded, err := db.Notes(run, key)
	if err != nil {
		return nil, err
	}
	byStep := make(map[string]T, len(encoded))
	for id, text := range encoded {
		var note T
		if err := json.Unmarshal([]byte(text), &note); err != nil {
			return nil, fmt.Errorf("read step %s of run %s: %w", id, run, err)
		}
		byStep[id] = note
	}
	return byStep, nil
}
