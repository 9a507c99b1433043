package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
)

// A released migration is never edited: a change of schema is a new file.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings the schema up to date. The schema's version is the number of
// migrations that have been applied.
func (s *Store) migrate() error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	// SQLite ignores its busy timeout while it turns on WAL or recovers one, so
	// processes that start together take turns.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	turn, err := lock.Wait(ctx, s.Path()+".lock")
	if err != nil {
		return fmt.Errorf("lock the database: %w", err)
	}
	defer turn.Release()

	var version int
	if err := s.db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > len(files) {
		return fmt.Errorf("the database %s has schema %d, and this ralph knows schemas up to %d: "+
			"upgrade ralph, or set RALPH_HOME to another folder", s.Path(), version, len(files))
	}
	if version == len(files) {
		return nil
	}
	if _, err := s.db.Exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return s.Write(func(t *Tx) error {
		for _, file := range files[version:] {
			script, err := migrations.ReadFile(file)
			if err == nil {
				_, err = t.tx.Exec(string(script))
			}
			if err != nil {
				return fmt.Errorf("apply %s: %w", file, err)
			}
		}
		_, err := t.tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", len(files)))
		return err
	})
}
