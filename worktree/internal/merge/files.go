package merge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// FileMerger merges the three versions of a file, and reports whether it could.
type FileMerger func(path, base, ours, theirs string) (merged string, ok bool)

// MergeFiles gives the conflicts in some files of a merge to a FileMerger. It
// returns the merge without those that are resolved. Only a plain file that
// both sides have changed is offered.
func (x Merger) MergeFiles(ctx context.Context, m Merged, paths []string, merge FileMerger) (Merged, error) {
	var entries strings.Builder
	for _, path := range paths {
		s := m.sides[path]
		if s.base.Mode != filemode.Regular || s.ours.Mode != filemode.Regular || s.theirs.Mode != filemode.Regular {
			continue
		}
		texts, err := readBlobs(ctx, x.repo, s.base.Blob, s.ours.Blob, s.theirs.Blob)
		if err != nil {
			return m, err
		}
		content, ok := merge(path, texts[0], texts[1], texts[2])
		if !ok {
			continue
		}
		blob, err := x.repo.GitWith(content, "hash-object", "-w", "--stdin")
		if err != nil {
			return m, err
		}
		fmt.Fprintf(&entries, "100644 %s\t%s\x00", blob, path)
		m.Conflicts = slices.DeleteFunc(slices.Clone(m.Conflicts), func(other string) bool { return other == path })
	}
	if entries.Len() == 0 {
		return m, nil
	}
	var err error
	m.Tree, err = x.repo.WithEntries(m.Tree, entries.String())
	return m, err
}

func readBlobs(ctx context.Context, r *repo.Repo, blobs ...string) ([]string, error) {
	var texts []string
	for _, blob := range blobs {
		content, err := r.Runner.Run(ctx, gitcmd.Call{
			Dir:     r.Common,
			Options: []string{"--git-dir", r.Common},
			Args:    []string{"cat-file", "blob", blob},
		})
		if err != nil {
			return nil, err
		}
		texts = append(texts, content)
	}
	return texts, nil
}

// ResolveFrom returns the tree of a merge with each file that conflicts as
// another tree has it.
func ResolveFrom(r *repo.Repo, merged Merged, resolved string) (string, error) {
	if len(merged.Conflicts) == 0 {
		return merged.Tree, nil
	}
	if slices.Contains(merged.Conflicts, ".") {
		return resolved, nil // git named no file, so any edit may be the resolution
	}
	changes, err := r.Changes(merged.Tree, resolved)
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
	return r.WithEntries(merged.Tree, entries.String())
}
