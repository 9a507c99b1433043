//go:build linux || darwin

package lock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func acquire(file *os.File) error {
	err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrHeld
	}
	if err != nil {
		return err
	}
	return setRecordLock(file, unix.F_RDLCK)
}

// release ignores errors because the file is closed next, which unlocks too.
func release(file *os.File) {
	_ = setRecordLock(file, unix.F_UNLCK)
	_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
}

func isLocked(file *os.File) bool {
	query := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &query) == nil && query.Type != unix.F_UNLCK
}
