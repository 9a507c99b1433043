// Package schema holds the database's migrations, and applies them.
package schema

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/database"
)

// A released migration is never edited: a change of schema is a new file.
//
//go:embed migrations/*.sql
var migrations embed.FS

// Migrate brings the schema up to date. The schema's version is the number of
// migrations that have been applied.
func Migrate(db *database.DB) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	// SQLite ignores its busy timeout while it turns on or recovers the write-ahead
	// log. So processes that start together wait for each other on a lock file.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	held, err := lock.Wait(ctx, db.Path()+".lock")
	if err != nil {
		return fmt.Errorf("lock the database: %w", err)
	}
	defer held.Release()

	var version int
	if err := db.Pool().QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > len(files) {
		return fmt.Errorf("the database %s has schema %d, and this ralph knows schemas up to %d: "+
			"upgrade ralph, or set RALPH_HOME to another folder", db.Path(), version, len(files))
	}
	if version == len(files) {
		return nil
	}
	if _, err := db.Pool().Exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return db.Write(func(tx *database.Tx) error {
		for _, file := range files[version:] {
			if err := apply(tx, file); err != nil {
				return fmt.Errorf("apply %s: %w", file, err)
			}
		}
		return tx.ExecScript(fmt.Sprintf("PRAGMA user_version = %d", len(files)))
	})
}

func apply(tx *database.Tx, file string) error {
	script, err := migrations.ReadFile(file)
	if err != nil {
		return err
	}
	return tx.ExecScript(string(script))
}
