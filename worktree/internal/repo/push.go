package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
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
		remote, err := r.remote(name)
		if err != nil {
			return nil, err
		}
		remotes = append(remotes, remote)
	}
	return remotes, nil
}

func (r *Repo) remote(name string) (remote Remote, err error) {
	remote.Name = name
	remote.FetchURL, err = r.GitIn(r.UserDir(), "remote", "get-url", "--", name)
	if err == nil {
		remote.PushURL, err = r.GitIn(r.UserDir(), "remote", "get-url", "--push", "--", name)
	}
	return remote, err
}

// ConfigValue returns a value of the user's git config. It is empty if the key is not set.
func (r *Repo) ConfigValue(key string) string {
	value, _ := r.GitIn(r.UserDir(), "config", "--get", key) // git fails for a key that is not set
	return value
}

// Push points a branch of a remote at a commit, and never prompts. It only
// fast-forwards, except that it overwrites replace, a commit that we pushed before.
func (r *Repo) Push(ctx context.Context, remote, branch, commit, replace string) error {
	// Git LFS uploads from a hook, and we run none.
	if held, _ := os.ReadDir(filepath.Join(r.Common, "lfs", "objects")); len(held) > 0 {
		if _, missing := r.Git("lfs", "version"); missing == nil {
			if _, err := r.contact(ctx, "lfs", "push", "--", remote, commit); err != nil {
				return err
			}
		}
	}
	var flags []string
	if replace != "" {
		forward, err := r.IsAncestor(replace, commit)
		if err != nil {
			return err
		}
		if !forward {
			flags = append(flags, "--force-with-lease="+BranchPrefix+branch+":"+replace)
		}
	}
	err := r.push(ctx, remote, branch, commit, flags...)
	if err != nil && replace != "" && strings.Contains(err.Error(), "[rejected]") {
		return fmt.Errorf("someone else has pushed to %s on %s, and their work is not ours to replace: "+
			"merge %s into that branch yourself, or close its pull request", branch, remote, text.ShortCommit(commit))
	}
	return err
}

// push sends one commit to one branch, whatever else the user's config has `git push` send.
func (r *Repo) push(ctx context.Context, remote, branch, commit string, flags ...string) error {
	noMirror := []string{"--config-env=remote." + remote + ".mirror=RALPH_FALSE"}
	_, err := r.contactWith(ctx, noMirror, slices.Concat(
		[]string{"push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"},
		flags,
		[]string{"--", remote, commit + ":" + BranchPrefix + branch},
	)...)
	return err
}
