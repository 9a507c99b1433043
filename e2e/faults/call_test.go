package faults

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// A crowd is three worktrees that land on a remote: two good ones, and a red one.
type crowd struct {
	*testkit.Repo
	worktrees map[string]*testkit.Repo
	intact    func()
}

var callers = []string{"a", "red", "b"}

func newCrowd(t *testing.T) crowd {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows which processes are this test's")
	}
	const config = "into = \"origin/main\"\nsquash = true\ncheck_retries = 0\ngate = 'sh \"$SCRATCH/trap\"; test ! -e red'\n"
	r := testkit.New(t, ".ralph/squad.toml", config)
	r.Sh(`git remote add origin "$PWD/../origin"; git config branch.main.remote origin; git config branch.main.merge refs/heads/main`)
	c := crowd{Repo: r, worktrees: map[string]*testkit.Repo{}, intact: dirty(r)}
	r.Write(r.Note("trap"), "")
	r.Sh(`git clone -q --bare -c core.logAllRefUpdates=true . ../origin`)
	r.Git("fetch", "--quiet", "origin")
	for _, name := range callers {
		r.Sh(fmt.Sprintf("git worktree add -q --detach ../%s; cd ../%[1]s; touch %[1]s; git add .; git commit -qm %[1]s", name))
		w := *r
		w.Dir = filepath.Join(filepath.Dir(r.Dir), name)
		c.worktrees[name] = &w
	}
	return c
}

func (c crowd) arrived() []string {
	return strings.Fields(c.Git("-C", "../origin", "log", "--format=%s", "mine..main"))
}

// believe checks what a caller was told against the remote.
func (c crowd) believe(name string, told testkit.Result) {
	c.T.Helper()
	c.T.Log(name, told.Stderr)
	switch {
	case told.Exit == -1 || strings.Contains(told.Stderr, "has died"):
	case name == "red":
		told.Want(1, "test ! -e red")
	default:
		told.Want(0)
		testkit.Equal(c.T, name+" is on the remote", slices.Contains(c.arrived(), name), true)
	}
}

// finish has everyone call again, and checks that no kill has left a trace.
func (c crowd) finish() {
	c.T.Helper()
	for _, name := range callers {
		told := c.worktrees[name].Ralph("gate", "--json")
		c.believe(name, told)
		testkit.Equal(c.T, "a call has no verdict", told.Exit == -1 || strings.Contains(told.Stderr, "has died"), false)
	}
	awaitNoProcess(c.Repo)
	testkit.Equal(c.T, "what has landed", strings.Join(slices.Sorted(slices.Values(c.arrived())), " "), "a b")
	testkit.Equal(c.T, "the local main", c.Git("rev-parse", "main"), c.Git("-C", "../origin", "rev-parse", "main"))
	testkit.Equal(c.T, "what is left", c.Sh(`git fsck --strict --no-dangling 2>&1; git branch --list 'ralph/*'`), "")
	c.intact()
}

// killDrivers kills the detached processes of this test's calls.
func (c crowd) killDrivers() {
	for pid, line := range processes(c.Repo) {
		if strings.Contains(line, " gate --drive ") {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
		}
	}
}

// stand returns a script whose first run stands still until killAt, and then fails. Later runs pass.
func stand(at string) string {
	return fmt.Sprintf("#!/bin/sh\nmkdir \"$SCRATCH/%s\" 2>/dev/null || exit 0\n%s; exit 1\n", at, testkit.Until("go-"+at))
}

func (c crowd) killAt(at string) {
	c.AwaitNote(at)
	c.killDrivers()
	c.Write(c.Note("go-"+at), "")
}

// TestKillTheDriverOfACall stops a driver in its check, before its push arrives, and after.
func TestKillTheDriverOfACall(t *testing.T) {
	t.Parallel()
	c := newCrowd(t)
	c.Write(c.Note("trap"), stand("check"), "../origin/hooks/pre-receive", stand("before"), "../origin/hooks/post-receive", stand("after"))

	// Nobody waits for the first call, and the next one takes it up.
	c.worktrees["a"].Ralph("gate", "--no-wait").Want(0)
	c.killAt("check")
	awaitNoProcess(c.Repo)
	caller := c.worktrees["a"].Start("gate", "--json")
	c.killAt("before")
	c.killAt("after")
	told := caller.Wait().Want(0, "had lost its process")
	told.JSON().Outcomes("landed")
	c.believe("a", told)
	c.finish()
}

