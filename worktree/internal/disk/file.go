// Package disk reads, replaces and removes files that another process may have
// left in any state: unreadable, read-only, or swapped for a link or a FIFO.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// EnsureFile makes path a regular file that holds one line.
func EnsureFile(path, line string) error {
	if Lstat(path).Kind() == unix.S_IFREG && ReadLine(path) == line {
		return nil
	}
	return ReplaceFile(path, []byte(line+"\n"))
}

// ReplaceFile swaps in a whole file, so that no reader sees a part of it.
func ReplaceFile(path string, content []byte) error {
	if IsFolder(path) {
		if err := RemoveAll(path); err != nil {
			return err
		}
	}
	// Each file has one writer, so the name can be fixed. The next writer then clears what a kill has left.
	temp, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		_ = RemoveAll(path + ".new") // if this fails, so does the open
		temp, err = os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	}
	if err != nil {
		return err
	}
	_, err = temp.Write(content)
	err = errors.Join(err, temp.Close())
	if err == nil {
		err = swapIn(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // the first failure is the one to report
	}
	return err
}

// ReadLine returns the trimmed content of a small regular file, or "" if there is none.
func ReadLine(path string) string {
	const limit = 64 << 10
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(file, limit))
	return strings.TrimSpace(string(content))
}

// GrantAccess gives a folder's owner back the right to list, enter and write it.
func GrantAccess(dir string) {
	now := Lstat(dir)
	if now.Kind() == unix.S_IFDIR && now.Mode&0o700 != 0o700 {
		_ = unix.Chmod(dir, now.Mode&0o7777|0o700) // if this fails, so does the folder's next use
	}
}

// RepairGitFolder leaves only open folders and regular files in a git folder, outside of some folders.
func RepairGitFolder(dir string, except ...string) {
	if !IsFolder(dir) {
		return
	}
	// What cannot be mended here makes git fail, and that is reported.
	_ = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && slices.Contains(except, file):
			return filepath.SkipDir
		case entry.IsDir():
			GrantAccess(file)
		case !entry.Type().IsRegular():
			_ = os.Remove(file)
		}
		return nil
	})
}

// DefaultMode returns the permissions of a new folder. Asking for the umask would
// change it for a moment, under other goroutines.
var DefaultMode = sync.OnceValue(func() uint32 {
	dir, err := os.MkdirTemp("", "ralph-")
	if err != nil {
		return 0o755
	}
	defer os.RemoveAll(dir)
	probe := filepath.Join(dir, "probe")
	if err := os.Mkdir(probe, 0o777); err == nil {
		return Lstat(probe).Mode & 0o777
	}
	return 0o755
})

// NearlyFull reports whether the disk that holds dir has less than 16 MB left.
func NearlyFull(dir string) bool {
	var stats unix.Statfs_t
	return unix.Statfs(dir, &stats) == nil && stats.Blocks > 0 && stats.Bavail*uint64(stats.Bsize) < 16<<20
}

// CopyFile makes a new file with the content of a small one.
func CopyFile(from, to string, mode os.FileMode) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// Another goroutine's fork would keep the file open, and running it would then fail as busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(to, content, mode)
}
