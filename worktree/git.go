// Package worktree holds all of git: the pool of worktrees, snapshots, diffs,
// merges and landing. The git CLI writes files, refs and indexes; go-git reads
// objects by hash, and writes the plainest ones. The package knows nothing of the store.
package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
	"github.com/ralph-squad/ralph/internal/base/text"
)

// gitTimeout is the most that any one git command may take.
const gitTimeout = 30 * time.Minute

// always keeps our git from running hooks, maintenance or a file monitor, and has
// it wait for a lock on refs that another git holds.
var always = append([]string{
	"-c", "core.hooksPath=/dev/null", "-c", "maintenance.auto=false", "-c", "gc.auto=0",
	"-c", "core.fsmonitor=false", "-c", "submodule.recurse=false", "-c", "core.quotePath=false",
	"-c", "reftable.lockTimeout=30000", "-c", "core.packedRefsTimeout=30000", "-c", "core.filesRefLockTimeout=1000",
}, noConfiguredHooks()...)

// noConfiguredHooks turns off the hooks of hook.NAME.command, which
// core.hooksPath does not reach, for each event that our commands can raise.
func noConfiguredHooks() []string {
	var options []string
	for _, event := range []string{
		"reference-transaction", "post-index-change", "post-checkout", "post-merge", "post-rewrite", "pre-auto-gc",
		"pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-push", "pre-rebase",
	} {
		options = append(options, "-c", "hook."+event+".enabled=false")
	}
	return options
}

// hookKeys matches the config keys that define a hook.
const hookKeys = `^hook\..+\.command$`

// takeHooks removes the hooks from settings, and returns the options that turn
// them off by name. Git 2.54 cannot yet turn off an event.
func takeHooks(settings map[string]string) []string {
	var options []string
	for key := range settings {
		if strings.HasPrefix(key, "hook.") {
			// Unlike -c, this option takes a name with "=" in it.
			options = append(options, "--config-env="+strings.TrimSuffix(key, "command")+"enabled="+falseVariable)
			delete(settings, key)
		}
	}
	return options
}

// falseVariable holds "false" in the environment of our git.
const falseVariable = "RALPH_GIT_FALSE"

// call is one git command.
type call struct {
	dir     string
	options []string // between "git" and args
	args    []string
	env     []string
	stdin   string
	stdout  io.Writer // nil collects the output
	wrapper []string  // a command that runs git in its turn
}

// gitError is a git command that ran and failed.
type gitError struct {
	command string
	exit    int
	stderr  string
	// hint adds a likely cause, which git often leaves out.
	hint string
}

func (e *gitError) Error() string {
	return fmt.Sprintf("git %s exited %d: %s%s", e.command, e.exit, e.stderr, e.hint)
}

func nearlyFull(dir string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < 16<<20
}

// exitedWith reports whether err is a git command's exit with this code.
func exitedWith(err error, code int) bool {
	var failure *gitError
	return errors.As(err, &failure) && failure.exit == code
}

// run runs git in a session of its own, so that it has no terminal and no
// signal meant for us stops it half way.
func (r *Repo) run(ctx context.Context, c call) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	argv := slices.Concat(c.wrapper, []string{r.binary}, always, r.hooksOff, c.options, c.args)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = c.dir
	cmd.Env = slices.Concat(r.env, c.env, []string{falseVariable + "=false"})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// On SIGTERM git removes its lock files.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if c.stdout != nil {
		cmd.Stdout = c.stdout
	}
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	err := cmd.Run()
	failpoint.Reach("after git " + c.args[0])
	var exit *exec.ExitError
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s: %w", c.args[0], context.Cause(ctx))
	case errors.As(err, &exit):
		failure := &gitError{command: c.args[0], exit: exit.ExitCode(), stderr: text.Tail(strings.TrimSpace(stderr.String()), 2000)}
		if failure.stderr != "" && (nearlyFull(c.dir) || nearlyFull(r.Common)) {
			failure.hint = ". The disk may be full: free some space"
		}
		return stdout.String(), failure
	}
	return "", fmt.Errorf("git %s: %w", c.args[0], err)
}

// git runs a short command on the repository as a whole, with no work tree.
// Such commands are never cancelled: an interrupt needs them to save work.
func (r *Repo) git(args ...string) (string, error) { return r.gitWith("", args...) }

func (r *Repo) gitWith(stdin string, args ...string) (string, error) {
	out, err := r.run(context.Background(), call{dir: r.Common, options: []string{"--git-dir", r.Common}, args: args, stdin: stdin})
	return strings.TrimSuffix(out, "\n"), err
}

// gitIn runs a short command in a checkout that is not one of our slots.
func (r *Repo) gitIn(dir string, args ...string) (string, error) {
	out, err := r.run(context.Background(), call{dir: dir, args: args})
	return strings.TrimSuffix(out, "\n"), err
}

// splitNUL splits the output of a command that was given -z.
func splitNUL(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// joinNUL makes the input of a command that was given -z.
func joinNUL(paths []string) string { return strings.Join(paths, "\x00") + "\x00" }
