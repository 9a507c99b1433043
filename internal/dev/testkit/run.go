package testkit

import (
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// waitLimit is how long a test waits for something that should happen at once.
const waitLimit = 8 * time.Minute

// Process is a ralph that has been started.
type Process struct {
	Cmd *exec.Cmd

	t              *testing.T
	stdout, stderr *text.TailBuffer
	done           chan struct{}
}

// Result is how a ralph ended. Exit is -1 if a signal killed it.
type Result struct {
	Exit           int
	Stdout, Stderr string

	t *testing.T
}

// Command returns `ralph squad args...` in the checkout, not yet started.
func (r *Repo) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, append([]string{"squad"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = r.Env
	return cmd
}

// Ralph runs `ralph squad args...` to its end.
func (r *Repo) Ralph(args ...string) Result {
	r.T.Helper()
	return r.Start(args...).Wait()
}

// Start starts `ralph squad args...`.
func (r *Repo) Start(args ...string) *Process {
	r.T.Helper()
	return r.Launch(r.Command(args...))
}

// Launch starts a Command. It is killed when the test ends.
func (r *Repo) Launch(cmd *exec.Cmd) *Process {
	r.T.Helper()
	p := &Process{
		Cmd:    cmd,
		t:      r.T,
		stdout: text.NewTailBuffer(4 << 20),
		stderr: text.NewTailBuffer(1 << 20),
		done:   make(chan struct{}),
	}
	cmd.Stdout = p.stdout
	cmd.Stderr = p.stderr
	if err := cmd.Start(); err != nil {
		r.T.Fatal(err)
	}
	go func() {
		defer close(p.done)
		if err := cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
			r.T.Error(err)
		}
	}()
	r.T.Cleanup(func() {
		_ = cmd.Process.Kill() // it has usually ended
		<-p.done
	})
	return p
}

// Output returns what the process has printed so far, on both streams.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(waitLimit):
		p.t.Fatalf("%q does not end:\n%s", p.Cmd.Args, p.Output())
	}
	if strings.Contains(p.stderr.String(), "WARNING: DATA RACE") {
		p.t.Fatalf("%q has a data race:\n%s", p.Cmd.Args, p.stderr)
	}
	return Result{Exit: p.Cmd.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.stderr.String(), t: p.t}
}

// Want fails the test unless ralph exited with the code and printed each phrase.
func (res Result) Want(exit int, phrases ...string) Result {
	res.t.Helper()
	if res.Exit != exit {
		res.t.Fatalf("exit %d, want %d\n%s%s", res.Exit, exit, res.Stderr, res.Stdout)
	}
	for _, phrase := range phrases {
		if !strings.Contains(res.Stdout+res.Stderr, phrase) {
			res.t.Fatalf("the output lacks %q:\n%s%s", phrase, res.Stderr, res.Stdout)
		}
	}
	return res
}

// Run is a run as --json prints it.
type Run struct {
	squad.Status

	res Result
}

// JSON decodes the run on stdout.
func (res Result) JSON() Run {
	res.t.Helper()
	run := Run{res: res}
	if err := json.Unmarshal([]byte(res.Stdout), &run.Status); err != nil {
		res.t.Fatalf("stdout is not one JSON object: %v\n%s%s", err, res.Stderr, res.Stdout)
	}
	return run
}

// Step returns one step of the run.
func (run Run) Step(id string) squad.StepStatus {
	run.res.t.Helper()
	for _, step := range run.Steps {
		if step.ID == id {
			return step
		}
	}
	run.res.t.Fatalf("no step %s in %s", id, run.res.Stdout)
	return squad.StepStatus{}
}

// IDs returns the steps' ids, with spaces between.
func (run Run) IDs() string {
	ids := make([]string, len(run.Steps))
	for i, step := range run.Steps {
		ids[i] = step.ID
	}
	return strings.Join(ids, " ")
}

// Outcomes fails the test unless the steps' outcomes, with spaces between, are these.
func (run Run) Outcomes(want string) Run {
	run.res.t.Helper()
	var got []string
	for _, step := range run.Steps {
		got = append(got, string(step.Outcome))
	}
	if strings.Join(got, " ") != want {
		run.res.t.Fatalf("outcomes are %s, want %s\n%s%s", got, want, run.res.Stderr, run.res.Stdout)
	}
	return run
}

// Await waits until something that another process does has happened.
func (r *Repo) Await(what string, happened func() bool) {
	r.T.Helper()
	for deadline := time.Now().Add(waitLimit); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.T.Fatalf("gave up waiting for %s", what)
		}
	}
}

// AwaitNote waits until there is a file of this name in Scratch.
func (r *Repo) AwaitNote(name string) {
	r.T.Helper()
	r.Await(name, func() bool { return r.Exists(r.Note(name)) })
}

// Until returns a shell command that waits for a file of this name in Scratch.
func Until(name string) string {
	return `until [ -e "$SCRATCH/` + name + `" ]; do sleep 0.02; done`
}
