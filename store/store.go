// Package store holds all of the SQL: one user-level SQLite database of runs,
// tasks, attempts, checks, messages and usage. The tasks table is the
// authority, and every view reads it. The package knows nothing of git.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
)

// ErrNotFound is returned when a row that was asked for does not exist.
var ErrNotFound = errors.New("not found")

// Store is an open database. It is safe for concurrent use, also between
// processes.
type Store struct {
	home string
	db   *sql.DB

	// Writers take turns here, since SQLite makes a blocked writer sleep.
	writing    sync.Mutex
	statements sync.Map // SQL text -> *sql.Stmt
}

// Open opens the database in the state folder home, creating and migrating it
// as needed. An empty home means $RALPH_HOME, else "ralph" in the XDG state folder.
func Open(home string) (*Store, error) {
	home, err := makeHome(home)
	if err != nil {
		return nil, err
	}
	s := &Store{home: home}
	// SQLite would create the file readable by all, and its log files likewise.
	// An existing file is never opened here: closing it would drop the locks
	// that this process holds on it.
	file, err := os.OpenFile(s.Path(), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("create the database: %w", err)
	}
	dsn := url.URL{Scheme: "file", Path: s.Path(), RawQuery: "_pragma=busy_timeout(30000)" +
		"&_pragma=synchronous(NORMAL)&_pragma=foreign_keys(ON)&_txlock=immediate"}
	if s.db, err = sql.Open("sqlite", dsn.String()); err != nil {
		return nil, s.explain(err)
	}
	s.db.SetMaxIdleConns(4)
	if err := s.migrate(); err != nil {
		return nil, errors.Join(s.explain(err), s.db.Close())
	}
	return s, nil
}

// OpenOutside is Open, but refuses a state folder that is inside the repository.
func OpenOutside(home string, inRepository func(path string) bool) (*Store, error) {
	home, err := resolveHome(home)
	if err != nil {
		return nil, err
	}
	if inRepository(home) {
		return nil, fmt.Errorf("the state folder %s is inside the repository: set RALPH_HOME to a folder outside it", home)
	}
	return Open(home)
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Path returns the database file.
func (s *Store) Path() string { return filepath.Join(s.home, "ralph.db") }

// Check reads the whole database and reports any damage.
func (s *Store) Check() error {
	var verdict string
	if err := s.db.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return s.explain(err)
	}
	if verdict != "ok" {
		return s.damaged(errors.New(verdict))
	}
	return nil
}

// Tx is a write transaction.
type Tx struct {
	store *Store
	tx    *sql.Tx
}

// Write runs fn in one transaction, which survives the death of the process.
func (s *Store) Write(fn func(*Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	tx, err := s.db.Begin()
	if err != nil {
		return s.explain(err)
	}
	return s.finish(tx, fn)
}

// WriteDurably is Write for a transaction that must survive a power cut too.
func (s *Store) WriteDurably(fn func(*Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	ctx := context.Background()
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return s.explain(err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = FULL"); err != nil {
		return s.explain(err)
	}
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return s.explain(err)
	}
	if err := s.finish(tx, fn); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "PRAGMA synchronous = NORMAL")
	return s.explain(err)
}

func (s *Store) finish(tx *sql.Tx, fn func(*Tx) error) error {
	// Deferred, so that a panic in fn does not keep the database locked. After
	// a commit it does nothing, and a failed rollback commits nothing.
	defer func() { _ = tx.Rollback() }()
	if err := fn(&Tx{store: s, tx: tx}); err != nil {
		return s.explain(err)
	}
	failpoint.Reach("before a store write")
	err := tx.Commit()
	failpoint.Reach("after a store write")
	return s.explain(err)
}

// exec runs one statement and returns the number of rows it changed.
func (t *Tx) exec(query string, args ...any) (int64, error) {
	stmt, err := t.store.prepared(query)
	if err != nil {
		return 0, err
	}
	result, err := t.tx.Stmt(stmt).Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s *Store) prepared(query string) (*sql.Stmt, error) {
	if stmt, ok := s.statements.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := s.db.Prepare(query)
	if err == nil {
		s.statements.Store(query, stmt)
	}
	return stmt, err
}

// list reads every row of a query into the places that fields names.
func list[T any](s *Store, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := s.db.Query(query, args...)
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	var all []T
	var row, zero T
	places := fields(&row)
	for rows.Next() {
		row = zero
		if err := rows.Scan(places...); err != nil {
			return nil, s.explain(err)
		}
		all = append(all, row)
	}
	return all, s.explain(rows.Err())
}

// one is list for a query of at most one row.
func one[T any](s *Store, fields func(*T) []any, query string, args ...any) (T, error) {
	all, err := list(s, fields, query, args...)
	if err == nil && len(all) > 0 {
		return all[0], nil
	}
	var zero T
	if err == nil {
		err = ErrNotFound
	}
	return zero, err
}

// explain adds the fix to the failures that a user can do something about.
func (s *Store) explain(err error) error {
	var failure *sqlite.Error
	if !errors.As(err, &failure) {
		return err
	}
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return s.damaged(err)
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return fmt.Errorf("cannot write %s: %w. The disk may be full: free some space, then run `ralph squad resume`", s.Path(), err)
	}
	return fmt.Errorf("database %s: %w", s.Path(), err)
}

func (s *Store) damaged(err error) error {
	return fmt.Errorf("the database %s is damaged: %w. Move it and its -wal and -shm files aside to start a new one. "+
		"Every step's work is still on its branch: see `git branch --list 'ralph/*'`", s.Path(), err)
}
