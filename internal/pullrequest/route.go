package pullrequest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree"
)

// route says where the work for a target is pushed, and where it is proposed.
type route struct {
	// pushTo is the remote to push to.
	pushTo string
	// home is the remote of the repository that gets the pull request. For a fork, it
	// differs from pushTo. It is empty if the user has chosen a repository that is no remote.
	home string
	// base is the target's name in that repository.
	base  string
	forge forge
}

// remotes is a repository's remotes. There is at least one.
type remotes []worktree.Remote

// named returns the first of some names that is a remote, or else the zero value.
func (all remotes) named(names ...string) worktree.Remote {
	for _, name := range names {
		at := slices.IndexFunc(all, func(r worktree.Remote) bool { return r.Name == name })
		if at >= 0 {
			return all[at]
		}
	}
	return worktree.Remote{}
}

// routeFor chooses the route for a branch, which may be a remote's, such as origin/main.
func (c *Client) routeFor(ctx context.Context, branch string) (route, error) {
	var all remotes
	all, err := c.repo.Remotes()
	if err != nil {
		return route{}, err
	}
	if len(all) == 0 {
		return route{}, errors.New("this repository has no remote: add one with `git remote add origin URL`")
	}
	target := c.readTarget(all, strings.TrimPrefix(branch, "refs/heads/"))
	home, repo := c.chooseHome(ctx, all, target)
	push, err := c.choosePush(ctx, all, target, home, repo)
	if err != nil {
		return route{}, err
	}
	fork := c.addressOf(ctx, push, push.PushURL)
	if home.Name == "" && !repo.isSet() {
		home = push
		repo = fork
	}
	if fork.equals(repo) || home == push && fork.host != repo.host {
		fork = address{}
	}
	chosen := route{pushTo: push.Name, home: home.Name, base: target.base}
	if c.isGitLab(ctx, repo) {
		chosen.forge = gitLab{client: c, repo: repo, fork: fork}
	} else {
		chosen.forge = gitHub{client: c, repo: repo, fork: fork}
	}
	return chosen, nil
}

// target is what a branch's name and settings say about its remotes.
type target struct {
	base string
	// named is the remote in a name such as origin/main.
	named string
	// tracks is the remote that the branch pulls from.
	tracks string
	// pushRemote is the remote that the user has set for pushes.
	pushRemote string
}

func (c *Client) readTarget(all remotes, branch string) target {
	t := target{base: branch}
	prefix, rest, _ := strings.Cut(branch, "/")
	local, _ := c.repo.Branch(branch) // a name that no branch can have is no local branch
	if rest != "" && local == "" && all.named(prefix).Name != "" {
		t.named = prefix
		t.base = rest
		branch = rest
	}
	t.tracks = all.named(c.repo.ConfigValue("branch." + branch + ".remote")).Name
	t.pushRemote = all.named(
		c.repo.ConfigValue("branch."+branch+".pushRemote"),
		c.repo.ConfigValue("remote.pushDefault"),
	).Name
	tracked, ok := strings.CutPrefix(c.repo.ConfigValue("branch."+branch+".merge"), "refs/heads/")
	if ok && t.tracks != "" && t.named == "" {
		t.base = tracked
	}
	return t
}

// chooseHome returns the repository that gets the pull request, and its remote if it has
// one. It returns zero values if nothing speaks for any.
func (c *Client) chooseHome(ctx context.Context, all remotes, t target) (worktree.Remote, address) {
	if t.named != "" {
		home := all.named(t.named)
		return home, c.addressOf(ctx, home, home.FetchURL)
	}
	if repo := c.defaultRepository(ctx, all); repo.isSet() {
		for _, remote := range all {
			if c.addressOf(ctx, remote, remote.FetchURL).equals(repo) {
				return remote, repo
			}
		}
		return worktree.Remote{}, repo
	}
	home := all.named("upstream", t.tracks, "origin", "github")
	if home.Name == "" {
		return worktree.Remote{}, address{}
	}
	repo := c.addressOf(ctx, home, home.FetchURL)
	// A remote named github wins over one on a plain git server.
	if gitHubRemote := all.named("github"); gitHubRemote.Name != "" {
		other := c.addressOf(ctx, gitHubRemote, gitHubRemote.FetchURL)
		if other.isSet() && other.host != repo.host && !c.isGitLab(ctx, repo) {
			return gitHubRemote, other
		}
	}
	return home, repo
}

// defaultRepository returns the repository that the user has chosen for gh or glab,
// with GH_REPO, `gh repo set-default` or glab's own question. Otherwise it returns the zero value.
func (c *Client) defaultRepository(ctx context.Context, all remotes) address {
	if name := os.Getenv("GH_REPO"); name != "" {
		return parseRepositoryName(name, cmp.Or(os.Getenv("GH_HOST"), "github.com"))
	}
	for _, remote := range all {
		key := "remote." + remote.Name
		choice := cmp.Or(c.repo.ConfigValue(key+".gh-resolved"), c.repo.ConfigValue(key+".glab-resolved-base"))
		if choice == "" {
			continue
		}
		repo := c.addressOf(ctx, remote, remote.FetchURL)
		if choice == "base" {
			return repo
		}
		return parseRepositoryName(strings.TrimPrefix(choice, "base:"), repo.host)
	}
	return address{}
}

// parseRepositoryName reads OWNER/NAME, HOST/OWNER/NAME or a URL.
func parseRepositoryName(name, defaultHost string) address {
	switch {
	case strings.Count(name, "/") == 1 && !strings.Contains(name, ":"):
		return parseAddress("https://" + defaultHost + "/" + name)
	case strings.Contains(name, "://") || strings.Contains(name, "@"):
		return parseAddress(name)
	}
	return parseAddress("https://" + name)
}

// choosePush returns the remote that `git push` would choose, or else the only one. If
// that is on another host than the repository, it can be no fork of it, and home is used.
func (c *Client) choosePush(
	ctx context.Context, all remotes, t target, home worktree.Remote, repo address,
) (worktree.Remote, error) {
	if t.pushRemote != "" {
		return all.named(t.pushRemote), nil
	}
	if len(all) == 1 {
		return all[0], nil
	}
	push := all.named(t.tracks, "origin", "github")
	if push.Name == "" {
		var names []string
		for _, remote := range all {
			names = append(names, remote.Name)
		}
		return push, fmt.Errorf("none of the remotes (%s) is the one to push to: "+
			"choose with `git config remote.pushDefault NAME`", strings.Join(names, ", "))
	}
	// Nothing is pushed to a remote named upstream unless the user says so.
	mayPushHome := home.Name != "" && home.Name != "upstream" && repo.isSet()
	if mayPushHome && c.addressOf(ctx, push, push.PushURL).host != repo.host {
		return home, nil
	}
	return push, nil
}
