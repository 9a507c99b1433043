//go:build linux || darwin

package proc

import (
	"os"
	"slices"
)

// Ancestors returns the ids of the processes above this one, its parent first.
func Ancestors() []int {
	var ancestors []int
	for pid := os.Getppid(); pid > 0 && !slices.Contains(ancestors, pid); {
		ancestors = append(ancestors, pid)
		p, _ := inspect(pid) // one that we may not see ends the list
		pid = p.parent
	}
	return ancestors
}

// Stopped reports whether a signal has stopped a process, as Ctrl-Z does.
func Stopped(pid int) bool {
	p, _ := inspect(pid)
	return p.stopped
}
