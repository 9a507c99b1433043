// Package runner runs the commands of a run in its worktrees. Workers, checks
// and set-up all get the same environment and the same limits on writing.
package runner

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/ralph-squad/ralph/internal/sandbox/contain"
	"github.com/ralph-squad/ralph/internal/sandbox/environ"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/worktree"
)

// withheld names the variables that a child never inherits.
var withheld = []string{
	"RALPH_A2A_TOKEN", "RALPH_FANOUT", "RALPH_ANSWER", "RALPH_CONTAINED", "RALPH_WRITABLE",
	"RALPH_AGENT_DIR", "RALPH_NESTED", "RALPH_FINDINGS",
}

// Runner runs the commands of one run. It is safe for concurrent use.
type Runner struct {
	run    string
	masker *secret.Masker
	// env is the user's environment, for commands that run in no worktree.
	env []string
	// environment makes the environment of a worktree. It is nil until Prepare.
	environment *environ.Environment
	// limits is nil until Prepare. Without containment, it is only told to agents.
	limits    *limits
	contained bool
	// writable holds the places that the config's key of that name grants.
	writable []string
	settings Settings
	// leftBySetup is a set-up command whose processes we had to end, or nil.
	leftBySetup atomic.Pointer[string]
}

// New returns a Runner whose commands may write anywhere.
func New(run string, masker *secret.Masker) *Runner {
	env := slices.DeleteFunc(worktree.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(withheld, name)
	})
	return &Runner{run: run, env: env, masker: masker}
}

// Settings is what a Runner must know of a run's repository and config.
type Settings struct {
	Repo *worktree.Repo
	// StateDir holds our database, logs and worktrees.
	StateDir string
	// Contain and Writable are the config's keys of those names.
	Contain  bool
	Writable []string
	// Setup holds the set-up commands, and Copies the files that worktrees are given.
	Setup  []string
	Copies []string
}

// Prepare fits the environment and the limits on writing to a repository. Call
// it once, before any command runs. An error is a reason to refuse the run.
func (r *Runner) Prepare(settings Settings) (warnings []string, err error) {
	r.environment, err = environ.Inspect(settings.Repo, r.env, settings.Setup, settings.Copies)
	if err != nil {
		return nil, err
	}
	r.settings = settings
	r.writable, warnings = grants(settings)
	r.limits = newLimits(settings, r.env, r.environment, r.writable)
	r.contained = settings.Contain && contain.Available() == nil
	return append(warnings, r.environment.Warnings()...), nil
}

// Contained reports whether writes are limited.
func (r *Runner) Contained() bool { return r.contained }

// Tracked returns the files of the commit that the user has checked out.
func (r *Runner) Tracked() []string { return r.environment.Tracked() }

// Mask hides the run's secrets in s.
func (r *Runner) Mask(s string) string { return r.masker.Mask(s) }

// Secrets returns the values that Mask hides.
func (r *Runner) Secrets() *secret.Masker { return r.masker }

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
	// Transcript, if set, is given all that a shell command prints, with no secret masked.
	Transcript io.Writer

	runner *Runner
	// worktree is nil for a folder that is no worktree.
	worktree *environ.Worktree
	// writable holds the places of the site itself.
	writable []string
	locks    []*os.File
}

// Site returns the slots as a place to run commands in.
func (r *Runner) Site(p Purpose, slots ...worktree.Workplace) Site {
	site := Site{runner: r}
	for i, slot := range slots {
		place := slot.Use()
		if i == 0 {
			site.Dir = place.Dir
			site.Temp = place.Temp
			site.worktree = &environ.Worktree{Dir: place.Dir, Temp: place.Temp, Cache: place.Cache, Port: place.Port}
			site.Env = append([]string{
				"RALPH_RUN=" + r.run,
				"RALPH_STEP=" + p.Step,
				"RALPH_ATTEMPT=" + strconv.Itoa(p.Attempt),
				"RALPH_BASE=" + p.Base,
				"RALPH_SLOT=" + strconv.Itoa(place.Number),
				"RALPH_PORT=" + strconv.Itoa(place.Port),
				"TMPDIR=" + place.Temp,
				environ.ComposeProject(place.Dir),
				place.Marker,
			}, p.Env...)
		}
		site.Env = append(site.Env, place.Env...)
		if p.ReadOnly {
			place.Writable = []string{place.Temp}
		}
		site.writable = append(site.writable, place.Writable...)
		site.locks = append(site.locks, place.Lock)
	}
	return site
}

