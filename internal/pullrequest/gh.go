package pullrequest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/worktree"
)

const (
	ghTimeout = 2 * time.Minute
	// ghNeedsLogin is the exit code of a gh that is not logged in: see `gh help exit-codes`.
	ghNeedsLogin = 4
)

var (
	errNoGH    = errors.New("the GitHub CLI, gh, is not on PATH: install it from https://cli.github.com")
	errNoLogin = errors.New("gh is not logged in: run `gh auth login`, or set GH_TOKEN")
)

// gh runs `gh pr` with no terminal, and returns its output.
func (c *Client) gh(ctx context.Context, args ...string) (string, error) {
	timedOut := fmt.Errorf("gh pr %s gave no answer in %s", args[0], ghTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, ghTimeout, timedOut)
	defer cancel()
	stdout := text.NewTailBuffer(64 << 10)
	stderr := text.NewTailBuffer(4 << 10)
	exitCode, err := proc.Run(ctx, proc.Spec{
		Args:   append([]string{"gh", "pr"}, args...),
		Dir:    c.repo.Top,
		Env:    ghEnvironment(),
		Stdout: stdout,
		Stderr: stderr,
	})
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errNoGH
	case err != nil:
		return "", err
	case exitCode == ghNeedsLogin:
		return "", errNoLogin
	case exitCode != 0:
		message := c.masker.Mask(strings.TrimSpace(stderr.String()))
		return "", fmt.Errorf("gh pr %s exited %d: %s", args[0], exitCode, message)
	}
	return stdout.String(), nil
}

// ghEnvironment returns our environment, changed so that gh asks nothing and
// prints no colours.
func ghEnvironment() []string {
	env := slices.DeleteFunc(worktree.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GH_FORCE_TTY=") || strings.HasPrefix(entry, "CLICOLOR_FORCE=")
	})
	return append(env, "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "NO_COLOR=1")
}

// ghPullRequest is a pull request as gh describes it.
type ghPullRequest struct {
	URL   string
	State string
}

func (pr ghPullRequest) ended() bool { return pr.State == "MERGED" || pr.State == "CLOSED" }

// view looks a pull request up by its URL or its head branch. If gh fails, it
// returns the zero value.
func (c *Client) view(ctx context.Context, name string) ghPullRequest {
	var pr ghPullRequest
	out, err := c.gh(ctx, "view", name, "--json", "url,state")
	if err == nil {
		_ = json.Unmarshal([]byte(out), &pr) // unreadable output counts as a failure
	}
	return pr
}

// create opens a pull request and returns its URL.
func (c *Client) create(ctx context.Context, base, head, title, bodyFile string) (string, error) {
	out, err := c.gh(ctx, "create", "--base", base, "--head", head, "--title", title, "--body-file", bodyFile)
	if err != nil {
		// An earlier call may have succeeded without our seeing its answer. The
		// error then says so, and ends with the URL.
		_, out, _ = strings.Cut(err.Error(), "already exists")
		if out == "" {
			return "", err
		}
	}
	for _, word := range slices.Backward(strings.Fields(text.Safe(out))) {
		if strings.HasPrefix(word, "https://") || strings.HasPrefix(word, "http://") {
			return word, nil
		}
	}
	return "", errors.Join(err, fmt.Errorf("gh pr create printed no address: %q", text.Line(out, 200)))
}