// TestKillTheHostOfABatch stops the push of two callers' work, before it arrives and after.
func TestKillTheHostOfABatch(t *testing.T) {
	t.Parallel()
	for _, hook := range []string{"pre-receive", "post-receive"} {
		t.Run(hook, func(t *testing.T) {
			c := newCrowd(t)
			// The red one keeps the turn until the others are in the queue.
			c.Write(c.Note("trap"), `touch "$SCRATCH/checking"; `+testkit.Until("queued"), "../origin/hooks/"+hook, stand("push"))
			waiting := map[string]*testkit.Process{"red": c.worktrees["red"].Start("gate", "--json")}
			c.AwaitNote("checking")
			for _, name := range []string{"a", "b"} {
				waiting[name] = c.worktrees[name].Start("gate", "--json")
				c.Await("its place", func() bool { return strings.Contains(waiting[name].Output(), "waiting for its turn") })
			}
			c.Write(c.Note("queued"), "")
			c.killAt("push")
			c.believe("red", waiting["red"].Wait())
			for _, name := range []string{"a", "b"} {
				told := waiting[name].Wait().Want(0, "with 1 of other runs", "had lost its process")
				told.JSON().Outcomes("landed")
				c.believe(name, told)
			}
			c.finish()
		})
	}
}

// TestKillCallsAtFailpoints has a caller, and each driver that it starts, die at its n-th failpoint.
func TestKillCallsAtFailpoints(t *testing.T) {
	t.Parallel()
	stride := setting(t, "RALPH_SOAK_STRIDE", 0)
	if stride == 0 {
		t.Skip("scripts/soak runs this")
	}
	trials := 0
	for n, more := 1+seeded(t, 0).IntN(stride), true; more; n += stride {
		more = false
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			c := newCrowd(t)
			cmd := c.worktrees["a"].Command("gate", "--json")
			cmd.Env = append(slices.Clone(cmd.Env), "RALPH_FAILPOINT="+strconv.Itoa(n))
			told := c.Launch(cmd).Wait()
			more = told.Exit != 0 || strings.Contains(told.Stderr, "had lost its process")
			c.believe("a", told)
			awaitNoProcess(c.Repo)
			c.finish()
			trials++
		})
	}
	t.Logf("figures: %d calls of gate with their callers or drivers killed at failpoints", trials)
}

// TestKillCallsAtRandomTimes kills the callers, the drivers, or both, while three calls share a queue.
func TestKillCallsAtRandomTimes(t *testing.T) {
	t.Parallel()
	rounds := setting(t, "RALPH_SOAK_KILLS", 0) / 4
	if rounds == 0 {
		t.Skip("scripts/soak runs this")
	}
	var span time.Duration
	for round := range 1 + rounds {
		t.Run(strconv.Itoa(round), func(t *testing.T) {
			c, rng := newCrowd(t), seeded(t, round)
			began := time.Now()
			var waiting []*testkit.Process
			for _, name := range callers {
				waiting = append(waiting, c.worktrees[name].Start("gate", "--json"))
			}
			// The first round is undisturbed, and shows how long one takes.
			if round > 0 {
				time.Sleep(time.Duration(rng.Int64N(int64(span))))
				whom := rng.IntN(3)
				for _, caller := range waiting {
					if whom > 0 {
						_ = caller.Cmd.Process.Kill() // it may have ended
					}
				}
				if whom < 2 {
					c.killDrivers()
				}
			}
			for i, caller := range waiting {
				c.believe(callers[i], caller.Wait())
			}
			if round == 0 {
				span = time.Since(began)
			}
			c.finish()
		})
	}
	t.Logf("figures: %d kills at random times among three callers of gate", rounds)
}
