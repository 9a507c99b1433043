package lease

import (
	"os"
	"time"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// Workplace is a worktree or a clone.
type Workplace interface {
	// Dir returns its folder, for reading.
	Dir() string
	// Use returns it as a place to run one command in. From here on it counts as changed.
	Use() Place
}

// Place is what a command needs in order to run in a Workplace.
type Place struct {
	// Dir is the checkout, and Temp a folder for temporary files.
	Dir  string
	Temp string
	// Cache is a clone's own XDG_CACHE_HOME. A worktree has none.
	Cache string
	// Number is that of the lease.
	Number int
	// Port is the first of ten that no other place has.
	Port int
	// Writable holds the folders that a command writes when it edits and commits.
	Writable []string
	// Lock keeps the place from its next user for as long as it is open.
	Lock *os.File
	// Marker, in a command's environment, lets its leftovers be found after a crash.
	Marker string
	// Env holds further variables for a command.
	Env []string
}

// Marker returns the variable by which the commands in a folder are found.
func Marker(dir string) string { return "RALPH_WORKTREE=" + dir }

// BeginCommand notes that a command is about to run in the folder of a manifest.
func (l *Lease) BeginCommand(files *manifest.Manifest) Place {
	l.awaitClockTick(files)
	l.commandStart.Store(new(time.Now()))
	return Place{
		Dir:      files.Dir,
		Temp:     l.Temp,
		Number:   l.Number,
		Port:     l.ports.first,
		Lock:     l.lock.File(),
		Marker:   Marker(files.Dir),
		Writable: []string{files.Dir, l.Temp},
	}
}

// EndCommand notes that the place is back from a command.
func (l *Lease) EndCommand() { l.commandStart.Store(nil) }

// awaitClockTick waits until the file system's clock has passed every recorded stamp,
// so that no later write can leave a stamp the same.
func (l *Lease) awaitClockTick(files *manifest.Manifest) {
	probe := l.home.lockFile(l.Number)
	if disk.Lstat(probe).Ctime > files.Newest {
		return
	}
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if err := os.Chmod(probe, 0o600); err != nil {
			continue
		}
		now := disk.Lstat(probe).Ctime
		if now > files.Newest {
			return
		}
		// A stamp from the future means that the clock has been set back. No
		// write can repeat such a stamp now, so only this moment has to pass.
		files.Newest = now
	}
}
