package repo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// This file tells the user's own worktrees apart, and reads what they have to land.

const mainWorktree = "main-worktree"

// Worktree names the worktree that we were started in, as git does in refs: "main-worktree"
// or "worktrees/NAME". The name stays the same when the folder is moved.
func (r *Repo) Worktree() string {
	if disk.RealPath(r.GitDir) == r.Common {
		return mainWorktree
	}
	return "worktrees/" + filepath.Base(r.GitDir)
}

// GitFor runs a command that needs no files, with the HEAD of a worktree. An empty name is ours.
func (r *Repo) GitFor(worktree string, args ...string) (string, error) {
	out, err := r.Runner.Run(context.Background(), gitcmd.Call{
		Dir:     r.Common,
		Options: []string{"--git-dir", r.gitDirOf(worktree)},
		Args:    args,
	})
	return strings.TrimSuffix(out, "\n"), err
}

func (r *Repo) gitDirOf(worktree string) string {
	switch worktree {
	case "":
		return r.GitDir
	case mainWorktree:
		return r.Common
	}
	return filepath.Join(r.Common, worktree)
}

// ResolveIn is Resolve with the HEAD of a worktree. If that is gone, only a branch is found.
func (r *Repo) ResolveIn(worktree, revision string) (string, error) {
	commit, err := r.Branch(revision)
	if commit != "" || err != nil || !disk.Exists(r.gitDirOf(worktree)) {
		return commit, err
	}
	commit, err = r.GitFor(worktree, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	if gitcmd.ExitedWith(err, 1) {
		return "", nil
	}
	return commit, err
}

// BranchOf returns the local branch that a revision such as HEAD stands for, or "".
func (r *Repo) BranchOf(revision string) string {
	ref, _ := r.GitIn(r.UserDir(), "rev-parse", "--verify", "--quiet", "--symbolic-full-name",
		"--end-of-options", revision)
	name, _ := strings.CutPrefix(ref, BranchPrefix) // git prints nothing for what is no ref
	if name == ref {
		return ""
	}
	return name
}

// IsBelow reports whether the checkout is inside a folder.
func (r *Repo) IsBelow(dir string) bool { return disk.Within(disk.RealPath(dir), r.Top) }

// IsCheckedOut reports whether some worktree is on a branch, or git cannot say.
func (r *Repo) IsCheckedOut(branch string) bool {
	if !r.MayBeCheckedOut(branch) {
		return false
	}
	checkouts, err := r.CheckoutsOf(branch)
	return err != nil || len(checkouts) > 0
}

// Main returns the repository as it is seen from its main worktree. For a bare repository, that
// is the checkout of the default branch, if there is one.
func (r *Repo) Main() (*Repo, error) {
	if r.Worktree() == mainWorktree && r.Top != "" {
		return r, nil
	}
	if filepath.Base(r.Common) == ".git" && r.ConfigValue("core.bare") != "true" {
		return Open(filepath.Dir(r.Common))
	}
	main, err := Open(r.Common)
	if err != nil || main.Top != "" {
		return main, err
	}
	branch, err := r.DefaultBranch()
	if err != nil {
		return main, nil
	}
	checkouts, err := r.CheckoutsOf(branch)
	if err != nil || len(checkouts) == 0 {
		return main, err
	}
	return Open(checkouts[0])
}

// DefaultBranch returns the local branch that work is meant for: the one that origin calls its
// default, or else one with a usual name, or else that of the main worktree.
func (r *Repo) DefaultBranch() (string, error) {
	// Git fails for a ref that is missing or detached, and the name is then empty.
	originHead, _ := r.Git("symbolic-ref", "--quiet", trackingPrefix+"origin/HEAD")
	if name, ok := strings.CutPrefix(originHead, trackingPrefix+"origin/"); ok {
		commit, err := r.Branch(name)
		if commit != "" || err != nil {
			return name, err
		}
		if commit, _ := r.Resolve(originHead); commit != "" {
			return "", fmt.Errorf("the default branch %s is only on origin: push there with --into origin/%[1]s, "+
				"or name a local branch with --into BRANCH", name)
		}
	}
	mainHead, _ := r.Git("symbolic-ref", "--quiet", "HEAD")
	checkedOut := strings.TrimPrefix(mainHead, BranchPrefix)
	for _, name := range []string{r.ConfigValue("init.defaultBranch"), "main", "master", "trunk", checkedOut} {
		if name == "" {
			continue
		}
		if commit, err := r.Branch(name); commit != "" || err != nil {
			return name, err
		}
	}
	return "", errors.New("this repository has no default branch: name the target with --into BRANCH")
}

// Status is what a checkout has that its HEAD lacks.
type Status struct {
	// Edited holds tracked and staged files, and Untracked the others that git does not ignore.
	Edited, Untracked []string
	// Operation is what git is in the middle of, such as "a rebase".
	Operation string
}

// Status looks at the checkout that we were started in.
func (r *Repo) Status() (Status, error) {
	found := Status{Operation: UnfinishedOperation(r.GitDir)}
	out, err := r.GitIn(r.UserDir(), "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal",
		"--ignore-submodules=untracked")
	for _, entry := range gitcmd.SplitNUL(out) {
		if path, untracked := strings.CutPrefix(entry, "?? "); untracked {
			found.Untracked = append(found.Untracked, path)
		} else {
			found.Edited = append(found.Edited, entry[len("XY "):])
		}
	}
	return found, err
}

// FileAt returns the content of a file in a commit, and whether it is there. It follows links.
func (r *Repo) FileAt(commit, path string) (string, bool, error) {
	out, err := r.GitWith(commit+":"+path+"\n", "cat-file", "--batch=%(objecttype)", "--follow-symlinks")
	content, found := strings.CutPrefix(out, "blob\n")
	if !found {
		return "", false, err
	}
	return content, true, err
}
