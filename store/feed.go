package store

import (
	"errors"
	"time"
)

// ErrFenced refuses a receipt or an update that comes too late: its feed is
// fenced or has another owner, or nobody works on its task.
var ErrFenced = errors.New("the feed is fenced")

// Feed names the receipt and updates of a step or a Request, as one owner sends
// them. A step's Owner is its attempt.
type Feed struct {
	Run, Task string
	Owner     int
}

// Entry is a message on its way into history. A feed has one slot for each Kind.
type Entry struct {
	Kind     Kind
	ID, Text string
}

const whileOpen = " FROM open_feeds WHERE run = ? AND task = ? AND owner = ?"

// OpenFeed gives a feed to its owner, with no fence and with empty slots.
func (t *Tx) OpenFeed(f Feed) error {
	if _, err := t.exec("INSERT OR REPLACE INTO feeds (run, task, owner, fenced) VALUES (?, ?, ?, 0)", f.Run, f.Task, f.Owner); err != nil {
		return err
	}
	return t.emptySlots(f)
}

// PassFeed gives a feed to a new owner, with its fence and slots as they are.
func (t *Tx) PassFeed(f Feed) error {
	_, err := t.exec("UPDATE feeds SET owner = ? WHERE run = ? AND task = ?", f.Owner, f.Run, f.Task)
	return err
}

// Fence ends a feed and drops what it has yet to send. It does nothing to a
// feed that has another owner.
func (t *Tx) Fence(f Feed) error {
	changed, err := t.exec("UPDATE feeds SET fenced = 1 WHERE run = ? AND task = ? AND owner = ?", f.Run, f.Task, f.Owner)
	if changed == 0 {
		return err
	}
	return t.emptySlots(f)
}

func (t *Tx) emptySlots(f Feed) error {
	_, err := t.exec("DELETE FROM slots WHERE run = ? AND task = ?", f.Run, f.Task)
	return err
}

// Hold puts an entry in its slot, in place of any older one.
func (t *Tx) Hold(f Feed, e Entry) error {
	return orFenced(t.exec("INSERT OR REPLACE INTO slots (run, task, kind, id, text) SELECT run, task, ?, ?, ?"+whileOpen,
		e.Kind, e.ID, e.Text, f.Run, f.Task, f.Owner))
}

// Deliver appends an entry to history, in the state that its task has now.
func (t *Tx) Deliver(f Feed, e Entry) error {
	return orFenced(t.exec("INSERT INTO a2a_messages (id, run, task, attempt, kind, state, text, at, body) "+
		"SELECT ?, run, task, attempt, ?, state, ?, ?, ''"+whileOpen,
		e.ID, e.Kind, e.Text, stamp{new(time.Now())}, f.Run, f.Task, f.Owner))
}

// Clear empties a slot, provided that it still holds this entry of this owner's.
func (t *Tx) Clear(f Feed, e Entry) error {
	_, err := t.exec("DELETE FROM slots WHERE run = ? AND task = ? AND kind = ? AND id = ? AND EXISTS (SELECT 1"+whileOpen+")",
		f.Run, f.Task, e.Kind, e.ID, f.Run, f.Task, f.Owner)
	return err
}

func orFenced(changed int64, err error) error {
	if err == nil && changed == 0 {
		return ErrFenced
	}
	return err
}

// Held returns what a feed's slots hold, the receipt first.
func (s *Store) Held(f Feed) ([]Entry, error) {
	return list(s, func(e *Entry) []any { return []any{&e.Kind, &e.ID, &e.Text} },
		"SELECT kind, id, text FROM slots WHERE run = ? AND task = ? ORDER BY kind", f.Run, f.Task)
}

// Delivered reports whether history holds an entry.
func (s *Store) Delivered(f Feed, e Entry) (bool, error) {
	return s.exists("SELECT 1 FROM a2a_messages WHERE run = ? AND task = ? AND kind = ? AND id = ?", f.Run, f.Task, e.Kind, e.ID)
}

// Sending reports whether a feed may still send.
func (s *Store) Sending(f Feed) (bool, error) {
	return s.exists("SELECT 1"+whileOpen, f.Run, f.Task, f.Owner)
}

func (s *Store) exists(query string, args ...any) (bool, error) {
	return one(s, func(found *bool) []any { return []any{found} }, "SELECT EXISTS ("+query+")", args...)
}
