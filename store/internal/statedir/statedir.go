// Package statedir finds and creates the folder that holds the database, logs and worktrees.
package statedir

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// Resolve returns the state folder: home, else $RALPH_HOME, else "ralph" in the XDG state folder.
func Resolve(home string) (string, error) {
	home = cmp.Or(home, os.Getenv("RALPH_HOME"))
	if home != "" {
		return filepath.Abs(home)
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "ralph"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no folder for ralph's state (%w): set RALPH_HOME", err)
	}
	return filepath.Join(user, ".local", "state", "ralph"), nil
}

// Create creates the folder that Resolve names, makes it private, and returns its real path.
func Create(home string) (string, error) {
	home, err := Resolve(home)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", fmt.Errorf("create the state folder: %w. Set RALPH_HOME to a folder that you can write", err)
	}
	// A sticky folder such as /tmp belongs to everyone, so its mode is left alone.
	info, err := os.Stat(home)
	if err == nil && info.Mode().Perm() != 0o700 && info.Mode()&os.ModeSticky == 0 {
		if err := os.Chmod(home, 0o700); err != nil {
			return "", fmt.Errorf("make the state folder private: %w. Set RALPH_HOME to a folder of your own", err)
		}
	}
	return filepath.EvalSymlinks(home)
}
