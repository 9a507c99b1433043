//go:build !linux && !darwin

package lock

import (
	"errors"
	"os"
)

func acquire(*os.File) error { return errors.ErrUnsupported }
func release(*os.File)       {}
func isLocked(*os.File) bool { return false }
