package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// Stamp is what lstat says of an entry. Every write changes it, since a
// process cannot choose Ctime. It is stored with gob, so its field names must stay.
type Stamp struct {
	Ctime, Mtime int64 // Unix nanoseconds
	Size         int64
	Inode        uint64
	Mode         uint32
}

// StampOf converts the result of a stat call.
func StampOf(st *unix.Stat_t) Stamp {
	return Stamp{
		Ctime: st.Ctim.Nano(),
		Mtime: st.Mtim.Nano(),
		Size:  st.Size,
		Inode: st.Ino,
		Mode:  uint32(st.Mode), //nolint:unconvert // Mode is narrower on macOS
	}
}

// Kind returns the file type, such as unix.S_IFDIR, or 0 for a missing entry.
func (s Stamp) Kind() uint32 { return s.Mode & unix.S_IFMT }

// IsSpecial reports whether an entry is a FIFO, a socket or a device.
func (s Stamp) IsSpecial() bool {
	switch s.Kind() {
	case 0, unix.S_IFREG, unix.S_IFDIR, unix.S_IFLNK:
		return false
	}
	return true
}

// Lstat returns the stamp of a path, or the zero Stamp if there is nothing there.
func Lstat(path string) Stamp {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return Stamp{}
	}
	return StampOf(&st)
}

// IsFolder reports whether path is a folder, and not a link to one.
func IsFolder(path string) bool { return Lstat(path).Kind() == unix.S_IFDIR }

// Exists reports whether anything is at path, even a dangling link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
