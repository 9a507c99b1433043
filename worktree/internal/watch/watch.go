// Package watch learns from the kernel that nothing in a folder has been touched, which
// spares a scan. Where the kernel cannot tell, the answer is that something may have been.
package watch

import "github.com/ralph-squad/ralph/worktree/internal/disk"

// Entry is a file or a folder to watch. A folder's watch covers all that is done to its
// own entries, but for a write through a hard link from outside.
type Entry struct {
	Path string
	// Stamp may be zero. An entry that was watched with the same stamp before costs nothing.
	Stamp disk.Stamp
}
