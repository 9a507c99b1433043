package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// realPath returns the absolute path of an existing file, with no symbolic link in it.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	path, err = filepath.EvalSymlinks(path)
	return asListed(path), err
}

// asListed spells each name in a path as its folder lists it. On a disk that
// ignores case, or the form of accents, one file has many paths.
func asListed(path string) string {
	folder := filepath.Dir(path)
	if folder == path {
		return path
	}
	folder = asListed(folder)
	name := filepath.Base(path)
	entries, _ := os.ReadDir(folder) // a name in a folder that cannot be read stays as it is
	for _, entry := range entries {
		if entry.Name() == filepath.Base(path) {
			return filepath.Join(folder, entry.Name())
		}
		if strings.EqualFold(norm.NFC.String(entry.Name()), norm.NFC.String(name)) {
			name = entry.Name()
		}
	}
	return filepath.Join(folder, name)
}

// relativePath returns an absolute path as the user would type it in the
// current folder or, failing that, as it is.
func relativePath(path string) string {
	here, err := realPath(".")
	if err != nil {
		return path
	}
	relative, err := filepath.Rel(here, path)
	if err != nil {
		return path
	}
	return relative
}

// createFile writes a new file. If the file exists, the error is fs.ErrExist.
func createFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
