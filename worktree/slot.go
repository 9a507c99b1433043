package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/lock"
)

// inSlot keeps the user's settings from hiding or refusing a file in a slot.
var inSlot = []string{
	"-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.splitIndex=false",
	"-c", "core.untrackedCache=false", "-c", "core.ignoreStat=false", "-c", "core.safecrlf=false",
	"-c", "core.bare=false", "-c", "merge.renames=true", "-c", "diff.autoRefreshIndex=true",
}

// Slot is a detached worktree at a stable path outside the user's checkout.
// It has one user at a time, from Pool.Acquire to Release.
type Slot struct {
	pool   *Pool
	repo   *Repo
	number int
	dir    string
	admin  string
	lock   *lock.Lock
	seat   seat

	files manifest
	// commit is what the files and our index hold. Empty means unknown.
	commit, head string
	// used is set when a command may have run since the last scan.
	used bool
	// furnished is set while the copies and what set-up made are in place.
	furnished bool
	// editedBySetup holds the tracked files that set-up has changed in the clean room.
	editedBySetup []string
	// cachesUnknown is set when the caches come from other settings, or from a set-up that failed.
	cachesUnknown bool
	// listing tells what suites have added to the clean room's caches.
	listing      cacheListing
	indexChanged bool
	published    stamp
	assigned     *Assignment
	// commands is how much of the time since leased has gone to commands, and
	// inUse is when the latest of them began.
	leased, inUse time.Time
	commands      time.Duration
}

// Place is what a command needs in order to run in a slot.
type Place struct {
	Dir, Temp string
	Number    int
	// Port is the first of ten that no other slot has.
	Port int
	// Writable holds what a command must write to edit, and to commit.
	Writable []string
	// Lock keeps the slot from its next user for as long as it is open.
	Lock *os.File
	// Marker, in a command's environment, lets its leftovers be found after a crash.
	Marker string
	// Env holds further variables for a command.
	Env []string
}

// Number identifies the slot within its pool, counted from 1.
func (s *Slot) Number() int { return s.number }

// Dir returns the worktree, for reading.
func (s *Slot) Dir() string { return s.dir }

// Use returns the slot as a place to run a command in. From here on the slot
// counts as changed.
func (s *Slot) Use() Place {
	env := s.hideStash()
	s.settle()
	s.used, s.inUse = true, time.Now()
	return Place{
		Dir: s.dir, Temp: s.seat.temp, Number: s.number, Port: s.seat.port, Lock: s.lock.File(), Marker: s.marker(),
		Env:      env,
		Writable: []string{s.dir, s.seat.temp, s.admin, filepath.Join(s.repo.Common, "objects"), filepath.Join(s.repo.Common, "lfs")},
	}
}

// resume notes that the slot is back from a command.
func (s *Slot) resume() {
	if !s.inUse.IsZero() {
		s.commands, s.inUse = s.commands+time.Since(s.inUse), time.Time{}
	}
}

func (s *Slot) marker() string { return "RALPH_WORKTREE=" + s.dir }

// settle waits until the file system's clock has passed every recorded stamp,
// so that no later write can leave a stamp the same.
func (s *Slot) settle() {
	probe := s.lockFile()
	if lstamp(probe).Ctime > s.files.newest {
		return
	}
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if os.Chmod(probe, 0o600) != nil {
			continue
		}
		now := lstamp(probe).Ctime
		if now > s.files.newest {
			return
		}
		// A stamp from the future means that the clock has been set back. No
		// write can repeat such a stamp now, so only this moment has to pass.
		s.files.newest = now
	}
}

// file returns the path of one of our own files about the slot.
func (s *Slot) file(kind string) string { return s.dir + "." + kind }

// lockFile returns the lock on the slot's number, which both pools share.
func (s *Slot) lockFile() string { return s.pool.slotDir("", s.number) + ".lock" }

// git runs a command in the slot with our own index. Naming the git folder and
// the work tree keeps it here even if a worker has deleted the .git file.
func (s *Slot) git(ctx context.Context, stdin string, args ...string) (string, error) {
	// The manifest, not git, finds changed files. An index from the future
	// spares git its rereading of every file that was written in the same second.
	future := time.Now().Add(2 * time.Second)
	_ = os.Chtimes(s.file("index"), future, future) // a new slot has none
	return s.repo.run(ctx, call{
		dir: s.dir, env: []string{"GIT_INDEX_FILE=" + s.file("index")}, args: args, stdin: stdin,
		options: slices.Concat(inSlot, []string{"--git-dir", s.admin, "--work-tree", s.dir}),
	})
}

