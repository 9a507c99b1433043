package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// swapIn renames temp to path. A plain rename over an existing file makes ext4
// flush the new one to disk first, which costs more than the git command that
// it saves; an exchange is as atomic, and does not.
func swapIn(temp, path string) error {
	if err := unix.Renameat2(unix.AT_FDCWD, temp, unix.AT_FDCWD, path, unix.RENAME_EXCHANGE); err == nil {
		return os.Remove(temp)
	}
	return os.Rename(temp, path)
}
