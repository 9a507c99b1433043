package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// A fresh clone would not have what another suite has installed into a cache.
// So the clean room lists its caches before a suite runs, and removes what is
// not in that list before another suite runs. A kill leaves no saved state, and
// the next process then drops the caches altogether.

// cacheListing is what the clean room's caches held before a suite ran. It is
// part of the saved state, so its field names must stay.
type cacheListing struct {
	// Entries holds the path of each cache, and whether it is a folder.
	Entries map[string]bool
	// Folders holds each folder of the caches by its path.
	Folders map[string]listedFolder
	// InForce is set while whatever is not listed counts as added by Suite.
	InForce bool
	Suite   string
}

// listedFolder is one folder of a cache. While its stamp stays the same it has
// gained and lost no entry, and need not be read.
type listedFolder struct {
	Stamp disk.Stamp
	// Entries holds the name of each entry, and whether it is a folder.
	Entries map[string]bool
}

// ResetForSuite is Reset for a slot in which a suite of checks is to run. In the
// clean room it also removes what other suites have added to the caches, unless
// KeepCacheAdditions was called after them.
//
// Calls with the same suite name share their additions. An empty name shares with no other call.
func (s *Slot) ResetForSuite(ctx context.Context, commit, suite string) error {
	if !s.isWarmCleanRoom() {
		return s.Reset(ctx, commit)
	}
	if suite == "" || suite != s.listing.Suite {
		s.removeAdditions()
	}
	if err := s.Reset(ctx, commit); err != nil {
		return err
	}
	if !s.listing.InForce {
		s.listCaches()
	}
	s.listing.Suite = suite
	return nil
}

// KeepCacheAdditions lets every later suite find what the last one has added to the caches.
func (s *Slot) KeepCacheAdditions() { s.listing.InForce = false }

// CachesChanged reports whether a folder in the clean room's caches has gained or
// lost an entry, even for a moment, since ResetForSuite cleared them of additions.
func (s *Slot) CachesChanged() bool {
	for dir, listed := range s.listing.Folders {
		if disk.Lstat(filepath.Join(s.dir, dir)) != listed.Stamp {
			return true
		}
	}
	return false
}

func (s *Slot) isWarmCleanRoom() bool { return s.pool.isCleanRoom() && len(s.files.Cache) > 0 }

// cacheRoots returns the caches that scans have found, and whether each is a folder.
func (s *Slot) cacheRoots() map[string]bool {
	roots := map[string]bool{}
	for root := range s.files.Cached {
		now := disk.Lstat(filepath.Join(s.dir, root))
		// A later commit may track the path, and then it is no cache.
		if now.Kind() != 0 && s.files.Find(root) == nil && s.files.HasNoLinkAbove(root) {
			roots[root] = now.Kind() == unix.S_IFDIR
		}
	}
	return roots
}

// listCaches brings the listing up to date, and puts it in force.
func (s *Slot) listCaches() {
	earlier := s.listing.Folders
	s.listing = cacheListing{Entries: s.cacheRoots(), Folders: map[string]listedFolder{}, InForce: true}
	var visit func(dir string, entries map[string]bool)
	visit = func(dir string, entries map[string]bool) {
		for name, isDir := range entries {
			if !isDir {
				continue
			}
			child := path.Join(dir, name)
			// A folder that cannot be read is listed as empty.
			listed, _ := s.readCacheFolder(child, earlier[child])
			s.listing.Folders[child] = listed
			visit(child, listed.Entries)
		}
	}
	visit("", s.listing.Entries)
}

// readCacheFolder lists a folder, unless its stamp shows that earlier still holds.
func (s *Slot) readCacheFolder(dir string, earlier listedFolder) (listedFolder, error) {
	now := disk.Lstat(filepath.Join(s.dir, dir))
	if now == earlier.Stamp {
		return earlier, nil
	}
	s.files.Newest = max(s.files.Newest, now.Ctime)
	entries, err := os.ReadDir(filepath.Join(s.dir, dir))
	listed := listedFolder{Stamp: now, Entries: make(map[string]bool, len(entries))}
	for _, e := range entries {
		listed.Entries[e.Name()] = e.IsDir()
	}
	return listed, err
}

// removeAdditions takes out of the caches what is not in the listing. If that
// fails, the next checkout drops the caches.
func (s *Slot) removeAdditions() {
	if !s.listing.InForce {
		return
	}
	s.listing.InForce = false
	if s.commit == "" {
		return
	}
	var err error
	if s.dirty {
		s.restoreAccess()
		_, err = s.scan() // to find the caches that are new
	}
	if err == nil {
		err = s.removeUnlisted("", s.cacheRoots())
	}
	if err != nil {
		s.cachesUnknown = true
	}
}

// removeUnlisted removes the unlisted ones among the entries of a folder, and below them.
func (s *Slot) removeUnlisted(dir string, entries map[string]bool) error {
	for name, isDir := range entries {
		file := path.Join(dir, name)
		if !s.listing.holds(file, isDir) {
			if err := disk.RemoveAll(filepath.Join(s.dir, file)); err != nil {
				return err
			}
			// The loss of a listed cache is left for LostCache to find.
			if _, wasListed := s.listing.Entries[file]; !wasListed {
				delete(s.files.Cached, file)
			}
			continue
		}
		if !isDir {
			continue
		}
		before := s.listing.Folders[file]
		now, err := s.readCacheFolder(file, before)
		if err != nil {
			return err
		}
		// A suite that upgrades a package deletes the old one, which set-up must install again.
		if now.Stamp != before.Stamp && now.lacksAnyOf(before) {
			s.provisioned = false
		}
		if err := s.removeUnlisted(file, now.Entries); err != nil {
			return err
		}
	}
	return nil
}

func (l cacheListing) holds(file string, isDir bool) bool {
	wasDir, listed := l.Entries[file]
	if !listed {
		wasDir, listed = l.Folders[path.Dir(file)].Entries[path.Base(file)]
	}
	return listed && wasDir == isDir
}

func (f listedFolder) lacksAnyOf(other listedFolder) bool {
	for name, wasDir := range other.Entries {
		if isDir, ok := f.Entries[name]; !ok || isDir != wasDir {
			return true
		}
	}
	return false
}
