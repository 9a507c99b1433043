package cli

import (
	"errors"
	"os"
	"path/filepath"
)

// realPath returns the absolute path of an existing file, with no symbolic link in it.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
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
