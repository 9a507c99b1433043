// Package database is the SQLite plumbing under package store: the connection,
// transactions, row scanning and column types. It knows no table.
package database

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// DB is an open database file. It is safe for concurrent use, also between processes.
type DB struct {
	path string
	pool *sql.DB

	// writing queues this process's writers. SQLite would make them sleep and poll.
	writing sync.Mutex
	// statements maps the text of a statement to its *sql.Stmt.
	statements sync.Map
}

// Open opens the database file at path, and creates it if it is missing.
func Open(path string) (*DB, error) {
	if err := createPrivate(path); err != nil {
		return nil, fmt.Errorf("create the database: %w", err)
	}
	// On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore fullfsync.
	const settings = "_pragma=busy_timeout(30000)&_pragma=synchronous(NORMAL)&_pragma=fullfsync(ON)" +
		"&_pragma=foreign_keys(ON)&_txlock=immediate"
	source := url.URL{Scheme: "file", Path: path, RawQuery: settings}

	db := &DB{path: path}
	pool, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, db.Explain(err)
	}
	pool.SetMaxIdleConns(4)
	db.pool = pool
	return db, nil
}

// createPrivate creates a missing file that only its owner can read. SQLite would
// make it readable by all, and its log files too. An existing file is never opened
// here: closing it would drop the locks that this process holds on it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// Close closes the database.
func (db *DB) Close() error { return db.pool.Close() }

// Path returns the database file.
func (db *DB) Path() string { return db.path }

// Pool returns the connections, for statements that cannot run in a transaction.
func (db *DB) Pool() *sql.DB { return db.pool }

// CheckIntegrity reads the whole database and reports any damage.
func (db *DB) CheckIntegrity() error {
	var result string
	if err := db.pool.QueryRow("PRAGMA quick_check(1)").Scan(&result); err != nil {
		return db.Explain(err)
	}
	if result != "ok" {
		return db.damaged(errors.New(result))
	}
	return nil
}

// Explain adds the file's name to an error of SQLite, and the fix if the user
// can do something about it. Any other error, and nil, is returned as it is.
func (db *DB) Explain(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return db.damaged(err)
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return fmt.Errorf("cannot write %s: %w. The disk may be full: free some space, then run `ralph squad resume`",
			db.path, err)
	}
	return fmt.Errorf("database %s: %w", db.path, err)
}

func (db *DB) damaged(err error) error {
	return fmt.Errorf("the database %s is damaged: %w. Move it and its -wal and -shm files aside to start a new one. "+
		"Every step's work is still on its branch: see `git branch --list 'ralph/*'`", db.path, err)
}
