package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// slotOptions keeps the user's settings from hiding or refusing a file in a slot.
var slotOptions = []string{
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
	// gitDir is the slot's own git folder, under .git/worktrees.
	gitDir string
	lock   *lock.Lock
	ports  portLease

	files manifest.Manifest
	// commit is what the files and our index hold. Empty means unknown.
	commit string
	// head is the commit that we last pointed HEAD at.
	head string
	// dirty is set when a command may have run since the last scan.
	dirty bool
	// scannedAt is the commit at which Leftovers last found nothing, if no command has run since.
	scannedAt string
	// provisioned is set while the copies and what set-up made are in place.
	provisioned bool
	// editedBySetup holds the tracked files that set-up has changed in the clean room.
	editedBySetup []string
	// cachesUnknown is set when the caches come from other settings, or from a set-up that failed.
	cachesUnknown bool
	// listing tells what suites have added to the clean room's caches.
	listing cacheListing
	// indexChanged is set when our index is newer than the copy that commands see.
	indexChanged bool
	// publishedIndex is the stamp of that copy.
	publishedIndex disk.Stamp
	// assigned is set from Assign until Snapshot has saved the work.
	assigned *savedAssignment

	// commandStart is when the running command began, and nil if none runs. Those
	// who wait for a slot read it.
	commandStart atomic.Pointer[time.Time]
}

// Place is what a command needs in order to run in a slot.
type Place struct {
	// Dir is the worktree, and Temp a folder for temporary files.
	Dir  string
	Temp string
	// Number is that of the slot.
	Number int
	// Port is the first of ten that no other slot has.
	Port int
	// Writable holds the folders that a command writes when it edits and commits.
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
	s.awaitClockTick()
	s.dirty = true
	s.scannedAt = ""
	s.commandStart.Store(new(time.Now()))
	return Place{
		Dir:    s.dir,
		Temp:   s.ports.temp,
		Number: s.number,
		Port:   s.ports.port,
		Lock:   s.lock.File(),
		Marker: s.marker(),
		Env:    env,
		Writable: []string{
			s.dir,
			s.ports.temp,
			s.gitDir,
			filepath.Join(s.repo.Common, "objects"),
			filepath.Join(s.repo.Common, "lfs"),
		},
	}
}

// endCommand notes that the slot is back from a command.
func (s *Slot) endCommand() { s.commandStart.Store(nil) }

func (s *Slot) marker() string { return "RALPH_WORKTREE=" + s.dir }

// awaitClockTick waits until the file system's clock has passed every recorded stamp,
// so that no later write can leave a stamp the same.
func (s *Slot) awaitClockTick() {
	probe := s.lockFile()
	if disk.Lstat(probe).Ctime > s.files.Newest {
		return
	}
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if err := os.Chmod(probe, 0o600); err != nil {
			continue
		}
		now := disk.Lstat(probe).Ctime
		if now > s.files.Newest {
			return
		}
		// A stamp from the future means that the clock has been set back. No
		// write can repeat such a stamp now, so only this moment has to pass.
		s.files.Newest = now
	}
}

// sideFile returns the path of one of our own files about the slot.
func (s *Slot) sideFile(kind string) string { return s.dir + "." + kind }

// lockFile returns the lock on the slot's number, which both pools share.
func (s *Slot) lockFile() string { return s.pool.slotDir("", s.number) + ".lock" }

// git runs a command in the slot with our own index. Naming the git folder and
// the work tree keeps it here even if a worker has deleted the .git file.
func (s *Slot) git(ctx context.Context, stdin string, args ...string) (string, error) {
	// Git rereads every file that is as new as the index. The manifest finds
	// changed files for us, so we prevent that by dating the index in the future.
	future := time.Now().Add(2 * time.Second)
	_ = os.Chtimes(s.sideFile("index"), future, future) // a new slot has none
	return s.repo.runner.Run(ctx, gitcmd.Call{
		Dir:     s.dir,
		Env:     []string{"GIT_INDEX_FILE=" + s.sideFile("index")},
		Args:    args,
		Stdin:   stdin,
		Options: slices.Concat(slotOptions, []string{"--git-dir", s.gitDir, "--work-tree", s.dir}),
	})
}

// removeIndex deletes our index, and a lock that a killed git has left on it.
func (s *Slot) removeIndex() error {
	return errors.Join(disk.RemoveAll(s.sideFile("index")), disk.RemoveAll(s.sideFile("index.lock")))
}
