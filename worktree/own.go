package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// This file makes and reads worktrees that belong to a person. They are ordinary
// git worktrees, which no pool knows of.

// AddWorktree checks out a new branch at a commit in the folder dir, and gives it
// copies of some files of the user's checkout. It replaces whatever is at dir.
func (r *Repo) AddWorktree(dir, branch, commit string, copies []string) error {
	if err := r.RemoveWorktree(dir); err != nil {
		return err
	}
	_, err := r.runner.Run(context.Background(), gitcmd.Call{
		Dir:     r.Common,
		Options: []string{"--git-dir", r.Common},
		Args:    []string{"worktree", "add", "--quiet", "--force", "--force", "-B", branch, dir, commit},
	})
	if err != nil {
		return err
	}
	for _, path := range copies {
		if disk.Exists(filepath.Join(dir, path)) {
			continue // the commit tracks it
		}
		if err := r.copyInto(dir, path); err != nil {
			return fmt.Errorf("copy %s into the worktree: %w", path, err)
		}
	}
	return nil
}

// RemoveWorktree deletes a worktree that AddWorktree has made, with all that it holds.
func (r *Repo) RemoveWorktree(dir string) error {
	if !disk.Exists(dir) {
		return nil
	}
	// Git refuses a folder that a kill has left half made.
	_, _ = r.git("worktree", "remove", "--force", "--force", dir)
	return disk.RemoveAll(dir)
}

// Untracked returns the files of a worktree that git neither tracks nor ignores.
func (r *Repo) Untracked(dir string) ([]string, error) {
	out, err := r.gitIn(dir, "ls-files", "-z", "--others", "--exclude-standard")
	return gitcmd.SplitNUL(out), err
}

// CommitWorktree returns a commit of all that a worktree holds, committed or not,
// on top of its HEAD and of any merge that is under way. It changes nothing there. It
// asks leaveOut about each file that base lacks, and says whether the person has had
// git track it.
func (r *Repo) CommitWorktree(
	dir, base, message string, leaveOut func(path string, tracked bool) bool,
) (string, error) {
	scratch, err := os.MkdirTemp("", "ralph-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := filepath.Join(scratch, "index")
	inScratch := func(stdin string, args ...string) (string, error) {
		call := gitcmd.Call{Dir: dir, Env: []string{"GIT_INDEX_FILE=" + index}, Args: args, Stdin: stdin}
		return r.runner.Run(context.Background(), call)
	}
	located, err := r.gitIn(dir, "rev-parse", "--path-format=absolute", "--git-path", "index", "HEAD")
	if err != nil {
		return "", err
	}
	theirIndex, head, _ := strings.Cut(located, "\n")
	// Their index knows what they have added in spite of an ignore rule.
	if err := copyWithTime(theirIndex, index); err != nil {
		return "", err
	}
	untracked, err := r.Untracked(dir)
	if err != nil {
		return "", err
	}
	if _, err := inScratch("", "add", "--update"); err != nil {
		return "", err
	}
	added := slices.DeleteFunc(untracked, func(path string) bool { return leaveOut(path, false) })
	if len(added) > 0 {
		if _, err := inScratch(gitcmd.JoinNUL(added), "update-index", "--add", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	out, err := inScratch("", "diff-index", "--cached", "--name-only", "--diff-filter=A", "--no-renames", "-z", base)
	if err != nil {
		return "", err
	}
	unwanted := slices.DeleteFunc(gitcmd.SplitNUL(out), func(path string) bool { return !leaveOut(path, true) })
	if len(unwanted) > 0 {
		_, err := inScratch(gitcmd.JoinNUL(unwanted), "update-index", "--force-remove", "-z", "--stdin")
		if err != nil {
			return "", err
		}
	}
	tree, err := inScratch("", "write-tree")
	if err != nil {
		return "", err
	}
	merging, err := r.gitIn(dir, "rev-list", "--ignore-missing", "--no-walk", "MERGE_HEAD", "--")
	if err != nil {
		return "", err
	}
	return r.Draft(strings.TrimSpace(tree), message, append([]string{head}, strings.Fields(merging)...)...)
}

// copyWithTime copies an index. Git compares its time with those of the files, to
// find any that changed in the second in which it was written.
func copyWithTime(from, to string) error {
	info, statErr := os.Stat(from)
	content, err := os.ReadFile(from)
	if err := errors.Join(statErr, err); err != nil {
		return err
	}
	if err := os.WriteFile(to, content, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// AuthorSince returns the "Name <email>" of the newest commit that leads from one
// commit to another, merges apart. It is empty if there is none.
func (r *Repo) AuthorSince(from, to string) (string, error) {
	return r.git("log", "-1", "--first-parent", "--no-merges", "--no-show-signature",
		"--format=%an <%ae>", from+".."+to)
}

// NewerBase returns the commit of tip's history that a piece of work has merged
// or was rebased on, if that is later than the base it began with. Otherwise it
// returns that base.
func (r *Repo) NewerBase(base, work, tip string) (string, error) {
	shared, err := r.git("merge-base", work, tip)
	if gitcmd.ExitedWith(err, 1) {
		return base, nil
	}
	if err != nil {
		return "", err
	}
	later, err := r.IsAncestor(base, shared)
	if err != nil || !later {
		return base, err
	}
	return shared, nil
}

// CommitBy is Commit for work with an author, given as "Name <email>". An empty
// one means the user.
func (r *Repo) CommitBy(author, tree, message string, parents ...string) (string, error) {
	name, email, found := strings.Cut(strings.TrimSuffix(author, ">"), " <")
	if !found {
		return r.Commit(tree, message, parents...)
	}
	env := []string{"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email}
	return r.commitTree(r.sign, tree, strings.ReplaceAll(message, "\x00", "")+"\n", parents, env...)
}
