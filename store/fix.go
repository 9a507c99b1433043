package store

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/internal/database"
)

// Fix is a commit that an agent or a person made on top of a merged branch to have it pass.
// It is stored apart, because the task's diff hides a fix that undoes part of the branch.
type Fix struct {
	Commit string   `json:"commit"`
	Files  []string `json:"files"`
	Diff   string   `json:"diff"`
}

// AddFix stores a fix as a message of the task, with this text.
func (t *Tx) AddFix(task Task, fix Fix, text string) error {
	body, err := json.Marshal(fix)
	if err != nil {
		return err
	}
	return t.AddMessage(Message{
		Run:     task.Run,
		Task:    task.ID,
		Attempt: task.Attempt,
		Kind:    kindFix,
		State:   task.State,
		Text:    text,
		Body:    string(body),
	})
}

// FixIn returns the task's fix whose Commit is commit, if there is one.
func (s *Store) FixIn(run, task, commit string) (fix Fix, found bool, err error) {
	body, err := database.Value[string](s.db(),
		"SELECT body FROM a2a_messages WHERE run = ? AND task = ? AND kind = ? "+
			"AND nullif(body, '') ->> '$.commit' = ? LIMIT 1",
		run, task, kindFix, commit)
	if errors.Is(err, ErrNotFound) {
		return Fix{}, false, nil
	}
	if err != nil {
		return Fix{}, false, err
	}
	if err := json.Unmarshal([]byte(body), &fix); err != nil {
		return Fix{}, false, fmt.Errorf("read the fix of step %s: %w", task, err)
	}
	return fix, true, nil
}
