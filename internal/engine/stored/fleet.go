package stored

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ralph-squad/ralph/store"
)

// FleetFile returns the file that holds the name of a run's folder of refs on the fleet's remote.
// The ids of its jobs derive from that name, so every driver of the run finds them.
func FleetFile(db *store.Store, run string) string { return filepath.Join(db.RunDir(run), "fleet") }

// FleetFolder returns that name, or "" for a run that has nothing on a remote.
func FleetFolder(db *store.Store, run string) (string, error) {
	folder, err := os.ReadFile(FleetFile(db, run))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(folder), err
}