// Reset makes the slot hold exactly a commit, the copied files, what set-up
// makes for it, and the caches. It costs one scan and the size of the change.
func (s *Slot) Reset(ctx context.Context, commit string) error {
	if s.assigned != nil {
		return fmt.Errorf("%s holds work that has not been saved", s.dir)
	}
	known := s.commit != ""
	err := s.checkOut(ctx, commit)
	if err != nil && known && ctx.Err() == nil {
		err = s.checkOut(ctx, commit) // now from scratch
	}
	if err != nil {
		return fmt.Errorf("prepare the worktree %s: %w", s.dir, err)
	}
	// Set-up must not take a suite's additions for its own.
	if !s.furnished && len(s.pool.furnishing.Setup) > 0 && s.listing.InForce {
		s.removeAdditions()
		if err := s.checkOut(ctx, commit); err != nil {
			return fmt.Errorf("prepare the worktree %s: %w", s.dir, err)
		}
	}
	hadCaches := len(s.files.cached) > 0
	err = s.furnish(ctx)
	if err == nil || !hadCaches || s.pool.isCleanRoom() || ctx.Err() != nil {
		return err
	}
	// An earlier worker may have damaged a cache, for which no step is to fail.
	if err := s.dropCaches(ctx, commit); err != nil {
		return fmt.Errorf("prepare the worktree %s: %w", s.dir, err)
	}
	return s.furnish(ctx)
}

// dropCaches checks a commit out again, without the caches.
func (s *Slot) dropCaches(ctx context.Context, commit string) error {
	restore := s.exposeCaches()
	defer restore()
	return s.checkOut(ctx, commit)
}

func (s *Slot) checkOut(ctx context.Context, commit string) (err error) {
	defer func() {
		if err != nil {
			s.commit = ""
		}
	}()
	outdated, err := s.cachesOutdated(commit)
	if err != nil {
		return err
	}
	if outdated {
		defer s.exposeCaches()()
	}
	if s.commit == "" {
		if err := s.startOver(commit); err != nil {
			return err
		}
	}
	var restore []string
	if s.used {
		if restore, err = s.clean(commit); err != nil {
			return err
		}
	}
	if s.files.lostCache() && len(s.pool.furnishing.Setup) > 0 {
		s.furnished = false
	}
	if err := s.move(ctx, commit, restore); err != nil {
		return err
	}
	s.used = false
	return errors.Join(s.SetHead(commit), s.publishIndex())
}

// clean removes what commands have left, and returns what sweep does.
func (s *Slot) clean(commit string) (restore []string, err error) {
	if err := errors.Join(s.restoreAdmin(commit), emptyFolder(s.seat.temp)); err != nil {
		return nil, err
	}
	found, err := s.scan()
	if err != nil {
		return nil, err
	}
	return s.sweep(found)
}

// startOver empties the slot of everything but the caches, and of those too if
// nothing else will do.
func (s *Slot) startOver(commit string) error {
	s.files.root, s.used, s.furnished = &node{Folder: true}, false, false
	if err := errors.Join(removeAll(s.file("index")), removeAll(s.file("index.lock"))); err != nil {
		return err
	}
	if _, err := s.clean(commit); err == nil {
		return nil
	}
	s.files.root = &node{Folder: true}
	if err := discard(s.dir); err != nil {
		return err
	}
	return errors.Join(s.register(commit), emptyFolder(s.seat.temp))
}

// sweep removes what a scan found, and returns the tracked files that must be
// written again.
func (s *Slot) sweep(found drift) (restore []string, err error) {
	for _, e := range slices.Backward(found.extra) {
		path := filepath.Join(s.dir, e.path)
		// A folder that is still not empty holds a cache.
		if err := os.Remove(path); err != nil && (e.now.kind() != unix.S_IFDIR || e.sealed || !errors.Is(err, fs.ErrExist)) {
			return nil, err
		}
	}
	for _, e := range found.changed {
		if err := os.Remove(filepath.Join(s.dir, e.path)); err != nil {
			return nil, err
		}
	}
	for _, e := range slices.Concat(found.changed, found.missing) {
		switch e.origin {
		case fromTree:
			restore = append(restore, e.path)
		case fromSubmodule:
			if root := s.submoduleOf(e.path); !slices.Contains(restore, root) {
				restore = append(restore, root)
			}
		default:
			s.furnished = false
		}
	}
	return restore, nil
}

