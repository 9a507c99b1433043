// Package feeds stores the receipts and progress updates of a step or an A2A request.
//
// An entry is first put in a slot, then delivered to the message history, and then
// cleared from its slot. After a crash, what is still in a slot is sent again.
// A feed that is fenced sends nothing more, so no update can follow a result.
package feeds

import (
	"errors"
	"time"

	"github.com/ralph-squad/ralph/internal/database"
	"github.com/ralph-squad/ralph/store"
)

// ErrFenced refuses an entry that comes too late: its feed is fenced or has
// another owner, or nobody is working on its task.
var ErrFenced = errors.New("the feed is fenced")

// Feed identifies a feed, and the owner on whose behalf it is used.
type Feed struct {
	Run  string
	Task string
	// Owner is the attempt of a step, or the owner number of a request.
	Owner int
}

// Entry is a receipt or an update. A feed has one slot for each Kind.
type Entry struct {
	Kind store.Kind
	ID   string
	Text string
}

func (e *Entry) fields() []any { return []any{&e.Kind, &e.ID, &e.Text} }

// fromOpenFeed selects one row if the feed may send, and none if it may not.
const fromOpenFeed = " FROM open_feeds WHERE run = ? AND task = ? AND owner = ?"

// Open gives the feed to its owner, with no fence and with empty slots.
func (f Feed) Open(tx *store.Tx) error {
	const query = "INSERT OR REPLACE INTO feeds (run, task, owner, fenced) VALUES (?, ?, ?, 0)"
	if err := (*database.Tx)(tx).Exec(query, f.Run, f.Task, f.Owner); err != nil {
		return err
	}
	return f.emptySlots(tx)
}

// TakeOver gives the feed to its owner, and leaves its fence and slots as they are.
func (f Feed) TakeOver(tx *store.Tx) error {
	return (*database.Tx)(tx).Exec("UPDATE feeds SET owner = ? WHERE run = ? AND task = ?", f.Owner, f.Run, f.Task)
}

// Fence ends the feed and drops what it has not sent. It does nothing if the
// feed has another owner by now.
func (f Feed) Fence(tx *store.Tx) error {
	const query = "UPDATE feeds SET fenced = 1 WHERE run = ? AND task = ? AND owner = ?"
	changed, err := (*database.Tx)(tx).Change(query, f.Run, f.Task, f.Owner)
	if err != nil || !changed {
		return err
	}
	return f.emptySlots(tx)
}

func (f Feed) emptySlots(tx *store.Tx) error {
	return (*database.Tx)(tx).Exec("DELETE FROM slots WHERE run = ? AND task = ?", f.Run, f.Task)
}

// Put puts an entry in its slot, in place of any older one.
func (f Feed) Put(tx *store.Tx, e Entry) error {
	const query = "INSERT OR REPLACE INTO slots (run, task, kind, id, text) SELECT run, task, ?, ?, ?" + fromOpenFeed
	return insertUnlessFenced(tx, query, e.Kind, e.ID, e.Text, f.Run, f.Task, f.Owner)
}

// Deliver appends an entry to the history, with the state that its task has now.
func (f Feed) Deliver(tx *store.Tx, e Entry) error {
	const query = "INSERT INTO a2a_messages (id, run, task, attempt, kind, state, text, at, body) " +
		"SELECT ?, run, task, attempt, ?, state, ?, ?, ''" + fromOpenFeed
	now := time.Now()
	return insertUnlessFenced(tx, query, e.ID, e.Kind, e.Text, database.Time(&now), f.Run, f.Task, f.Owner)
}

func insertUnlessFenced(tx *store.Tx, query string, args ...any) error {
	changed, err := (*database.Tx)(tx).Change(query, args...)
	if err == nil && !changed {
		return ErrFenced
	}
	return err
}

// Clear empties a slot, if it still holds this entry and the feed may still send.
func (f Feed) Clear(tx *store.Tx, e Entry) error {
	const query = "DELETE FROM slots WHERE run = ? AND task = ? AND kind = ? AND id = ? " +
		"AND EXISTS (SELECT 1" + fromOpenFeed + ")"
	return (*database.Tx)(tx).Exec(query, f.Run, f.Task, e.Kind, e.ID, f.Run, f.Task, f.Owner)
}

// Pending returns what the slots hold, the receipt first.
func (f Feed) Pending(db *store.Store) ([]Entry, error) {
	const query = "SELECT kind, id, text FROM slots WHERE run = ? AND task = ? ORDER BY kind"
	return database.List((*database.DB)(db), (*Entry).fields, query, f.Run, f.Task)
}

// Delivered reports whether the history holds an entry.
func (f Feed) Delivered(db *store.Store, e Entry) (bool, error) {
	const query = "SELECT 1 FROM a2a_messages WHERE run = ? AND task = ? AND kind = ? AND id = ?"
	return database.Exists((*database.DB)(db), query, f.Run, f.Task, e.Kind, e.ID)
}

// IsOpen reports whether the feed may still send.
func (f Feed) IsOpen(db *store.Store) (bool, error) {
	return database.Exists((*database.DB)(db), "SELECT 1"+fromOpenFeed, f.Run, f.Task, f.Owner)
}
