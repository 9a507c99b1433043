// Package runner runs the commands of a run in its worktrees. Workers, checks
// and set-up all get the same environment and the same limits on writing.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/contain"
	"github.com/ralph-squad/ralph/internal/joblog"
	"github.com/ralph-squad/ralph/internal/proc"
	"github.com/ralph-squad/ralph/internal/secret"
	"github.com/ralph-squad/ralph/internal/text"
	"github.com/ralph-squad/ralph/internal/worktree"
)

// maxOutput is how much of the end of a shell command's output is kept in memory.
const maxOutput = 32 << 10

// withheld names the variables that a child never inherits.
var withheld = []string{"RALPH_A2A_TOKEN", "RALPH_FANOUT", "RALPH_ANSWER", "RALPH_CONTAINED", "RALPH_WRITABLE"}

// Runner runs the commands of one run. It is safe for concurrent use.
type Runner struct {
	run    string
	env    []string
	masker *secret.Masker
	// shared holds what every command may write. Nil means no containment.
	shared []string
	guard  []string
}

// New returns a Runner whose commands may write anywhere.
func New(run string, masker *secret.Masker) *Runner {
	env := slices.DeleteFunc(worktree.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(withheld, name)
	})
	return &Runner{run: run, env: env, masker: masker}
}

// Contain limits commands to their worktree, the tool caches and the places in
// granted, if the system can. A cache never opens a folder in guard; a grant,
// being the user's own word, does.
func (r *Runner) Contain(granted, guard []string) {
	if contain.Available() == nil {
		r.guard = guard
		r.shared = slices.Concat(contain.Carve(contain.Defaults(r.env), guard), contain.Carve(granted, nil), []string{os.DevNull})
	}
}

// Contained reports whether writes are limited.
func (r *Runner) Contained() bool { return r.shared != nil }

// Mask hides the run's secrets in s.
func (r *Runner) Mask(s string) string { return r.masker.Mask(s) }

// OpenLog opens a log that hides the run's secrets.
func (r *Runner) OpenLog(path string) (*joblog.Log, error) { return joblog.Open(path, r.masker) }

// Purpose says on whose behalf a command runs.
type Purpose struct {
	// Step is empty for the gate on the base or on a merged tree.
	Step    string
	Attempt int
	Base    string
	// Env holds further variables, as KEY=value.
	Env []string
	// ReadOnly keeps the command from writing to the worktrees.
	ReadOnly bool
}

// Site is one or more worktrees, made ready for commands that start in the first.
type Site struct {
	Dir, Temp string
	// Env holds the variables that commands get besides the user's.
	Env []string

	runner   *Runner
	writable []string
	locks    []*os.File
}

// Site returns the slots as a place to run commands in.
func (r *Runner) Site(p Purpose, slots ...*worktree.Slot) Site {
	site := Site{runner: r, writable: slices.Clone(r.shared)}
	for i, slot := range slots {
		place := slot.Use()
		if i == 0 {
			site.Dir, site.Temp = place.Dir, place.Temp
			site.Env = append([]string{
				"RALPH_RUN=" + r.run, "RALPH_STEP=" + p.Step, "RALPH_ATTEMPT=" + strconv.Itoa(p.Attempt), "RALPH_BASE=" + p.Base,
				"RALPH_SLOT=" + strconv.Itoa(place.Number), "RALPH_PORT=" + strconv.Itoa(place.Port),
				"TMPDIR=" + place.Temp, place.Marker,
			}, p.Env...)
		}
		if p.ReadOnly {
			place.Writable = []string{place.Temp}
		}
		site.writable, site.locks = append(site.writable, place.Writable...), append(site.locks, place.Lock)
	}
	return site
}

// Scratch returns a folder that is no worktree as a place to run commands in.
func (r *Runner) Scratch(dir string) Site {
	return Site{Dir: dir, Temp: dir, Env: []string{"TMPDIR=" + dir}, runner: r, writable: append(slices.Clone(r.shared), dir)}
}

// AgentEnv is Env with what an agent needs to fit its own sandbox into ours.
func (s Site) AgentEnv() []string {
	if !s.runner.Contained() {
		return s.Env
	}
	return append(slices.Clone(s.Env), "RALPH_CONTAINED=1", "RALPH_WRITABLE="+strings.Join(s.writable, string(filepath.ListSeparator)))
}

// Exec runs a program as proc.Run does. The Env and Writable of spec are added
// to the site's own.
func (s Site) Exec(ctx context.Context, spec proc.Spec) (int, error) {
	spec.Dir, spec.Hold, spec.Env = s.Dir, s.locks, slices.Concat(s.runner.env, s.Env, spec.Env)
	switch {
	case !s.runner.Contained():
		spec.Writable = nil
	case len(spec.Writable) == 0:
		spec.Writable = s.writable
	default:
		spec.Writable = slices.Concat(s.writable, contain.Carve(spec.Writable, s.runner.guard))
	}
	stdout := s.runner.masker.Unsplit(cmp.Or(spec.Stdout, io.Discard))
	stderr := stdout
	if spec.Stderr != spec.Stdout {
		stderr = s.runner.masker.Unsplit(cmp.Or(spec.Stderr, io.Discard))
	}
	spec.Stdout, spec.Stderr = stdout, stderr
	exit, err := proc.Run(ctx, spec)
	return exit, cmp.Or(err, stdout.Close(), stderr.Close())
}

// Result is how a shell command ended.
type Result struct {
	ExitCode int
	TimedOut bool
	// Output is the end of what the command printed, with secrets masked.
	Output string
}

var errTimeout = errors.New("out of time")

// Shell runs a command with /bin/sh for at most limit, and copies its output to
// log. An error means that the command could not be run, or that ctx ended it.
func (s Site) Shell(ctx context.Context, command string, limit time.Duration, log *joblog.Log) (Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimeout)
	defer cancel()
	log.Printf("$ %s", command)
	tail := text.NewTailBuffer(maxOutput + s.runner.masker.Longest())
	output := io.MultiWriter(log, tail)
	exit, err := s.Exec(ctx, proc.Spec{Args: []string{"/bin/sh", "-c", command}, Stdout: output, Stderr: output})
	result := Result{ExitCode: exit, TimedOut: errors.Is(err, errTimeout), Output: text.Tail(s.runner.Mask(tail.String()), maxOutput)}
	if result.Output != "" && !strings.HasSuffix(result.Output, "\n") {
		log.Printf("")
	}
	if result.TimedOut {
		err = nil
	}
	if err == nil && !result.Passed() {
		log.Printf("[%s]", result.Ending(limit))
	}
	return result, err
}

// Passed reports whether the command ran to its end and succeeded.
func (r Result) Passed() bool { return r.ExitCode == 0 && !r.TimedOut }

// Ending says how the command ended, as the end of a sentence.
func (r Result) Ending(limit time.Duration) string {
	if r.TimedOut {
		return fmt.Sprintf("timed out after %s", limit)
	}
	return fmt.Sprintf("exited %d", r.ExitCode)
}
