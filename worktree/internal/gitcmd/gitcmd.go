// Package gitcmd runs git with no terminal, no hooks and a time limit.
package gitcmd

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

	"github.com/ralph-squad/ralph/internal/base/awake"
	"github.com/ralph-squad/ralph/internal/base/failpoint"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// Timeout is the most that any one git command may take.
const Timeout = 30 * time.Minute

// standardOptions keeps our git from running hooks, maintenance or a file monitor,
// and makes it wait for a lock on refs that another git holds.
var standardOptions = append([]string{
	"-c", "core.hooksPath=/dev/null",
	"-c", "maintenance.auto=false",
	"-c", "gc.auto=0",
	"-c", "core.fsmonitor=false",
	"-c", "submodule.recurse=false",
	"-c", "core.quotePath=false",
	"-c", "reftable.lockTimeout=30000",
	"-c", "core.packedRefsTimeout=30000",
	"-c", "core.filesRefLockTimeout=1000",
}, noConfiguredHooks()...)

// Runner holds what all git commands of one repository share.
type Runner struct {
	Binary string
	Env    []string
	// HooksOff holds the options that turn off each hook of the config.
	HooksOff []string
	// CommonDir is the repository's git folder, whose disk may be the full one.
	CommonDir string
}

// Call is one git command.
type Call struct {
	Dir     string
	Options []string // between "git" and args
	Args    []string
	Env     []string
	Stdin   string
	Stdout  io.Writer // nil collects the output
	Wrapper []string  // a command that is given the git command to run
}

// Error is a git command that ran and failed.
type Error struct {
	command string
	exit    int
	Stderr  string
	// Hint adds a likely cause, which git often leaves out.
	Hint string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s exited %d: %s%s", e.command, e.exit, e.Stderr, e.Hint)
}

// ExitedWith reports whether err is a git command's exit with this code.
func ExitedWith(err error, code int) bool {
	var failure *Error
	return errors.As(err, &failure) && failure.exit == code
}

// Run runs git in a session of its own, so that it has no terminal and no
// signal meant for us stops it half way.
func (r *Runner) Run(ctx context.Context, c Call) (string, error) {
	ctx, cancel := awake.WithTimeout(ctx, Timeout, context.DeadlineExceeded)
	defer cancel()
	argv := slices.Concat(c.Wrapper, []string{r.Binary}, standardOptions, r.HooksOff, c.Options, c.Args)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = slices.Concat(r.Env, c.Env, []string{falseVariable + "=false"})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// On SIGTERM git removes its lock files.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	err := cmd.Run()
	failpoint.Reach("after git " + c.Args[0])
	var exit *exec.ExitError
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s: %w", c.Args[0], context.Cause(ctx))
	case errors.As(err, &exit):
		failure := &Error{
			command: c.Args[0],
			exit:    exit.ExitCode(),
			Stderr:  text.Tail(strings.TrimSpace(stderr.String()), 2000),
		}
		if failure.Stderr != "" && (disk.NearlyFull(c.Dir) || disk.NearlyFull(r.CommonDir)) {
			failure.Hint = ". The disk may be full: free some space"
		}
		return stdout.String(), failure
	}
	return "", fmt.Errorf("git %s: %w", c.Args[0], err)
}

// SplitNUL splits the output of a command that was given -z.
func SplitNUL(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// JoinNUL makes the input of a command that was given -z.
func JoinNUL(paths []string) string { return strings.Join(paths, "\x00") + "\x00" }
