package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// ResolveFrom returns the tree of a merge with each file that conflicts as
// another tree has it.
func (r *Repo) ResolveFrom(merged Merged, resolved string) (string, error) {
	if len(merged.Conflicts) == 0 {
		return merged.Tree, nil
	}
	if slices.Contains(merged.Conflicts, ".") {
		return resolved, nil // git named no file, so any edit may be the resolution
	}
	changes, err := r.changes(merged.Tree, resolved)
	if err != nil {
		return "", err
	}
	var entries strings.Builder
	for _, file := range changes {
		if slices.Contains(merged.Conflicts, file.Path) {
			// A mode of 0 removes the path, whatever the object.
			fmt.Fprintf(&entries, "%o %s\t%s\x00", uint32(file.Mode), cmp.Or(file.Blob, resolved), file.Path)
		}
	}
	dir, err := os.MkdirTemp("", "ralph-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	git := func(stdin string, args ...string) (string, error) {
		return r.runner.Run(context.Background(), gitcmd.Call{
			Dir:     r.Common,
			Options: []string{"--git-dir", r.Common, "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"},
			Env:     []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index")},
			Args:    args,
			Stdin:   stdin,
		})
	}
	if _, err := git("", "read-tree", merged.Tree); err != nil {
		return "", err
	}
	if _, err := git(entries.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := git("", "write-tree")
	return strings.TrimSpace(tree), err
}
