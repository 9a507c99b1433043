package lock

import (
	"os"

	"golang.org/x/sys/unix"
)

// setRecordLock sets or clears a record lock beside the flock, for isLocked to query.
// Linux can report a record lock, but the only way to test a flock is to take it.
func setRecordLock(file *os.File, kind int16) error {
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind})
}
