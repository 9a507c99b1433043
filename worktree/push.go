package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// Remote is where the work for a branch is pushed, and where it is proposed.
type Remote struct {
	// Name is the remote to push to.
	Name string
	// Home is the remote that has the branch. For a fork, it differs from Name.
	Home string
	// Base is the branch's name at Home.
	Base string
	// Tracked is the commit that Base had when it was last fetched, or empty.
	Tracked string

	// forkOwner is the account that holds Name, if that is not Home.
	forkOwner string
}

// Head names a branch that was pushed, as seen from Home.
func (r Remote) Head(branch string) string {
	return strings.TrimPrefix(r.forkOwner+":"+branch, ":")
}

// RemoteFor returns the remote that `git push` would choose for a branch, or
// else the only one. The branch may be a remote's, such as origin/main.
func (r *Repo) RemoteFor(branch string) (Remote, error) {
	branch = strings.TrimPrefix(branch, branchPrefix)
	out, err := r.gitIn(r.userDir(), "remote")
	if err != nil {
		return Remote{}, err
	}
	names := strings.Fields(out)
	if len(names) == 0 {
		return Remote{}, errors.New("this repository has no remote: add one with `git remote add origin URL`")
	}
	setting := func(key string) string {
		value, _ := r.gitIn(r.userDir(), "config", key) // one that is not set names no remote
		return value
	}
	first := func(choices ...string) string {
		for _, choice := range choices {
			if slices.Contains(names, choice) {
				return choice
			}
		}
		if len(names) == 1 {
			return names[0]
		}
		return ""
	}
	fetch := setting("branch." + branch + ".remote")
	home := first("upstream", fetch, "origin")
	if prefix, rest, _ := strings.Cut(branch, "/"); rest != "" && slices.Contains(names, prefix) {
		if local, _ := r.Branch(branch); local == "" {
			home = prefix
			branch = rest
		}
	}
	pushTo := first(setting("branch."+branch+".pushRemote"), setting("remote.pushDefault"), fetch, "origin")
	remote := Remote{Name: pushTo, Base: branch}
	if remote.Name == "" {
		return remote, fmt.Errorf("none of the remotes (%s) is the one to push to: "+
			"choose with `git config remote.pushDefault NAME`", strings.Join(names, ", "))
	}
	remote.Home = cmp.Or(home, remote.Name)
	if remote.Home != remote.Name {
		// Both https://host/owner/name and git@host:owner/name end alike.
		url := setting("remote." + remote.Name + ".url")
		parts := strings.FieldsFunc(url, func(r rune) bool { return r == '/' || r == ':' })
		if len(parts) >= 3 {
			remote.forkOwner = parts[len(parts)-2]
		}
	}
	remote.Tracked, err = r.Resolve("refs/remotes/" + remote.Home + "/" + branch)
	return remote, err
}

// Push points a branch of a remote at a commit, and never prompts. It only
// fast-forwards, except that it overwrites replace, a commit that we pushed before.
func (r *Repo) Push(ctx context.Context, remote, branch, commit, replace string) error {
	push := func(args ...string) error {
		_, err := r.runner.Run(ctx, gitcmd.Call{
			Dir:  r.userDir(),
			Args: args,
			Env:  []string{"SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"},
		})
		return err
	}
	// Git LFS uploads from a hook, and we run none.
	if held, _ := os.ReadDir(filepath.Join(r.Common, "lfs", "objects")); len(held) > 0 {
		if _, missing := r.git("lfs", "version"); missing == nil {
			if err := push("lfs", "push", "--", remote, commit); err != nil {
				return err
			}
		}
	}
	args := []string{"push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"}
	if replace != "" {
		forward, err := r.IsAncestor(replace, commit)
		if err != nil {
			return err
		}
		if !forward {
			args = append(args, "--force-with-lease="+branchPrefix+branch+":"+replace)
		}
	}
	err := push(append(args, "--", remote, commit+":"+branchPrefix+branch)...)
	if err != nil && replace != "" && strings.Contains(err.Error(), "[rejected]") {
		return fmt.Errorf("someone else has pushed to %s on %s, and their work is not ours to replace: "+
			"merge %s into that branch yourself, or close its pull request", branch, remote, text.ShortCommit(commit))
	}
	return err
}
