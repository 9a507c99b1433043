//go:build linux || darwin

package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/ralph-squad/ralph/internal/base/lock"
)

// TestMain lets the test binary stand in for ralph, running one script.
func TestMain(m *testing.M) {
	script := os.Getenv("PROC_TEST_SCRIPT")
	if script == "" {
		os.Exit(m.Run())
	}
	held, err := lock.Try(os.Getenv("PROC_TEST_LOCK"))
	exit := 1
	if err == nil {
		exit, err = Run(context.Background(), Spec{Args: []string{"sh", "-c", script}, Stdout: os.Stdout, Hold: []*os.File{held.File()}})
	}
	if err != nil {
		fmt.Println(err)
	}
	os.Exit(exit)
}

func standIn(t *testing.T, script string) (cmd *exec.Cmd, lockPath string) {
	lockPath = filepath.Join(t.TempDir(), "lock")
	cmd = exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "PROC_TEST_SCRIPT="+script, "PROC_TEST_LOCK="+lockPath)
	return cmd, lockPath
}

// unruly leaves four processes that hold its output open, and prints their ids:
// a plain one, an orphan, one that ignores SIGTERM, and one in a new session.
const unruly = `sleep 600 & echo $!
(sleep 600 & echo $!)
trap '' TERM; sleep 600 & echo $!; trap - TERM
perl -MPOSIX -e 'pipe R, W; if ($p = fork) { close W; <R>; print "$p\n"; exit } setsid; exec "sleep", 600'
`

func readPids(t *testing.T, from io.Reader, count int) (pids []int) {
	t.Helper()
	for lines := bufio.NewScanner(from); len(pids) < count; {
		lines.Scan()
		pid, err := strconv.Atoi(lines.Text())
		if err != nil {
			t.Fatalf("after %v: %v", pids, err)
		}
		pids = append(pids, pid)
	}
	return pids
}

func living(pids ...int) []process {
	return slices.DeleteFunc(processes(), func(p process) bool { return p.dead || !slices.Contains(pids, p.pid) })
}

func wantDead(t *testing.T, pids ...int) {
	t.Helper()
	for _, p := range living(pids...) {
		t.Errorf("process %d of %v lives on", p.pid, pids)
		p.signal(syscall.SIGKILL)
	}
}

// begin runs a script in the background. The function waits for its end.
func begin(ctx context.Context, script string) (io.Reader, func() error) {
	r, w := io.Pipe()
	done := make(chan error, 1)
	go func() {
		_, err := Run(ctx, Spec{Args: []string{"sh", "-c", script}, Stdout: w})
		w.Close()
		done <- err
	}()
	return r, func() error { return <-done }
}

func TestTreeEndsWithItsCommand(t *testing.T) {
	t.Parallel()
	for _, writable := range [][]string{nil, {os.DevNull}} {
		out, exit := shell(t, Spec{Writable: writable}, unruly+"exit 5")
		wantDead(t, readPids(t, strings.NewReader(out), 4)...)
		if exit != 5 {
			t.Errorf("exit %d", exit)
		}
	}
}

func TestCancelAsksBeforeItKills(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancelCause(t.Context())
	out, wait := begin(ctx, unruly+"trap 'echo bye; exit' TERM; echo $$; wait")
	pids := readPids(t, out, 5)
	cause := errors.New("enough")
	cancel(cause)
	rest, _ := io.ReadAll(out)
	if err := wait(); !errors.Is(err, cause) || string(rest) != "bye\n" {
		t.Errorf("printed %q and returned %v", rest, err)
	}
	wantDead(t, pids...)
}

func TestTreeEndsWhenItsSupervisorIsKilled(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		out, wait := begin(t.Context(), "echo $PPID\n"+unruly+"wait")
		pids := readPids(t, out, 5)
		if err := syscall.Kill(pids[0], signal); err != nil {
			t.Fatal(err)
		}
		if err := wait(); !errors.Is(err, errSupervisor) {
			t.Errorf("%v: got %v", signal, err)
		}
		wantDead(t, pids...)
	}
}

// Not parallel, since another test could be using the supervisor.
func TestKilledIdleSupervisorIsReplaced(t *testing.T) {
	for range 20 {
		out, _ := shell(t, Spec{}, "echo $PPID")
		if err := syscall.Kill(readPids(t, strings.NewReader(out), 1)[0], syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTreeEndsWhenWeAreKilledAndLocksLastUntilThen(t *testing.T) {
	t.Parallel()
	cmd, path := standIn(t, unruly+"echo $$; wait")
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pids := readPids(t, out, 5)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	held, err := lock.Wait(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	held.Release()
	wantDead(t, pids...)
}

func TestNoTerminalEvenWhenWeHaveOne(t *testing.T) {
	t.Parallel()
	cmd, _ := standIn(t, `(: </dev/tty) || [ -t 0 ] || [ -t 1 ] || [ -t 2 ] || exit 42`)
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Skip(err)
	}
	defer terminal.Close()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 42 {
		t.Errorf("the command found a terminal: %v", err)
	}
}

func sleeper(t *testing.T, env ...string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", "echo $$; read line")
	cmd.Env = env
	_, _ = cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	readPids(t, out, 1)
	return cmd
}

func TestReusedPidIsNotSignalled(t *testing.T) {
	t.Parallel()
	cmd := sleeper(t)
	now := living(cmd.Process.Pid)[0]
	earlier := now
	earlier.start--
	earlier.signal(syscall.SIGKILL)
	now.signal(syscall.SIGTERM)
	_ = cmd.Wait()
	if got := cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != syscall.SIGTERM {
		t.Errorf("it died of %v", got)
	}
}

func TestSweepAndAwait(t *testing.T) {
	t.Parallel()
	marker := "PROC_TEST_MARK=" + t.TempDir()
	marked, other := sleeper(t, marker).Process.Pid, sleeper(t, marker+"2").Process.Pid
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Await(ended, marker); !errors.Is(err, context.Canceled) || len(living(marked)) != 1 {
		t.Errorf("Await returned %v beside a living process", err)
	}
	if n := Sweep(marker); n != 1 || len(living(other)) != 1 {
		t.Errorf("swept %d", n)
	}
	wantDead(t, marked)
	if err := Await(ended, marker); err != nil {
		t.Error(err)
	}
}
