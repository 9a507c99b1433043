package objects

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// SameBlob reports whether the file at path is exactly what c describes.
func SameBlob(path string, c Change) bool {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil || st.Nlink != 1 {
		return false
	}
	hash := sha1.New()
	if len(c.Blob) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", st.Size)
	mode := disk.StampOf(&st).Mode
	isRegular := c.Mode == filemode.Regular && mode == unix.S_IFREG|disk.DefaultMode()&0o666
	isExecutable := c.Mode == filemode.Executable && mode == unix.S_IFREG|disk.DefaultMode()
	switch {
	case c.Mode == filemode.Symlink && mode&unix.S_IFMT == unix.S_IFLNK:
		target, _ := os.Readlink(path) // no blob of a link is empty
		hash.Write([]byte(target))
	case isRegular, isExecutable:
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		if _, err := io.Copy(hash, file); err != nil {
			return false
		}
	default:
		return false
	}
	return fmt.Sprintf("%x", hash.Sum(nil)) == c.Blob
}
