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
	// ghNeedsLogin is the exit code that `gh help exit-codes` gives for it.
	ghNeedsLogin = 4
)

var (
	errNoGH    = errors.New("the GitHub CLI, gh, is not on PATH: install it from https://cli.github.com")
	errNoLogin = errors.New("gh is not logged in: run `gh auth login`, or set GH_TOKEN")
)

// gh runs `gh pr` with no terminal, and returns its output.
func (c *Client) gh(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, ghTimeout, fmt.Errorf("gh pr %s gave no answer in %s", args[0], ghTimeout))
	defer cancel()
	env := slices.DeleteFunc(worktree.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GH_FORCE_TTY=") || strings.HasPrefix(entry, "CLICOLOR_FORCE=")
	})
	stdout, stderr := text.NewTailBuffer(64<<10), text.NewTailBuffer(4<<10)
	exit, err := proc.Run(ctx, proc.Spec{Args: append([]string{"gh", "pr"}, args...), Dir: c.repo.Top,
		Env: append(env, "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "NO_COLOR=1"), Stdout: stdout, Stderr: stderr})
	switch {
	case errors.Is(err, exec.ErrNotFound):
		err = errNoGH
	case err != nil:
	case exit == ghNeedsLogin:
		err = errNoLogin
	case exit != 0:
		err = fmt.Errorf("gh pr %s exited %d: %s", args[0], exit, c.masker.Mask(strings.TrimSpace(stderr.String())))
	}
	return stdout.String(), err
}

// found is a pull request as gh describes it.
type found struct{ URL, State string }

// look finds a pull request by its URL or its head. Where gh cannot tell, the
// result is empty.
func (c *Client) look(ctx context.Context, name string) (f found) {
	if out, err := c.gh(ctx, "view", name, "--json", "url,state"); err == nil {
		_ = json.Unmarshal([]byte(out), &f)
	}
	return f
}

func (f found) ended() bool { return f.State == "MERGED" || f.State == "CLOSED" }

// create opens a pull request and returns its URL.
func (c *Client) create(ctx context.Context, base, head, title, bodyFile string) (string, error) {
	out, err := c.gh(ctx, "create", "--base", base, "--head", head, "--title", title, "--body-file", bodyFile)
	if err != nil {
		// An earlier call got through, although we never saw its answer.
		if _, out, _ = strings.Cut(err.Error(), "already exists"); out == "" {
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
