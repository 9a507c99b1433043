// Package lease hands out the numbered places in which commands run. A number comes with
// a lock that keeps other processes out, ten ports and a temporary folder.
package lease

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// Kind says what a number is used for. It starts the name of the number's folder.
type Kind string

// The kinds share one range of numbers.
const (
	Worktree Kind = "work-"
	Clone    Kind = "clone-"
)

// Home is the folder of one repository's worktrees and clones.
type Home struct {
	state, dir string
	// Tag tells its worktrees from those of another state folder.
	Tag string
}

// HomeOf returns a repository's Home in a state folder.
func HomeOf(r *repo.Repo, state string) Home { return HomeAt(r.Common, state) }

// HomeAt is HomeOf for the repository with this git folder, which need not exist.
func HomeAt(common, state string) Home {
	tag := fmt.Sprintf("%.4x", sha256.Sum256([]byte(state+"\x00"+common)))
	name := strings.TrimSuffix(filepath.Base(strings.TrimSuffix(common, "/.git")), ".git")
	// Build tools stumble over odd characters in a path.
	name = strings.Map(func(c rune) rune {
		if c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '-' {
			return c
		}
		return '_'
	}, name)
	return Home{state: state, dir: filepath.Join(state, "worktrees", name+"-"+tag), Tag: tag}
}

// FolderName returns the name of a worktree's or a clone's folder: wanted if that can be
// one, and else the repository's own. Tools name things after it.
func FolderName(r *repo.Repo, wanted string) string {
	if !filepath.IsLocal(wanted) || strings.Contains(wanted, "/") || wanted == "." {
		return cmp.Or(strings.Trim(r.Name(), "/"), "repository")
	}
	return wanted
}

// Path returns the folder of a number.
func (h Home) Path(kind Kind, number int) string {
	return filepath.Join(h.dir, string(kind)+strconv.Itoa(number))
}

// Numbers lists the numbers that have an entry of a kind, with a suffix such as ".state".
func (h Home) Numbers(kind Kind, suffix string) (numbers []int) {
	entries, _ := os.ReadDir(h.dir) // a home that was never used has no folder
	for _, entry := range entries {
		name, hasSuffix := strings.CutSuffix(entry.Name(), suffix)
		name, isOfKind := strings.CutPrefix(name, string(kind))
		if number, err := strconv.Atoi(name); hasSuffix && isOfKind && err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// AllNumbers lists the numbers that have ever been taken.
func (h Home) AllNumbers() []int { return h.Numbers("", ".lock") }

func (h Home) lockFile(number int) string { return h.Path("", number) + ".lock" }

// Try takes a number for this process. It returns nil if the number is in use.
func (h Home) Try(number int) (*Lease, error) {
	held, err := lock.Try(h.lockFile(number))
	if errors.Is(err, lock.ErrHeld) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &Lease{Number: number, home: h, lock: held}, nil
}

// Lease is a number that this process holds.
type Lease struct {
	Number int
	// Temp is a folder that no other lease of any repository has. Its path is short, so
	// that sockets fit in it. It is empty until Open.
	Temp string

	home           Home
	lock, tempLock *lock.Lock
	ports          ports
	// commandStart is when the running command began, and nil if none runs. Those
	// who wait for a place read it.
	commandStart atomic.Pointer[time.Time]
}

// Open gives the lease its ports and its temporary folder.
func (l *Lease) Open() error {
	for number := range maxPortLeases {
		temp := filepath.Join(l.home.state, "tmp", strconv.Itoa(number))
		held, err := lock.Try(temp + ".lock")
		if errors.Is(err, lock.ErrHeld) {
			continue
		}
		if err != nil {
			return err
		}
		reserved, isFree := reservePorts(number)
		if !isFree {
			held.Release()
			continue
		}
		l.tempLock = held
		l.ports = reserved
		l.Temp = temp
		return l.EmptyTemp()
	}
	return fmt.Errorf("more than %d worktrees are in use at once: lower --jobs", maxPortLeases)
}

// IsOpen reports whether Open has been called.
func (l *Lease) IsOpen() bool { return l.Temp != "" }

// EmptyTemp removes what commands have left in the temporary folder.
func (l *Lease) EmptyTemp() error { return disk.EmptyFolder(l.Temp) }

// Close gives the number up.
func (l *Lease) Close() {
	if l.IsOpen() {
		_ = disk.RemoveAll(l.Temp) // its next user empties it too
		l.ports.release()
		l.tempLock.Release()
	}
	l.lock.Release()
}
