package worktree

import (
	"bytes"
	"encoding/gob"
	"maps"
	"os"
	"time"
)

// stateVersion changes with the meaning of savedSlot. A state file is only a
// cache: one that cannot be read costs a fresh checkout.
const stateVersion = 1

// savedSlot is what the next process needs in order to recycle a slot. It
// exists only while no process has the slot, so a crash leaves none.
type savedSlot struct {
	Version       int
	Commit        string
	Fingerprint   string
	Furnished     bool
	FillTime      time.Duration
	Newest        int64
	Root          *node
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
		Furnished:     s.furnished,
		FillTime:      s.pool.fillTime,
		Newest:        s.files.newest,
		Root:          s.files.root,
		Cached:        s.files.cached,
		CachesUnknown: s.cachesUnknown,
		Listing:       s.listing,
	}
	if err := gob.NewEncoder(&encoded).Encode(state); err != nil {
		return err
	}
	return replaceFile(s.file("state"), encoded.Bytes())
}

// load reports whether the slot was left in good order.
func (s *Slot) load() bool {
	encoded, err := os.ReadFile(s.file("state"))
	if err != nil || os.Remove(s.file("state")) != nil {
		return false
	}
	var state savedSlot
	if gob.NewDecoder(bytes.NewReader(encoded)).Decode(&state) != nil || state.Version != stateVersion || state.Root == nil {
		return false
	}
	if !exists(s.admin) || !exists(s.dir) || !exists(s.file("index")) {
		return false
	}
	s.commit, s.furnished, s.used, s.indexChanged = state.Commit, state.Furnished, true, true
	s.files.root, s.files.newest = state.Root, state.Newest
	s.cachesUnknown = state.CachesUnknown
	s.listing = state.Listing
	maps.Copy(s.files.cached, state.Cached)
	if state.Fingerprint != s.pool.fingerprint {
		// What was a cache may no longer be one, so every folder is read again.
		s.furnished = false
		s.cachesUnknown = true
		s.files.rereadFolders()
	}
	s.pool.learnFillTime(state.FillTime)
	return true
}
