package checkout

import (
	"bytes"
	"encoding/gob"
	"maps"
	"os"
	"time"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// stateVersion changes with the meaning of savedFolder. A state file is only a
// cache: one that cannot be read costs a fresh checkout.
const stateVersion = 1

// savedFolder is what the next process needs in order to recycle a folder. It
// exists only while no process has the folder, so a crash leaves none.
// It is stored with gob, so its field names must stay.
type savedFolder struct {
	Version     int
	Commit      string
	Fingerprint string
	Furnished   bool
	FillTime    time.Duration
	Newest      int64
	Root        *manifest.Node
	Cached      map[string]bool
}

// Note is what a pool saves with a folder.
type Note struct {
	// Fingerprint stands for the settings with which the folder was filled.
	Fingerprint string
	// FillTime is how long a new folder takes to check out.
	FillTime time.Duration
}

// Save leaves the folder ready for the next process.
func (f *Folder) Save(note Note) error {
	if f.Commit == "" {
		return nil
	}
	var encoded bytes.Buffer
	state := savedFolder{
		Version:     stateVersion,
		Commit:      f.Commit,
		Fingerprint: note.Fingerprint,
		Furnished:   f.Provisioned,
		FillTime:    note.FillTime,
		Newest:      f.Files.Newest,
		Root:        f.Files.Root,
		Cached:      f.Files.Cached,
	}
	if err := gob.NewEncoder(&encoded).Encode(state); err != nil {
		return err
	}
	return disk.ReplaceFile(f.SideFile("state"), encoded.Bytes())
}

// Load reads and removes the saved state. It reports whether the folder can be recycled.
func (f *Folder) Load() (Note, bool) {
	encoded, err := os.ReadFile(f.SideFile("state"))
	if err != nil {
		return Note{}, false
	}
	if err := os.Remove(f.SideFile("state")); err != nil {
		return Note{}, false
	}
	var state savedFolder
	err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&state)
	if err != nil || state.Version != stateVersion || state.Root == nil {
		return Note{}, false
	}
	if !disk.Exists(f.GitDir) || !disk.Exists(f.Dir) || !disk.Exists(f.SideFile("index")) {
		return Note{}, false
	}
	f.Commit = state.Commit
	f.Provisioned = state.Furnished
	f.Dirty = true
	f.IndexChanged = true
	f.Files.Root = state.Root
	f.Files.Newest = state.Newest
	maps.Copy(f.Files.Cached, state.Cached)
	return Note{Fingerprint: state.Fingerprint, FillTime: state.FillTime}, true
}
