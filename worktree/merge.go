package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/awake"
	"github.com/ralph-squad/ralph/internal/base/text"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// signTimeout ends a signing program that waits for a person.
const signTimeout = time.Minute

// ErrUnmergeable is returned for commits that git refuses to merge at all,
// such as those with no history in common.
var ErrUnmergeable = errors.New("git cannot merge it")

// Commit makes a commit that may land: the user's, and signed if the user's
// config says so. No hook runs.
func (r *Repo) Commit(tree, message string, parents ...string) (string, error) {
	return r.commit(r.sign, tree, message, parents)
}

// Draft makes a commit that only holds work in progress. It is never signed.
func (r *Repo) Draft(tree, message string, parents ...string) (string, error) {
	return r.commit(false, tree, message, parents)
}

func (r *Repo) commit(sign bool, tree, message string, parents []string) (commit string, err error) {
	message = strings.ReplaceAll(message, "\x00", "") + "\n"
	parents = slices.Compact(slices.Clone(parents))
	if !sign {
		commit, err = r.directCommit(tree, message, parents)
	}
	if sign || err != nil {
		commit, err = r.commitTree(sign, tree, message, parents)
		if err != nil {
			return "", err
		}
	}
	r.objects.RememberTree(commit, tree)
	return commit, nil
}

func (r *Repo) commitTree(sign bool, tree, message string, parents []string, env ...string) (string, error) {
	ctx := context.Background()
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if sign {
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeout(ctx, signTimeout, context.DeadlineExceeded)
		defer cancel()
		args[1] = "-S"
	}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	out, err := r.runner.Run(ctx, gitcmd.Call{Dir: r.userDir(), Args: args, Env: env, Stdin: message})
	return strings.TrimSpace(out), err
}

// Merged is the result of a merge.
type Merged struct {
	// Tree holds conflict markers in those files of Conflicts that git can mark.
	// Pool.NoteConflicts shows the others.
	Tree string
	// Conflicts holds the paths that conflict, or "." if git names none.
	Conflicts []string

	// The rest is what git merged, and what it said.
	ours, theirs string
	sides        map[string]sides
	messages     []string
}

// merge merges two commits without a checkout of the result. It is a slot's method
// because git takes merge drivers and attributes from the checkout it runs in.
func (s *Slot) merge(ctx context.Context, ours, theirs string) (Merged, error) {
	if err := s.ensureAttributes(ctx, ours); err != nil {
		return Merged{}, err
	}
	out, err := s.git(ctx, "", "merge-tree", "--write-tree", "-z", ours, theirs)
	fields := gitcmd.SplitNUL(out)
	// Exit 1 is a conflict only if a tree comes with it.
	if len(fields) == 0 || err != nil && !gitcmd.ExitedWith(err, 1) {
		var refusal *gitcmd.Error
		if errors.As(err, &refusal) && !s.repo.haveMergeBase(ours, theirs) {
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

// ensureAttributes checks a commit out, unless the slot is known to have its attributes.
func (s *Slot) ensureAttributes(ctx context.Context, commit string) error {
	if !s.dirty && s.commit != "" {
		changes, err := s.repo.changes(s.commit, commit)
		if err != nil || !slices.ContainsFunc(changes, changesAttributes) {
			return err
		}
	}
	return s.checkOut(ctx, commit)
}

func (r *Repo) haveMergeBase(a, b string) bool {
	_, err := r.git("merge-base", a, b)
	return !gitcmd.ExitedWith(err, 1)
}

// pick applies what commit changed since base to onto, whether or not base is
// in the history of onto.
func (s *Slot) pick(ctx context.Context, onto, base, commit string) (Merged, error) {
	if tree, err := s.repo.directMerge(base, onto, commit); err == nil {
		return Merged{Tree: tree}, nil
	}
	tree, err := s.repo.Tree(onto)
	if err != nil {
		return Merged{}, err
	}
	// Before 2.40 git cannot be told the merge base, so onto is committed again on top of base.
	ours, err := s.repo.Draft(tree, "Stand in for "+onto, base)
	if err != nil {
		return Merged{}, err
	}
	return s.merge(ctx, ours, commit)
}