// FillCache gives the empty cache folder of the clone at dir the caches that clones share.
func (r *Runner) FillCache(dir, cache string) error {
	return r.environment.FillCache(dir, cache, r.writable)
}

// Scratch returns a folder that is no worktree as a place to run commands in.
func (r *Runner) Scratch(dir string) Site {
	return Site{Dir: dir, Temp: dir, Env: []string{"TMPDIR=" + dir}, runner: r, writable: []string{dir}}
}

// Folder returns a worktree that is no slot, at the commit base, as a place to
// run set-up in.
func (r *Runner) Folder(dir, temp, base string) Site {
	return Site{
		Dir:  dir,
		Temp: temp,
		Env: []string{
			"TMPDIR=" + temp, "RALPH_BASE=" + base, "RALPH_SLOT=0", "RALPH_WORKTREE=" + dir,
			environ.ComposeProject(dir),
		},
		runner:   r,
		worktree: &environ.Worktree{Dir: dir, Temp: temp},
		writable: []string{dir, temp},
	}
}

// AgentEnv is Env with what an agent needs to fit its own sandbox to the site.
func (s Site) AgentEnv() []string {
	if s.runner.limits == nil {
		return s.Env
	}
	writable := slices.Concat(s.runner.limits.shared(s.tools("")), s.writable)
	env := append(slices.Clone(s.Env), "RALPH_WRITABLE="+strings.Join(writable, string(filepath.ListSeparator)))
	if s.runner.contained {
		env = append(env, "RALPH_CONTAINED=1")
	}
	return env
}

// tools returns the tools that the command may use here.
func (s Site) tools(command string) []string {
	if s.worktree == nil || s.runner.environment == nil {
		return nil
	}
	return s.runner.environment.Tools(s.Dir, command)
}

// Exec runs a program as proc.Run does. The Env and Writable of spec are added
// to the site's own.
func (s Site) Exec(ctx context.Context, spec proc.Spec) (int, error) {
	spec.Args = s.runner.resolveProgram(spec)
	return s.exec(ctx, spec, "")
}

// resolveProgram returns the arguments to run. If the user's PATH finds the program inside their
// checkout, it is named by its full path, because a worktree has no copy of it.
func (r *Runner) resolveProgram(spec proc.Spec) []string {
	setsPath := slices.ContainsFunc(spec.Env, func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	if r.environment == nil || setsPath || len(spec.Args) == 0 || strings.Contains(spec.Args[0], "/") {
		return spec.Args
	}
	program, err := exec.LookPath(spec.Args[0])
	if err != nil || !r.environment.InCheckout(program) {
		return spec.Args
	}
	return append([]string{program}, spec.Args[1:]...)
}

// exec is Exec. If spec runs a shell, command is what that shell is given.
func (s Site) exec(ctx context.Context, spec proc.Spec, command string) (int, error) {
	tools := s.tools(command)
	env := s.runner.env
	if s.worktree != nil && s.runner.environment != nil {
		var err error
		env, err = s.runner.environment.For(*s.worktree, command, tools)
		if err != nil {
			return proc.NeverStarted, err
		}
	}
	spec.Dir = s.Dir
	spec.Hold = s.locks
	if slices.Contains(s.runner.settings.Setup, command) {
		spec.OnLeftovers = func() { s.runner.leftBySetup.Store(&command) }
	}
	if limits := s.runner.limits; s.runner.contained {
		env = slices.Concat(env, limits.variables(s.Temp, tools))
		extra := contain.Subtract(spec.Writable, limits.protected)
		spec.Writable = slices.Concat(limits.shared(tools), s.writable, extra)
	} else {
		spec.Writable = nil
	}
	spec.Env = slices.Concat(env, s.Env, spec.Env)

	stdout := s.runner.masker.Unsplit(cmp.Or(spec.Stdout, io.Discard))
	stderr := stdout
	if spec.Stderr != spec.Stdout {
		stderr = s.runner.masker.Unsplit(cmp.Or(spec.Stderr, io.Discard))
	}
	spec.Stdout = stdout
	spec.Stderr = stderr
	exit, err := proc.Run(ctx, spec)
	return exit, cmp.Or(err, stdout.Close(), stderr.Close())
}
