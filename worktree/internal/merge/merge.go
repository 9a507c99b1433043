// Package merge merges commits without a checkout of the result, and describes their conflicts.
package merge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/history"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// ErrUnmergeable is returned for commits that git refuses to merge at all,
// such as those with no history in common.
var ErrUnmergeable = errors.New("git cannot merge it")

// Merged is the result of a merge.
type Merged struct {
	// Tree holds conflict markers in those files of Conflicts that git can mark.
	// NoteConflicts shows the others.
	Tree string
	// Conflicts holds the paths that conflict, or "." if git names none.
	Conflicts []string

	// The rest is what git merged, and what it said.
	ours, theirs string
	sides        map[string]sides
	messages     []string
}

// Lender calls use with a folder that has the attributes of a commit. Git takes
// those, and the scripts of merge drivers, from the checkout that it runs in.
type Lender func(ctx context.Context, commit string, use func(*checkout.Folder) error) error

// Merger merges the commits of one repository.
type Merger struct {
	repo *repo.Repo
	lend Lender
}

// New returns a Merger.
func New(r *repo.Repo, lend Lender) Merger { return Merger{repo: r, lend: lend} }

// Merge merges two commits. What ours has squashed of theirs counts as merged.
func (x Merger) Merge(ctx context.Context, ours, theirs string) (Merged, error) {
	return x.Apply(ctx, ours, Change{Commit: theirs, WithHistory: true})
}

func (x Merger) withHistory(ctx context.Context, ours, theirs string) (Merged, error) {
	ours, err := history.WithSquashed(x.repo, ours, theirs)
	if err != nil {
		return Merged{}, err
	}
	if bases, err := x.repo.Git("merge-base", "--all", ours, theirs); err == nil && !strings.Contains(bases, "\n") {
		if tree, err := x.repo.DirectMerge(bases, ours, theirs); err == nil {
			return Merged{Tree: tree}, nil
		}
	}
	return x.byGit(ctx, ours, theirs)
}

// Change is what Commit has changed since Base.
type Change struct {
	Base   string
	Commit string
	// WithHistory is set if Commit has parents that are to be merged too. Base
	// may then be empty.
	WithHistory bool
}

// Apply puts a change on top of a commit, whether or not the change's Base is in
// that commit's history.
func (x Merger) Apply(ctx context.Context, onto string, change Change) (Merged, error) {
	merged, err := x.apply(ctx, onto, change)
	if err != nil || !x.repo.IgnoresCase || onto == change.Base {
		return merged, err
	}
	return x.separateTwins(merged, onto, change.Commit)
}

func (x Merger) apply(ctx context.Context, onto string, change Change) (Merged, error) {
	if change.WithHistory && change.Base == "" {
		return x.withHistory(ctx, onto, change.Commit)
	}
	if change.WithHistory {
		// If onto was rewritten, merging the old base would bring back what was taken out.
		baseIsKept, err := x.repo.IsAncestor(change.Base, onto)
		if err != nil {
			return Merged{}, err
		}
		if baseIsKept {
			return x.withHistory(ctx, onto, change.Commit)
		}
	}
	if tree, err := x.repo.DirectMerge(change.Base, onto, change.Commit); err == nil {
		return Merged{Tree: tree}, nil
	}
	tree, err := x.repo.Tree(onto)
	if err != nil {
		return Merged{}, err
	}
	// Before 2.40 git cannot be told the merge base, so onto is committed again on top of it.
	ours, err := x.repo.Draft(tree, "Stand in for "+onto, change.Base)
	if err != nil {
		return Merged{}, err
	}
	return x.byGit(ctx, ours, change.Commit)
}

func (x Merger) byGit(ctx context.Context, ours, theirs string) (merged Merged, err error) {
	err = x.lend(ctx, ours, func(f *checkout.Folder) error {
		merged, err = mergeIn(ctx, f, ours, theirs)
		return err
	})
	return merged, err
}

func mergeIn(ctx context.Context, f *checkout.Folder, ours, theirs string) (Merged, error) {
	out, err := f.Git(ctx, "", "merge-tree", "--write-tree", "-z", ours, theirs)
	fields := gitcmd.SplitNUL(out)
	// Exit 1 is a conflict only if a tree comes with it.
	if len(fields) == 0 || err != nil && !gitcmd.ExitedWith(err, 1) {
		var refusal *gitcmd.Error
		if errors.As(err, &refusal) && !haveMergeBase(f.Repo, ours, theirs) {
			return Merged{}, fmt.Errorf("%w: %s. In a shallow clone, run `git fetch --unshallow`",
				ErrUnmergeable, refusal.Stderr)
		}
		return Merged{}, fmt.Errorf("merge %s and %s: %w", text.ShortCommit(ours), text.ShortCommit(theirs), err)
	}
	if err == nil {
		return Merged{Tree: fields[0]}, nil
	}
	merged := Merged{Tree: fields[0], ours: ours, theirs: theirs}
	merged.sides, merged.messages = readConflicts(fields[1:])
	merged.Conflicts = slices.Sorted(maps.Keys(merged.sides))
	if len(merged.Conflicts) == 0 {
		// Some conflicts over renamed folders name no file.
		merged.Conflicts = []string{"."}
	}
	return merged, nil
}

func haveMergeBase(r *repo.Repo, a, b string) bool {
	_, err := r.Git("merge-base", a, b)
	return !gitcmd.ExitedWith(err, 1)
}

// MarkerSize returns how long git makes the conflict markers in a file of a commit:
// seven, unless the attribute conflict-marker-size says otherwise.
func (x Merger) MarkerSize(ctx context.Context, commit, path string) (int, error) {
	var out string
	err := x.lend(ctx, commit, func(f *checkout.Folder) (err error) {
		out, err = f.Git(ctx, "", "check-attr", "-z", "conflict-marker-size", "--", "./"+path)
		return err
	})
	if fields := gitcmd.SplitNUL(out); len(fields) == 3 {
		if size, err := strconv.Atoi(fields[2]); err == nil && size > 0 {
			return size, nil
		}
	}
	return 7, err
}
