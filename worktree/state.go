package worktree

import (
	"bytes"
	"encoding/gob"
	"maps"
	"os"
	"time"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// stateVersion changes with the meaning of savedSlot. A state file is only a
// cache: one that cannot be read costs a fresh checkout.
const stateVersion = 1

// savedSlot is what the next process needs in order to recycle a slot. It
// exists only while no process has the slot, so a crash leaves none.
// It is stored with gob, so its field names must stay.
type savedSlot struct {
	Version       int
	Commit        string
	Fingerprint   string
	Furnished     bool
	FillTime      time.Duration
	Newest        int64
	Root          *manifest.Node
	Cached        map[string]bool
	CachesUnknown bool
	Listing       cacheListing
}

func (s *Slot) save() error {
	if s.commit == "" || s.assigned != nil {
		return nil
	}
	var encoded bytes.Buffer
	state := savedSlot{
		Version:       stateVersion,
		Commit:        s.commit,
		Fingerprint:   s.pool.fingerprint,
		Furnished:     s.provisioned,
		FillTime:      s.pool.fillTime,
		Newest:        s.files.Newest,
		Root:          s.files.Root,
		Cached:        s.files.Cached,
		CachesUnknown: s.cachesUnknown,
		Listing:       s.listing,
	}
	if err := gob.NewEncoder(&encoded).Encode(state); err != nil {
		return err
	}
	return disk.ReplaceFile(s.sideFile("state"), encoded.Bytes())
}

// load reads and removes the saved state. It reports whether the slot can be recycled.
func (s *Slot) load() bool {
	encoded, err := os.ReadFile(s.sideFile("state"))
	if err != nil {
		return false
	}
	if err := os.Remove(s.sideFile("state")); err != nil {
		return false
	}
	var state savedSlot
	err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&state)
	if err != nil || state.Version != stateVersion || state.Root == nil {
		return false
	}
	if !disk.Exists(s.gitDir) || !disk.Exists(s.dir) || !disk.Exists(s.sideFile("index")) {
		return false
	}
	s.commit = state.Commit
	s.provisioned = state.Furnished
	s.dirty = true
	s.indexChanged = true
	s.files.Root = state.Root
	s.files.Newest = state.Newest
	s.cachesUnknown = state.CachesUnknown
	s.listing = state.Listing
	maps.Copy(s.files.Cached, state.Cached)
	if state.Fingerprint != s.pool.fingerprint {
		// What was a cache may no longer be one, so every folder is read again.
		s.provisioned = false
		s.cachesUnknown = true
		s.files.RereadFolders()
	}
	s.pool.learnFillTime(state.FillTime)
	return true
}
