package lock

import (
	"os"

	"golang.org/x/sys/unix"
)

// announce sets or clears a record lock that lives as long as the flock does.
// Linux can be asked about a record lock, but about a flock only by taking it.
func announce(file *os.File, kind int16) error {
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind})
}
