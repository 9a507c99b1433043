package store

import (
	"errors"
	"time"

	"github.com/ralph-squad/ralph/internal/database"
)

// This file stores the receipts and progress updates of a step or an A2A request.
//
// An entry is first put in a slot, then delivered to the message history, and then
// cleared from its slot. After a crash, what is still in a slot is sent again.
// A feed that is fenced sends nothing more, so no update can follow a result.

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

// FeedEntry is a receipt or an update. A feed has one slot for each Kind.
type FeedEntry struct {
	Kind Kind
	ID   string
	Text string
}

func (e *FeedEntry) fields() []any { return []any{&e.Kind, &e.ID, &e.Text} }

// fromOpenFeed selects one row if the feed may send, and none if it may not.
const fromOpenFeed = " FROM open_feeds WHERE run = ? AND task = ? AND owner = ?"

// Open gives the feed to its owner, with no fence and with empty slots.
func (f Feed) Open(tx *Tx) error {
	const query = "INSERT OR REPLACE INTO feeds (run, task, owner, fenced) VALUES (?, ?, ?, 0)"
	if err := tx.tx().Exec(query, f.Run, f.Task, f.Owner); err != nil {
		return err
	}
	return f.emptySlots(tx)
}

// TakeOver gives the feed to its owner, and leaves its fence and slots as they are.
func (f Feed) TakeOver(tx *Tx) error {
	return tx.tx().Exec("UPDATE feeds SET owner = ? WHERE run = ? AND task = ?", f.Owner, f.Run, f.Task)
}

// Fence ends the feed and drops what it has not sent. It does nothing if the
// feed has another owner by now.
func (f Feed) Fence(tx *Tx) error {
	const query = "UPDATE feeds SET fenced = 1 WHERE run = ? AND task = ? AND owner = ?"
	changed, err := tx.tx().Change(query, f.Run, f.Task, f.Owner)
	if err != nil || !changed {
		return err
	}
	return f.emptySlots(tx)
}

func (f Feed) emptySlots(tx *Tx) error {
	return tx.tx().Exec("DELETE FROM slots WHERE run = ? AND task = ?", f.Run, f.Task)
}

// Put puts an entry in its slot, in place of any older one.
func (f Feed) Put(tx *Tx, e FeedEntry) error {
	const query = "INSERT OR REPLACE INTO slots (run, task, kind, id, text) SELECT run, task, ?, ?, ?" + fromOpenFeed
	return insertUnlessFenced(tx, query, e.Kind, e.ID, e.Text, f.Run, f.Task, f.Owner)
}

// Deliver appends an entry to the history, with the state that its task has now.
func (f Feed) Deliver(tx *Tx, e FeedEntry) error {
	const query = "INSERT INTO a2a_messages (id, run, task, attempt, kind, state, text, at, body) " +
		"SELECT ?, run, task, attempt, ?, state, ?, ?, ''" + fromOpenFeed
	now := time.Now()
	return insertUnlessFenced(tx, query, e.ID, e.Kind, e.Text, database.Time(&now), f.Run, f.Task, f.Owner)
}

func insertUnlessFenced(tx *Tx, query string, args ...any) error {
	changed, err := tx.tx().Change(query, args...)
	if err == nil && !changed {
		return ErrFenced
	}
	return err
}

// Clear empties a slot, if it still holds this entry and the feed may still send.
func (f Feed) Clear(tx *Tx, e FeedEntry) error {
	const query = "DELETE FROM slots WHERE run = ? AND task = ? AND kind = ? AND id = ? " +
		"AND EXISTS (SELECT 1" + fromOpenFeed + ")"
	return tx.tx().Exec(query, f.Run, f.Task, e.Kind, e.ID, f.Run, f.Task, f.Owner)
}

// Pending returns what the slots hold, the receipt first.
func (f Feed) Pending(db *Store) ([]FeedEntry, error) {
	const query = "SELECT kind, id, text FROM slots WHERE run = ? AND task = ? ORDER BY kind"
	return database.List(db.db(), (*FeedEntry).fields, query, f.Run, f.Task)
}

// Delivered reports whether the history holds an entry.
func (f Feed) Delivered(db *Store, e FeedEntry) (bool, error) {
	const query = "SELECT 1 FROM a2a_messages WHERE run = ? AND task = ? AND kind = ? AND id = ?"
	return database.Exists(db.db(), query, f.Run, f.Task, e.Kind, e.ID)
}

// IsOpen reports whether the feed may still send.
func (f Feed) IsOpen(db *Store) (bool, error) {
	return database.Exists(db.db(), "SELECT 1"+fromOpenFeed, f.Run, f.Task, f.Owner)
}
