package faults

import (
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// The first attempt ignores polite signals and never ends by itself.
const stubborn = `echo $RALPH_ATTEMPT >work; [ $RALPH_ATTEMPT -gt 1 ] && exit
trap '' INT TERM HUP; sleep 1000 & touch "$SCRATCH/started"; wait`

func startInGroup(r *testkit.Repo, args ...string) (p *testkit.Process, signal func(syscall.Signal)) {
	cmd := r.Command(args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// A terminal signals the whole group.
	return r.Launch(cmd), func(s syscall.Signal) { _ = syscall.Kill(-cmd.Process.Pid, s) }
}

func TestASignalSavesTheWork(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Agent("agent", stubborn)
			p, signal := startInGroup(r, "run", "--json", "--attempts=1", r.Plan("- Work ´accept: test -s work´"))
			r.AwaitNote("started")
			signal(sig)
			run := p.Wait().Want(130).JSON().Outcomes("pending")
			testkit.Equal(t, "the processes left", commands(r, "sleep"), 0)
			testkit.Equal(t, "the saved work", r.Git("show", run.Step("1.1").Branch+":work"), "1")
			r.Ralph("resume", "--json").Want(0).JSON().Outcomes("landed")
		})
	}
}

func TestASignalDuringEachKindOfCommand(t *testing.T) {
	t.Parallel()
	const hangs = `{ test -e "$SCRATCH/signalled" || { touch "$SCRATCH/started"; sleep 1000; }; }`
	for name, config := range map[string]string{
		"set-up":       `setup = ['` + hangs + `']`,
		"merge gate":   `merge_gate = ['` + hangs + `']`,
		"step check":   `gate = ['test ! -e a || ` + hangs + `']`,
		"merged check": `gate = ['test ! -e a -o ! -e b || ` + hangs + `']`,
	} {
		for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
			t.Run(name+" "+sig.String(), func(t *testing.T) {
				t.Parallel()
				r := testkit.New(t)
				r.Config(config)
				plan := r.Plan("- A ´run: touch a; echo >>$SCRATCH/runs´\n- B ´run: touch b´\n")
				p, signal := startInGroup(r, "run", "--attempts=1", plan)
				r.AwaitNote("started")
				signal(sig)
				p.Wait().Want(map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGKILL: -1}[sig])
				awaitNoProcess(r)
				r.Write(r.Note("signalled"), "")
				r.Ralph("run", "--json", "--attempts=1", plan).Want(0).JSON().Outcomes("landed landed")
				testkit.Equal(t, "runs of the worker", r.Count("runs"), 1)
			})
		}
	}
}

func TestAKillEndsTheWorkersAndNoOneElse(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("agent", `pwd >"$SCRATCH/dir"; `+stubborn)
	p := r.Start("run", r.Plan("- Work ´accept: test -s work´"))
	r.AwaitNote("started")
	// The user has a shell open in the worktree, to look at the work.
	shell := exec.Command("cat")
	shell.Dir = strings.TrimSpace(r.Read(r.Note("dir")))
	keyboard, _ := shell.StdinPipe()
	bystander := r.Launch(shell)
	_ = p.Cmd.Process.Kill()
	p.Wait()
	awaitNoProcess(r)
	testkit.Equal(t, "the state", string(r.Ralph("status", "--json").JSON().State), "interrupted")
	theirs := ".git/refs/heads/theirs.lock"
	r.Write(theirs, "")
	run := r.Ralph("resume", "--json").Want(0).JSON().Outcomes("landed")
	testkit.Equal(t, "the saved work", r.Git("show", "ralph/"+run.Run+"/1.1-try-1:work"), "1")
	testkit.Equal(t, "another's lock is kept", r.Exists(theirs), true)
	keyboard.Close()
	bystander.Wait().Want(0)
}

func TestATreeEndsWithItsCommand(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("setsid is not installed")
	}
	r := testkit.New(t)
	// One child holds the output pipe, and one has left its session, parent and environment.
	r.Commit("Add a script", "litter", `#!/bin/sh
test -z "$(for pid in $(cat "$SCRATCH/pids"); do kill -0 $pid 2>/dev/null && echo alive; done)" || exit 1
sleep 1000 & echo $! >>"$SCRATCH/pids"
(setsid env -i sh -c 'trap "" TERM; sleep 1000' >/dev/null 2>&1 & echo $! >>"$SCRATCH/pids")`)
	r.Write(r.Note("pids"), "")
	r.Ralph("run", "--attempts=1", r.Plan("- Work ´run: ./litter && touch a´ ´accept: ./litter´ ´accept: ./litter again´")).Want(0)
	// Two for the worker, and two for each check: in its own worktree and in the clean room.
	testkit.Equal(t, "the children", r.Count("pids"), 10)
	testkit.Equal(t, "those alive", r.Sh(`for pid in $(cat "$SCRATCH/pids"); do ! kill -0 $pid 2>/dev/null || echo $pid; done`), "")
}

func TestAGigabyteOfOutput(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Env = append(r.Env, "API_TOKEN=keeps-the-masker-at-work")
	size := "500000000"
	if testing.Short() || raceEnabled() {
		size = "20000000"
	}
	r.Agent("agent", `yes 'a line of output' | head -c `+size+`; head -c `+size+` /dev/zero | tr '\0' x; echo; echo the end; touch a`)
	p := r.Start("run", r.Plan("- Work ´accept-file: a´"))
	p.Wait().Want(0)
	peak := p.Cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if runtime.GOOS == "darwin" {
		peak >>= 10
	}
	if t.Logf("peak memory: %d MB", peak); peak > 150 && !raceEnabled() {
		t.Error("memory grows with the output")
	}
	testkit.Equal(t, "large files", r.Sh(`find "$RALPH_HOME" -size +10000k`), "")
	r.Ralph("logs", "1.1").Want(0, "the end")
}