// move takes the files from s.commit to commit, and writes restore again.
func (s *Slot) move(ctx context.Context, commit string, restore []string) error {
	changes, err := s.repo.changes(s.commit, commit)
	if err != nil {
		return err
	}
	if err := s.unfurnishFor(changes); err != nil {
		return err
	}
	if restore, err = s.reconvert(changes, restore); err != nil {
		return err
	}
	var submodules []string
	for _, path := range slices.Concat(restore, pathsOf(changes)) {
		if n := s.files.find(path); n != nil && n.Origin == fromSubmodule {
			submodules = append(submodules, path)
			if err := removeAll(filepath.Join(s.dir, path)); err != nil {
				return err
			}
		}
	}
	if err := s.write(ctx, commit, changes, restore); err != nil {
		return err
	}
	s.commit = commit
	for _, path := range restore {
		s.files.record(path, fromTree)
	}
	for _, c := range changes {
		submodules = slices.DeleteFunc(submodules, func(path string) bool { return path == c.path })
		if c.mode == filemode.Empty {
			s.files.forget(c.path)
		}
	}
	for _, c := range changes {
		if c.mode == filemode.Submodule {
			submodules = append(submodules, c.path)
		} else if c.mode != filemode.Empty {
			s.files.record(c.path, fromTree)
		}
	}
	if err := s.populate(ctx, submodules); err != nil {
		return err
	}
	return s.sweepFormerCache(changes)
}

// write has git bring the files and our index to commit. Reading a whole tree
// looks at every file, so a few paths of a large one are handled by name.
func (s *Slot) write(ctx context.Context, commit string, changes []change, restore []string) error {
	const fewPaths, largeIndex = 1000, 64 << 10
	if s.commit != "" && len(changes)+len(restore) == 0 {
		return nil
	}
	if len(s.files.cache) > 0 {
		s.files.unblockFolders(slices.Concat(restore, pathsOf(changes)))
	}
	s.indexChanged = true
	var entries strings.Builder
	gone, whole := map[string]bool{}, s.commit == "" || len(changes) > fewPaths
	wanted := slices.Clone(restore)
	for _, c := range changes {
		if whole = whole || c.mode == filemode.Submodule || c.isAttributes(); whole {
			break
		}
		if c.mode == filemode.Empty {
			gone[c.path] = true
		} else {
			wanted = append(wanted, c.path)
		}
		fmt.Fprintf(&entries, "%o %s\t%s\x00", uint32(c.mode), c.blob, c.path)
	}
	wanted = slices.DeleteFunc(wanted, func(path string) bool { return gone[path] })
	if whole || len(changes) > 0 && len(wanted) > 0 && lstamp(s.file("index")).Size < largeIndex {
		_, err := s.git(ctx, "", "read-tree", "--reset", "-u", commit)
		return err
	}
	for path := range gone {
		if err := removeAll(filepath.Join(s.dir, path)); err != nil {
			return err
		}
	}
	var err error
	if len(changes) > 0 {
		_, err = s.git(ctx, entries.String(), "update-index", "-z", "--index-info")
	}
	if err == nil && len(wanted) > 0 {
		_, err = s.git(ctx, joinNUL(wanted), "checkout-index", "--force", "--index", "-z", "--stdin")
	}
	return err
}

func pathsOf(changes []change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.path
	}
	return paths
}

// restoreTracked writes again the tracked files that a scan found changed.
func (s *Slot) restoreTracked(ctx context.Context, found drift) error {
	untracked := func(e entry) bool { return e.origin != fromTree }
	restore, err := s.sweep(drift{
		changed: slices.DeleteFunc(slices.Clone(found.changed), untracked),
		missing: slices.DeleteFunc(slices.Clone(found.missing), untracked),
	})
	if err == nil {
		err = s.restoreAdmin(s.commit)
	}
	if err == nil {
		err = s.move(ctx, s.commit, restore)
	}
	if err != nil {
		s.commit = ""
		return fmt.Errorf("restore the worktree %s: %w", s.dir, err)
	}
	return s.publishIndex()
}
