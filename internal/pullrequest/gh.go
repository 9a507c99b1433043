package pullrequest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

const (
	errNoGH      = setupError("the GitHub CLI, gh, is not on PATH: install it from https://cli.github.com")
	errNoGHLogin = setupError("gh is not logged in: run `gh auth login`, or set GH_TOKEN")
	// ghNeedsLogin is the exit code of a gh that is not logged in: see `gh help exit-codes`.
	ghNeedsLogin = 4
)

// gitHub is a forge that is reached through gh.
type gitHub struct {
	client *Client
	// repo is zero if the remote's URL names no host. gh then chooses.
	repo address
	// fork holds the branches, if repo does not.
	fork address
}

// pr runs `gh pr` on the repository.
func (g gitHub) pr(ctx context.Context, args ...string) (string, error) {
	args = append([]string{"gh", "pr"}, args...)
	if g.repo.isSet() {
		args = append(args, "--repo", g.repo.host+"/"+g.repo.path)
	}
	out, err := g.client.runTool(ctx, errNoGH, args...)
	failure, ok := errors.AsType[*exitError](err)
	if ok && failure.code == ghNeedsLogin {
		return "", errNoGHLogin
	}
	return out, err
}

// head names a branch that was pushed, as seen from the repository.
func (g gitHub) head(branch string) string {
	if !g.fork.isSet() {
		return branch
	}
	owner, _, _ := strings.Cut(g.fork.path, "/")
	return owner + ":" + branch
}

func (g gitHub) check(ctx context.Context) error {
	_, err := g.pr(ctx, "list", "--limit", "1", "--json", "url")
	if failure, ok := errors.AsType[*exitError](err); ok {
		return fmt.Errorf("%w\nIf your login has expired, run `gh auth login` or renew GH_TOKEN. "+
			"On a forge other than GitHub or GitLab, pass --no-land and push the run's branch yourself", failure)
	}
	return err
}

func (g gitHub) find(ctx context.Context, url, branch string) (found, error) {
	name := url
	if url == "" {
		name = g.head(branch)
	}
	out, err := g.pr(ctx, "view", name, "--json", "url,state")
	if err != nil {
		if url == "" && g.hasNone(ctx, branch) {
			return found{}, nil
		}
		return found{}, err
	}
	var pr struct {
		URL   string
		State string
	}
	if err := json.Unmarshal([]byte(out), &pr); err != nil || pr.State == "" {
		return found{}, fmt.Errorf("gh pr view printed no state: %q", text.Line(out, 200))
	}
	return found{url: pr.URL, ended: pr.State != "OPEN"}, nil
}

// hasNone reports whether GitHub says that a branch has no pull request. The exit
// code of `gh pr view` is the same for that as for a GitHub that is down.
func (g gitHub) hasNone(ctx context.Context, branch string) bool {
	out, err := g.pr(ctx, "list", "--head", branch, "--state", "all", "--json", "url")
	return err == nil && strings.TrimSpace(out) == "[]"
}

func (g gitHub) create(ctx context.Context, content proposal) (string, error) {
	out, err := g.pr(ctx, "create", "--base", content.base, "--head", g.head(content.branch),
		"--title", content.title, "--body-file", content.bodyFile)
	if err == nil {
		return lastURL(out)
	}
	// An earlier call may have succeeded without our seeing its answer. The
	// error then says so, and ends with the URL.
	_, rest, _ := strings.Cut(err.Error(), "already exists")
	if url, noURL := lastURL(rest); noURL == nil {
		return url, nil
	}
	if !g.fork.isSet() || !g.repo.isSet() || ctx.Err() != nil {
		return "", err
	}
	url, apiErr := g.createFromFork(ctx, content)
	if apiErr != nil {
		return "", errors.Join(err, apiErr)
	}
	return url, nil
}

// createFromFork uses the REST API, since `gh pr create` takes no fork that an organisation owns.
func (g gitHub) createFromFork(ctx context.Context, content proposal) (string, error) {
	out, err := g.client.runTool(ctx, errNoGH, "gh", "api", "repos/"+g.repo.path+"/pulls",
		"--hostname", g.repo.host, "--method", "POST",
		"--raw-field", "base="+content.base,
		"--raw-field", "head="+g.head(content.branch),
		"--raw-field", "head_repo="+g.fork.path,
		"--raw-field", "title="+content.title,
		"--field", "body=@"+content.bodyFile,
		"--jq", ".html_url")
	if err != nil {
		return "", err
	}
	return lastURL(out)
}

func (g gitHub) update(ctx context.Context, url string, content proposal) error {
	_, err := g.pr(ctx, "edit", url, "--body-file", content.bodyFile)
	if !asksForClassicProjects(err) {
		return err
	}
	repoURL, number, _ := strings.Cut(url, "/pull/")
	repo := parseAddress(repoURL)
	_, err = g.client.runTool(ctx, errNoGH, "gh", "api", "repos/"+repo.path+"/pulls/"+number,
		"--hostname", repo.host, "--method", "PATCH", "--field", "body=@"+content.bodyFile, "--silent")
	return err
}

// asksForClassicProjects recognizes the failure of every `gh pr edit` in an old gh, such as
// Debian 12's. It asks for a field that GitHub has removed. The REST API still works.
func asksForClassicProjects(err error) bool {
	if err == nil {
		return false
	}
	return strings.Contains(err.Error(), "projectCards") || strings.Contains(err.Error(), "Projects (classic)")
}
