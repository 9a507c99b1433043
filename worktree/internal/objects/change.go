package objects

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// Change is what a path has become. Its mode is filemode.Empty if it is gone.
type Change struct {
	Path string
	Mode filemode.FileMode
	Blob string
}

// SameAs reports whether two changes leave a path the same.
func (c Change) SameAs(other Change) bool {
	return c.Mode == other.Mode && (c.Mode == filemode.Empty || c.Blob == other.Blob)
}

// ParseRawDiff reads what a git command prints with --raw -z --no-renames.
func ParseRawDiff(out string) []Change {
	var changes []Change
	for record := range slices.Chunk(gitcmd.SplitNUL(out), 2) {
		if fields := strings.Fields(record[0]); len(fields) == 5 && len(record) == 2 {
			changes = append(changes, Change{Path: record[1], Mode: ParseMode(fields[1]), Blob: fields[3]})
		}
	}
	return changes
}

// ParseMode reads a file mode as git prints it.
func ParseMode(octal string) filemode.FileMode {
	mode, _ := strconv.ParseUint(octal, 8, 32) // git prints nothing else here
	return filemode.FileMode(mode)
}

// Paths returns the path of each change.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}
