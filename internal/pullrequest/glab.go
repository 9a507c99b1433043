package pullrequest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

const (
	errNoGlab      = setupError("the GitLab CLI, glab, is not on PATH: see https://gitlab.com/gitlab-org/cli")
	errNoGlabLogin = setupError("glab is not logged in: run `glab auth login`, or set GITLAB_TOKEN")
)

// gitLab is a forge that is reached through glab.
type gitLab struct {
	client *Client
	repo   address
	// fork holds the branches, if repo does not.
	fork address
}

// isGitLab reports whether a repository's host is a GitLab: by its name, by glab's
// variables, or because glab is logged in to it.
func (c *Client) isGitLab(ctx context.Context, repo address) bool {
	if !repo.isSet() || strings.Contains(repo.host, "github") {
		return false
	}
	named := []string{hostOf(os.Getenv("GITLAB_HOST")), hostOf(os.Getenv("GITLAB_URI")), hostOf(os.Getenv("GL_HOST"))}
	if strings.Contains(repo.host, "gitlab") || slices.Contains(named, repo.host) {
		return true
	}
	_, err := c.runTool(ctx, errNoGlab, "glab", "auth", "status", "--hostname", repo.host)
	// glab calls only a host that it knows. One that is down is a GitLab all the same.
	return err == nil || strings.Contains(err.Error(), "API call failed")
}

// mr runs `glab mr` on the project at a URL.
func (g gitLab) mr(ctx context.Context, project string, args ...string) (string, error) {
	args = slices.Concat([]string{"glab", "mr"}, args, []string{"--repo", project})
	return g.client.runTool(ctx, errNoGlab, args...)
}

func (g gitLab) check(ctx context.Context) error {
	_, err := g.mr(ctx, g.repo.url(), "list", "--per-page", "1", "--output", "json")
	failure, ok := errors.AsType[*exitError](err)
	if ok && strings.Contains(failure.stderr, " 401 ") {
		return errNoGlabLogin
	}
	return err
}

// mergeRequest is a merge request as glab describes it.
type mergeRequest struct {
	URL   string `json:"web_url"`
	State string `json:"state"`
}

func (m mergeRequest) found() found {
	return found{url: m.URL, ended: m.State == "merged" || m.State == "closed"}
}

func (g gitLab) find(ctx context.Context, url, branch string) (found, error) {
	if url == "" {
		return g.findByBranch(ctx, branch)
	}
	project, number := splitMergeRequest(url)
	out, err := g.mr(ctx, project, "view", number, "--output", "json")
	if err != nil {
		return found{}, err
	}
	var m mergeRequest
	if err := json.Unmarshal([]byte(out), &m); err != nil || m.State == "" {
		return found{}, fmt.Errorf("glab mr view printed no state: %q", text.Line(out, 200))
	}
	return m.found(), nil
}

func (g gitLab) findByBranch(ctx context.Context, branch string) (found, error) {
	out, err := g.mr(ctx, g.repo.url(), "list", "--source-branch", branch, "--all", "--output", "json")
	if err != nil {
		return found{}, err
	}
	var newestFirst []mergeRequest
	if err := json.Unmarshal([]byte(out), &newestFirst); err != nil {
		return found{}, fmt.Errorf("glab mr list printed no list: %q", text.Line(out, 200))
	}
	if len(newestFirst) == 0 {
		return found{}, nil
	}
	return newestFirst[0].found(), nil
}

func (g gitLab) create(ctx context.Context, content proposal) (string, error) {
	// Without --head, glab would choose among the remotes for itself.
	head := g.repo
	if g.fork.isSet() {
		head = g.fork
	}
	// GitLab refuses a title of more than 255 characters.
	title := text.Line(content.title, 250)
	out, err := g.mr(ctx, g.repo.url(), "create", "--target-branch", content.base, "--source-branch", content.branch,
		"--head", head.url(), "--title", title, "--description", withoutQuickActions(content.body), "--yes")
	if err != nil {
		return "", err
	}
	return lastURL(out)
}

func (g gitLab) update(ctx context.Context, url string, content proposal) error {
	project, number := splitMergeRequest(url)
	_, err := g.mr(ctx, project, "update", number, "--description", withoutQuickActions(content.body))
	return err
}

// withoutQuickActions indents each line that starts with a slash. GitLab takes such a line,
// as in "/merge", for a command, and a description quotes what workers and checks have printed.
func withoutQuickActions(body string) string { return strings.ReplaceAll(body, "\n/", "\n /") }

// splitMergeRequest returns the project's URL and the number in a merge request's URL.
func splitMergeRequest(url string) (project, number string) {
	project, number, _ = strings.Cut(url, "/-/merge_requests/")
	return project, number
}
