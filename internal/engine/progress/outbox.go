// Package progress keeps long work visibly alive: a receipt at once, then an
// update at a fixed cadence, until a fence. Local steps and A2A tasks share it.
package progress

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/ralph-squad/ralph/store"
)

// Receipt returns the message that acknowledges work and names the cadence.
func Receipt(interval time.Duration) store.FeedEntry {
	text := "Received. Periodic updates are off."
	if interval > 0 {
		text = fmt.Sprintf("Received. An update follows every %s.", formatInterval(interval))
	}
	return store.FeedEntry{Kind: store.KindReceipt, ID: uuid.NewString(), Text: text}
}

// formatInterval drops the zeros that end "3m0s" and "1h0m0s".
func formatInterval(d time.Duration) string {
	s := d.String()
	if d%time.Minute == 0 {
		s = strings.TrimSuffix(s, "0s")
	}
	if d%time.Hour == 0 {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// Outbox stores one owner's feed. Put and Deliver return store.ErrFenced once the
// feed may send no more. After any other error, the write may or may not have happened.
type Outbox interface {
	Pending() ([]store.FeedEntry, error)
	Put(store.FeedEntry) error
	Deliver(store.FeedEntry) error
	Delivered(store.FeedEntry) (bool, error)
	Clear(store.FeedEntry) error
	// Previous returns the text of the last update in history, or "".
	Previous() (string, error)
	Fence() error
}

// Stored is an Outbox in the database.
type Stored struct {
	DB   *store.Store
	Feed store.Feed
}

// Pending returns what the slots hold.
func (s Stored) Pending() ([]store.FeedEntry, error) { return s.Feed.Pending(s.DB) }

// Put puts an entry in its slot.
func (s Stored) Put(e store.FeedEntry) error {
	return s.DB.Write(func(tx *store.Tx) error { return s.Feed.Put(tx, e) })
}

// Deliver appends an entry to history.
func (s Stored) Deliver(e store.FeedEntry) error {
	return s.DB.Write(func(tx *store.Tx) error { return s.Feed.Deliver(tx, e) })
}

// Delivered reports whether history holds an entry.
func (s Stored) Delivered(e store.FeedEntry) (bool, error) { return s.Feed.Delivered(s.DB, e) }

// Clear takes an entry out of its slot.
func (s Stored) Clear(e store.FeedEntry) error {
	return s.DB.Write(func(tx *store.Tx) error { return s.Feed.Clear(tx, e) })
}

// Previous returns the last update that was delivered.
func (s Stored) Previous() (string, error) {
	last, err := s.DB.LatestMessage(s.Feed.Run, s.Feed.Task, store.KindUpdate)
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return last.Text, err
}

// Fence ends the feed.
func (s Stored) Fence() error { return s.DB.Write(s.Feed.Fence) }
