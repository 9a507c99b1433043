package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// RemoveAll is os.RemoveAll for trees with read-only folders, such as a Go
// module cache.
func RemoveAll(path string) error {
	if err := os.RemoveAll(path); err == nil {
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

// Discard frees a path. What cannot be deleted, such as the files that a
// container wrote as root, stays in the folder beside it that ends in ".stuck".
func Discard(path string) error {
	if err := RemoveAll(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(path+".stuck", 0o700); err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(path+".stuck", strconv.FormatInt(time.Now().UnixNano(), 10)))
}

// EmptyFolder makes path an empty private folder.
func EmptyFolder(path string) error {
	if IsFolder(path) {
		GrantAccess(path)
		if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
			return nil
		}
	}
	if err := Discard(path); err != nil {
		return err
	}
	return os.MkdirAll(path, 0o700)
}

// RemoveEmptyFolders clears away a folder at path if it holds only folders.
func RemoveEmptyFolders(path string) {
	if IsFolder(path) {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			RemoveEmptyFolders(filepath.Join(path, entry.Name()))
		}
		_ = os.Remove(path) // git names what stays in its way
	}
}
