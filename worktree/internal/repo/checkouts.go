package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// Checkout is one of the repository's worktrees: the user's, or one of ours.
type Checkout struct {
	Dir string
	// Branch is empty when HEAD is detached.
	Branch string
}

// Checkouts lists the repository's worktrees that are on disk.
func (r *Repo) Checkouts() ([]Checkout, error) {
	list := gitcmd.Call{Dir: r.UserDir(), Args: []string{"worktree", "list", "--porcelain", "-z"}}
	if r.inView {
		list.Options = []string{"--git-dir", r.Common} // or git would take the view for the main worktree
	}
	out, err := r.Runner.Run(context.Background(), list)
	var all []Checkout
	for record := range strings.SplitSeq(out, "\x00\x00") {
		var checkout Checkout
		for line := range strings.SplitSeq(record, "\x00") {
			switch key, value, _ := strings.Cut(line, " "); key {
			case "worktree":
				checkout.Dir = value
			case "branch":
				checkout.Branch = strings.TrimPrefix(value, BranchPrefix)
			case "bare":
				checkout.Dir = ""
			}
		}
		// With a separate git folder, as a submodule has, git lists that folder.
		if checkout.Dir == r.Common && r.Top != "" && disk.RealPath(r.GitDir) == r.Common {
			checkout.Dir = r.Top
		}
		// From a linked worktree, git overlooks a core.bare in config.worktree.
		if checkout.Dir == r.Common {
			if bare, _ := r.Git("rev-parse", "--is-bare-repository"); bare == "true" {
				continue
			}
		}
		if checkout.Dir != "" && disk.Exists(checkout.Dir) {
			all = append(all, checkout)
		}
	}
	return all, err
}

// CheckoutsOf returns the folders of the worktrees that are on a branch.
func (r *Repo) CheckoutsOf(branch string) (dirs []string, err error) {
	all, err := r.Checkouts()
	for _, checkout := range all {
		if checkout.Branch == branch {
			dirs = append(dirs, checkout.Dir)
		}
	}
	return dirs, err
}

// GitDirs returns the git folder of each worktree.
func (r *Repo) GitDirs() []string {
	gitDirs := []string{r.Common}
	linked, _ := os.ReadDir(filepath.Join(r.Common, "worktrees")) // there may be none
	for _, entry := range linked {
		gitDirs = append(gitDirs, filepath.Join(r.Common, "worktrees", entry.Name()))
	}
	return gitDirs
}

// MayBeCheckedOut is a quick test that starts no git. If it returns false, no
// worktree has the branch checked out. If true, ask Checkouts.
func (r *Repo) MayBeCheckedOut(branch string) bool {
	return r.UsesReftable() || slices.ContainsFunc(r.GitDirs(), func(gitDir string) bool {
		return disk.ReadLine(filepath.Join(gitDir, "HEAD")) == "ref: "+BranchPrefix+branch
	})
}

// Fingerprint describes what the user has in the checkout that is not
// committed, and the shared git state that an uncontained worker can change.
// Two fingerprints differ in the keys that changed between them.
func (r *Repo) Fingerprint() (map[string]string, error) {
	state := map[string]string{}
	describe := func(path string) string {
		if info, err := os.Lstat(path); err == nil {
			return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
		return "missing"
	}
	for _, name := range []string{"config", "info/exclude", "hooks"} {
		state[".git/"+name] = describe(filepath.Join(r.Common, name))
	}
	state["the stash"], _ = r.Git("rev-parse", "--quiet", "--verify", "refs/stash") // fails when there is none
	if r.Top == "" {
		return state, nil
	}
	out, err := r.GitIn(r.Top, "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=all", "--ignored=matching")
	for _, entry := range gitcmd.SplitNUL(out) {
		// An ignored folder changes whenever the user builds.
		if path := entry[3:]; !strings.HasSuffix(path, "/") {
			state[path] = entry[:2] + describe(filepath.Join(r.Top, path))
		}
	}
	return state, err
}

// Uncommitted returns what the user's checkout has and a clone lacks: changes to tracked files,
// and untracked paths, ignored or not. A folder of those is one entry, which ends in a slash.
func (r *Repo) Uncommitted() (edited, untracked []string, err error) {
	if r.Top == "" {
		return nil, nil, nil
	}
	out, err := r.GitIn(r.Top, "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=normal", "--ignored=matching")
	for _, entry := range gitcmd.SplitNUL(out) {
		if entry[0] == '?' || entry[0] == '!' {
			untracked = append(untracked, entry[3:])
		} else {
			edited = append(edited, entry[3:])
		}
	}
	return edited, untracked, err
}

// UnfinishedOperation names what git is in the middle of in a worktree.
func UnfinishedOperation(gitDir string) string {
	for _, sign := range [][2]string{
		{"rebase-merge", "a rebase"}, {"rebase-apply", "a rebase"}, {"MERGE_HEAD", "a merge"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"}, {"REVERT_HEAD", "a revert"}, {"sequencer", "a cherry-pick"},
		{"BISECT_START", "a bisect"},
	} {
		if disk.Exists(filepath.Join(gitDir, sign[0])) {
			return sign[1]
		}
	}
	return ""
}
