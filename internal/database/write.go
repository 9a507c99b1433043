package database

import (
	"context"
	"database/sql"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
)

// Tx is a write transaction.
type Tx struct {
	db *DB
	tx *sql.Tx
}

// Write runs fn in one transaction, which survives the death of the process.
func (db *DB) Write(fn func(*Tx) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	tx, err := db.pool.Begin()
	if err != nil {
		return db.Explain(err)
	}
	return db.runAndCommit(tx, fn)
}

// WriteDurably is Write for a transaction that must survive a power cut too.
func (db *DB) WriteDurably(fn func(*Tx) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	ctx := context.Background()
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return db.Explain(err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = FULL"); err != nil {
		return db.Explain(err)
	}
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return db.Explain(err)
	}
	if err := db.runAndCommit(tx, fn); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "PRAGMA synchronous = NORMAL")
	return db.Explain(err)
}

func (db *DB) runAndCommit(tx *sql.Tx, fn func(*Tx) error) error {
	// The rollback is deferred so that a panic in fn does not leave the database
	// locked. After a commit it does nothing.
	defer func() { _ = tx.Rollback() }()
	if err := fn(&Tx{db: db, tx: tx}); err != nil {
		return db.Explain(err)
	}
	failpoint.Reach("before a store write")
	err := tx.Commit()
	failpoint.Reach("after a store write")
	return db.Explain(err)
}

// Exec runs one statement.
func (t *Tx) Exec(query string, args ...any) error {
	_, err := t.Change(query, args...)
	return err
}

// Change runs one statement, and reports whether it changed any row.
func (t *Tx) Change(query string, args ...any) (changed bool, err error) {
	statement, err := t.db.prepare(query)
	if err != nil {
		return false, err
	}
	result, err := t.tx.Stmt(statement).Exec(args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// Insert adds a row to a table. columns lists the names of the values, with commas between them.
func (t *Tx) Insert(table, columns string, values ...any) error {
	return t.Exec("INSERT INTO "+table+" ("+columns+") VALUES ("+Placeholders(len(values))+")", values...)
}

// ExecScript runs any number of statements that take no arguments.
func (t *Tx) ExecScript(script string) error {
	_, err := t.tx.Exec(script)
	return err
}

// QueryRow runs a statement that returns one row.
func (t *Tx) QueryRow(query string, args ...any) *sql.Row { return t.tx.QueryRow(query, args...) }

// prepare compiles a statement once, and keeps it.
func (db *DB) prepare(query string) (*sql.Stmt, error) {
	if statement, ok := db.statements.Load(query); ok {
		return statement.(*sql.Stmt), nil
	}
	statement, err := db.pool.Prepare(query)
	if err != nil {
		return nil, err
	}
	db.statements.Store(query, statement)
	return statement, nil
}
