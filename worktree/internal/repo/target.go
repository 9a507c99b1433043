package repo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// Target returns the branch that a run is to land on, and its commit. An empty
// into means the current branch, and a remote's branch is fetched. With noLand, any
// revision will do, and so will what was last fetched from a remote that is away.
func (r *Repo) Target(into string, noLand bool) (target, commit string, err error) {
	blocker, err := r.Branches("ralph")
	if err != nil {
		return "", "", err
	}
	if blocker["ralph"] != "" {
		return "", "", errors.New("a branch is named ralph, so git cannot make ours under ralph/: " +
			"rename it with `git branch -m ralph NAME`")
	}
	if remote, ok := r.RemoteBranchNamed(strings.TrimPrefix(into, trackingPrefix)); ok {
		commit, err := r.remoteTarget(remote, noLand)
		return remote.String(), commit, err
	}
	if err := r.refuseAmbiguous(into); err != nil {
		return "", "", err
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

func (r *Repo) remoteTarget(b RemoteBranch, noLand bool) (string, error) {
	commit, err := r.Fetch(context.Background(), b)
	if commit == "" && noLand {
		if known, _ := r.LastFetched(b); known != "" {
			return known, nil
		}
	}
	if err != nil {
		return "", fmt.Errorf("--into: cannot reach %s: %s\nRalph types no password: "+
			"a login must come from a credential helper or from ssh-agent", b.Remote, RemoteWords(err))
	}
	if commit == "" {
		return "", fmt.Errorf("--into: %s has no branch %q: `git ls-remote --heads %[1]s` lists them", b.Remote, b.Name)
	}
	return commit, nil
}

// refuseAmbiguous returns an error for a name that a local branch and a remote's both have.
func (r *Repo) refuseAmbiguous(name string) error {
	if !strings.Contains(name, "/") {
		return nil
	}
	name = strings.TrimPrefix(name, trackingPrefix)
	local, _ := r.Branch(name) // what git cannot look up is reported later
	if tracking, _ := r.Resolve(trackingPrefix + name); local == "" || tracking == "" {
		return nil
	}
	return fmt.Errorf("--into: a local branch is named %s, and hides the remote's: "+
		"rename it with `git branch -m %s NAME`", name, text.Quote(name))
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
