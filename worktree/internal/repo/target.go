package repo

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// Target returns the branch that a run is to land on, and its commit. An empty
// into means the current branch. With noLand, any revision will do.
func (r *Repo) Target(into string, noLand bool) (target, commit string, err error) {
	blocker, err := r.Branches("ralph")
	if err != nil {
		return "", "", err
	}
	if blocker["ralph"] != "" {
		return "", "", errors.New("a branch is named ralph, so git cannot make ours under ralph/: " +
			"rename it with `git branch -m ralph NAME`")
	}
	into = strings.TrimPrefix(into, BranchPrefix)
	if into != "" {
		target = r.realName(into)
	} else {
		target, err = r.CurrentBranch()
	}
	if err != nil {
		return "", "", err
	}
	if target == "" && !noLand {
		return "", "", errors.New("HEAD is detached, so there is no branch to land on: " +
			"name one with --into BRANCH, or pass --no-land")
	}
	if target == "" {
		target = "HEAD"
	}
	if noLand {
		commit, err = r.Resolve(target)
	} else {
		commit, err = r.Branch(target)
	}
	switch {
	case commit != "" || err != nil:
		return target, commit, err
	case into == "":
		return "", "", fmt.Errorf("the branch %s has no commit yet: make one with `git commit` first", target)
	}
	return "", "", fmt.Errorf("--into: %w", r.UnknownBranch(into))
}

// realName returns the branch that name is a symbolic ref to, or else name.
func (r *Repo) realName(name string) string {
	ref, err := r.Git("symbolic-ref", "--quiet", BranchPrefix+name)
	if err == nil && strings.HasPrefix(ref, BranchPrefix) {
		return strings.TrimPrefix(ref, BranchPrefix)
	}
	return name
}

// UnknownBranch returns the error for a branch that does not exist.
func (r *Repo) UnknownBranch(name string) error {
	branches, err := r.Branches("")
	if err != nil {
		return err
	}
	if near := text.Nearest(name, slices.Sorted(maps.Keys(branches))); near != "" {
		return fmt.Errorf("there is no local branch %q: did you mean %q?", name, near)
	}
	return fmt.Errorf("there is no local branch %q: make it with `git branch %s`, or name another",
		name, text.Quote(name))
}
