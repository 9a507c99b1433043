package store

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Fix is an agent's change to a branch: a commit on top of the branch's merge.
// The task's own diff cannot show it, where it undoes part of the branch.
type Fix struct {
	Commit string   `json:"commit"`
	Files  []string `json:"files"`
	Diff   string   `json:"diff"`
}

// LogFix stores a fix of a task, with the text that tells of it.
func (t *Tx) LogFix(task Task, fix Fix, text string) error {
	body, err := json.Marshal(fix)
	if err != nil {
		return err
	}
	return t.Log(Message{
		Run: task.Run, Task: task.ID, Attempt: task.Attempt, Kind: KindFix, State: task.State,
		Text: text, Body: string(body),
	})
}

// FixIn returns the fix that a commit of a task holds, if it holds one.
func (s *Store) FixIn(run, task, commit string) (fix Fix, found bool, err error) {
	body, err := one(s, func(body *string) []any { return []any{body} },
		"SELECT body FROM a2a_messages WHERE run = ? AND task = ? AND kind = ? "+
			"AND nullif(body, '') ->> '$.commit' = ? LIMIT 1",
		run, task, KindFix, commit)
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
