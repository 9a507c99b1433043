package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/awake"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/worktree"
)

// forge holds the pull requests of one repository.
type forge interface {
	// check asks the forge something harmless. An error says what to do.
	check(ctx context.Context) error
	// find looks a pull request up by its URL, or by its branch if url is empty. It
	// returns the zero value only if the forge says that the branch has none.
	find(ctx context.Context, url, branch string) (found, error)
	// create opens a pull request and returns its URL.
	create(ctx context.Context, content proposal) (string, error)
	// update replaces a pull request's description.
	update(ctx context.Context, url string, content proposal) error
}

// found is a pull request as its forge describes it.
type found struct {
	url string
	// ended is set if it has been merged or closed.
	ended bool
}

// proposal is what a pull request says.
type proposal struct {
	base   string
	branch string
	title  string
	body   string
	// bodyFile holds body.
	bodyFile string
}

// setupError says that a forge's tool is missing or not logged in.
type setupError string

func (e setupError) Error() string { return string(e) }

// exitError is the failure of a tool that has run.
type exitError struct {
	command string
	code    int
	stderr  string
}

func (e *exitError) Error() string {
	return fmt.Sprintf("%s exited %d: %s", e.command, e.code, e.stderr)
}

const toolTimeout = 2 * time.Minute

// runTool runs a program with no terminal, and returns its output. It returns ifMissing
// if the program is not installed. The first two arguments name the call in an error.
func (c *Client) runTool(ctx context.Context, ifMissing error, args ...string) (string, error) {
	command := strings.Join(args[:3], " ")
	timedOut := fmt.Errorf("%s gave no answer in %s", command, toolTimeout)
	ctx, cancel := awake.WithTimeout(ctx, toolTimeout, timedOut)
	defer cancel()
	// glab's answers include a description, which may have a megabyte.
	stdout := text.NewTailBuffer(8 << 20)
	stderr := text.NewTailBuffer(4 << 10)
	exitCode, err := proc.Run(ctx, proc.Spec{
		Args:   args,
		Dir:    c.repo.Top,
		Env:    toolEnvironment(),
		Stdout: stdout,
		Stderr: stderr,
	})
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", ifMissing
	case err != nil:
		return "", err
	case exitCode != 0:
		message := strings.Join(strings.Fields(c.masker.Mask(stderr.String())), " ")
		return "", &exitError{command: command, code: exitCode, stderr: message}
	}
	return stdout.String(), nil
}

// toolEnvironment returns our environment, changed so that gh and glab ask nothing,
// look for no update and print no colours.
func toolEnvironment() []string {
	env := slices.DeleteFunc(worktree.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GH_FORCE_TTY=") || strings.HasPrefix(entry, "CLICOLOR_FORCE=")
	})
	return append(env, "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GLAB_CHECK_UPDATE=false", "NO_COLOR=1")
}

// lastURL returns the last web address in what a tool has printed.
func lastURL(output string) (string, error) {
	for _, word := range slices.Backward(strings.Fields(text.Safe(output))) {
		if strings.HasPrefix(word, "https://") || strings.HasPrefix(word, "http://") {
			return word, nil
		}
	}
	return "", fmt.Errorf("the answer has no address: %q", text.Line(output, 200))
}
