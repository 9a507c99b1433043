package repo

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// This file makes worktrees that belong to a person. They are ordinary
// git worktrees, which no pool knows of.

// AddWorktree checks out a new branch at a commit in the folder dir, and gives it
// copies of some files of the user's checkout. It replaces whatever is at dir.
func (r *Repo) AddWorktree(dir, branch, commit string, copies []string) error {
	if err := r.RemoveWorktree(dir); err != nil {
		return err
	}
	_, err := r.Runner.Run(context.Background(), gitcmd.Call{
		Dir:     r.Common,
		Options: []string{"--git-dir", r.Common},
		Args: []string{
			"worktree", "add", "--quiet", "--force", "--force", "--no-checkout", "-B", branch, dir, commit,
		},
	})
	if err != nil {
		return err
	}
	gitDir, err := r.GitIn(dir, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	if err := r.ShareFilterFolders(gitDir); err != nil {
		return err
	}
	if _, err := r.GitIn(dir, "reset", "--quiet", "--hard"); err != nil {
		return err
	}
	for _, path := range copies {
		if disk.Exists(filepath.Join(dir, path)) {
			continue // the commit tracks it
		}
		if err := r.CopyInto(dir, path); err != nil {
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
	_, _ = r.Git("worktree", "remove", "--force", "--force", dir)
	return disk.RemoveAll(dir)
}

// Untracked returns the files of a worktree that git neither tracks nor ignores.
func (r *Repo) Untracked(dir string) ([]string, error) {
	out, err := r.GitIn(dir, "ls-files", "-z", "--others", "--exclude-standard")
	return gitcmd.SplitNUL(out), err
}
