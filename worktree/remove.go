package worktree

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// removeAll is os.RemoveAll for trees with read-only folders, such as a Go
// module cache.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700) // the second removal reports what this could not mend
		}
		return nil
	})
	return os.RemoveAll(path)
}

// discard frees a path. What cannot be deleted, such as the files that a
// container wrote as root, stays in the folder beside it that ends in ".stuck".
func discard(path string) error {
	if removeAll(path) == nil {
		return nil
	}
	if err := os.MkdirAll(path+".stuck", 0o700); err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(path+".stuck", strconv.FormatInt(time.Now().UnixNano(), 10)))
}

// emptyFolder makes path an empty private folder.
func emptyFolder(path string) error {
	if isFolder(path) {
		openFolder(path)
		if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
			return nil
		}
	}
	if err := discard(path); err != nil {
		return err
	}
	return os.MkdirAll(path, 0o700)
}
