package checkout

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// RefusedError says that git cannot check a commit out, though the disk has room.
type RefusedError struct{ error }

func (e RefusedError) Unwrap() error { return e.error }

// asRefusal tells git's refusal to write some files from a fault of the machine.
func (f *Folder) asRefusal(err error) error {
	if (gitcmd.ExitedWith(err, 1) || gitcmd.ExitedWith(err, 128)) && !f.DiskIsFull(err) {
		return RefusedError{err}
	}
	return err
}

// DiskIsFull reports whether a full disk may be the cause of an error.
func (f *Folder) DiskIsFull(cause error) bool {
	for _, full := range []error{unix.ENOSPC, unix.EDQUOT, unix.EFBIG} {
		// Git reports these errors only as text.
		if strings.Contains(strings.ToLower(cause.Error()), full.Error()) {
			return true
		}
	}
	return disk.NearlyFull(f.Dir) || disk.NearlyFull(f.Repo.Common)
}
