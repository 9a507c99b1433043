//go:build !linux

package worktree

import "os"

func swapIn(temp, path string) error { return os.Rename(temp, path) }
