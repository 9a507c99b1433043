package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// FileMerger merges the three versions of a file, and reports whether it could.
type FileMerger func(path, base, ours, theirs string) (merged string, ok bool)

// MergeFiles gives the conflicts in some files of a merge to a FileMerger. It
// returns the merge without those that are resolved. Only a plain file that
// both sides have changed is offered.
func (p *Pool) MergeFiles(ctx context.Context, m Merged, paths []string, merge FileMerger) (Merged, error) {
	var entries strings.Builder
	for _, path := range paths {
		s := m.sides[path]
		if s.base.Mode != filemode.Regular || s.ours.Mode != filemode.Regular || s.theirs.Mode != filemode.Regular {
			continue
		}
		texts, err := p.repo.readBlobs(ctx, s.base.Blob, s.ours.Blob, s.theirs.Blob)
		if err != nil {
			return m, err
		}
		content, ok := merge(path, texts[0], texts[1], texts[2])
		if !ok {
			continue
		}
		blob, err := p.repo.gitWith(content, "hash-object", "-w", "--stdin")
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
	m.Tree, err = borrow(ctx, p, m.ours, func(s *Slot) (string, error) {
		return s.amendTree(ctx, m.Tree, entries.String(), "update-index", "-z", "--index-info")
	})
	return m, err
}

func (r *Repo) readBlobs(ctx context.Context, blobs ...string) ([]string, error) {
	var texts []string
	for _, blob := range blobs {
		content, err := r.runner.Run(ctx, gitcmd.Call{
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

// MergeBase returns the commit from which two commits have parted.
func (r *Repo) MergeBase(a, b string) (string, error) { return r.git("merge-base", a, b) }
