package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// Remote is a repository that git fetches from or pushes to.
type Remote struct {
	Name string
	// FetchURL and PushURL are the addresses that git uses, after any insteadOf.
	FetchURL string
	PushURL  string
}

// Remotes returns the repository's remotes.
func (r *Repo) Remotes() ([]Remote, error) {
	names, err := r.GitIn(r.UserDir(), "remote")
	if err != nil {
		return nil, err
	}
	var remotes []Remote
	for _, name := range strings.Fields(names) {
		remote := Remote{Name: name}
		remote.FetchURL, err = r.GitIn(r.UserDir(), "remote", "get-url", "--", name)
		if err != nil {
			return nil, err
		}
		remote.PushURL, err = r.GitIn(r.UserDir(), "remote", "get-url", "--push", "--", name)
		if err != nil {
			return nil, err
		}
		remotes = append(remotes, remote)
	}
	return remotes, nil
}

// ConfigValue returns a value of the user's git config. It is empty if the key is not set.
func (r *Repo) ConfigValue(key string) string {
	value, _ := r.GitIn(r.UserDir(), "config", "--get", key) // git fails for a key that is not set
	return value
}

// Push points a branch of a remote at a commit, and never prompts. It only
// fast-forwards, except that it overwrites replace, a commit that we pushed before.
func (r *Repo) Push(ctx context.Context, remote, branch, commit, replace string) error {
	push := func(args ...string) error {
		_, err := r.Runner.Run(ctx, gitcmd.Call{
			Dir:  r.UserDir(),
			Args: args,
			Env:  []string{"SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"},
		})
		return err
	}
	// Git LFS uploads from a hook, and we run none.
	if held, _ := os.ReadDir(filepath.Join(r.Common, "lfs", "objects")); len(held) > 0 {
		if _, missing := r.Git("lfs", "version"); missing == nil {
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
			args = append(args, "--force-with-lease="+BranchPrefix+branch+":"+replace)
		}
	}
	err := push(append(args, "--", remote, commit+":"+BranchPrefix+branch)...)
	if err != nil && replace != "" && strings.Contains(err.Error(), "[rejected]") {
		return fmt.Errorf("someone else has pushed to %s on %s, and their work is not ours to replace: "+
			"merge %s into that branch yourself, or close its pull request", branch, remote, text.ShortCommit(commit))
	}
	return err
}
