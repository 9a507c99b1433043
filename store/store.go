package store

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/ralph-squad/ralph/internal/database"
	"github.com/ralph-squad/ralph/store/internal/schema"
	"github.com/ralph-squad/ralph/store/internal/statedir"
)

// ErrNotFound is returned when a row that was asked for does not exist.
var ErrNotFound = database.ErrNotFound

// Store is an open database. It is safe for concurrent use, also between processes.
type Store database.DB

// Tx is a write transaction. It is valid until the function that was given it returns.
type Tx database.Tx

func (s *Store) db() *database.DB { return (*database.DB)(s) }

func (t *Tx) tx() *database.Tx { return (*database.Tx)(t) }

// Open opens the database in the state folder home, creating and migrating it
// as needed. An empty home means $RALPH_HOME, else "ralph" in the XDG state folder.
func Open(home string) (*Store, error) {
	home, err := statedir.Create(home)
	if err != nil {
		return nil, err
	}
	db, err := database.Open(filepath.Join(home, "ralph.db"))
	if err != nil {
		return nil, err
	}
	if err := schema.Migrate(db); err != nil {
		return nil, errors.Join(db.Explain(err), db.Close())
	}
	return (*Store)(db), nil
}

// OpenOutside is Open, but refuses a state folder for which inRepository is true.
func OpenOutside(home string, inRepository func(path string) bool) (*Store, error) {
	home, err := statedir.Resolve(home)
	if err != nil {
		return nil, err
	}
	if inRepository(home) {
		return nil, fmt.Errorf("the state folder %s is inside the repository: set RALPH_HOME to a folder outside it",
			home)
	}
	return Open(home)
}

// Close closes the database.
func (s *Store) Close() error { return s.db().Close() }

// CheckIntegrity reads the whole database and reports any damage.
func (s *Store) CheckIntegrity() error { return s.db().CheckIntegrity() }

// Write runs fn in one transaction, and commits it if fn returns nil. What is
// committed survives the death of the process. fn must not call Write.
func (s *Store) Write(fn func(*Tx) error) error {
	return s.db().Write(func(tx *database.Tx) error { return fn((*Tx)(tx)) })
}

// WriteDurably is Write for a transaction that must survive a power cut too. It is slower.
func (s *Store) WriteDurably(fn func(*Tx) error) error {
	return s.db().WriteDurably(func(tx *database.Tx) error { return fn((*Tx)(tx)) })
}
