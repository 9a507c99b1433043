package database

import (
	"path/filepath"
	"testing"
)

func TestADurableWriteFlushesTheDrive(t *testing.T) {
	db, err := Open(filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var settings string
	err = db.WriteDurably(func(tx *Tx) error {
		const query = "SELECT synchronous || ' ' || fullfsync FROM pragma_synchronous, pragma_fullfsync"
		return tx.QueryRow(query).Scan(&settings)
	})
	if err != nil || settings != "2 1" {
		t.Errorf("synchronous and fullfsync are %q, want FULL and on: %v", settings, err)
	}
}
