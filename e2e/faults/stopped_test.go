package faults

import (
	"syscall"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestStoppedTimeCountsAgainstNoLimit(t *testing.T) {
	if setting(t, "RALPH_SOAK_STRIDE", 0) == 0 {
		t.Skip("it has to outwait a limit: scripts/soak runs it")
	}
	t.Parallel()
	// The limit is far more than a loaded machine needs, and costs no work while it passes.
	const limit = 20 * time.Second
	r := testkit.New(t)
	r.Config("stall_timeout = '20s'\ntimeout = '20s'\ncheck_timeout = '20s'")
	r.Agent("agent", "touch $SCRATCH/working a; "+testkit.Until("continued"))
	plan := r.Plan("- Work ´accept-file: a´\n- Check ´run: touch b´ ´accept: touch $SCRATCH/checking; " + testkit.Until("continued") + "´")
	p := r.Start("run", "--json", "--attempts=1", "--jobs=2", plan)
	r.AwaitNote("working")
	r.AwaitNote("checking")
	signalAll := func(sig syscall.Signal) {
		for pid := range processes(r) {
			_ = syscall.Kill(pid, sig)
		}
		_ = p.Cmd.Process.Signal(sig)
	}
	signalAll(syscall.SIGSTOP)
	time.Sleep(limit + time.Second)
	signalAll(syscall.SIGCONT)
	r.Write(r.Note("continued"), "")
	p.Wait().Want(0).JSON().Outcomes("landed landed")
	testkit.Equal(t, "the limits that were met", r.Sh(`cat "$RALPH_HOME"/runs/*/*.log | grep -c 'timed out' || true`), "0")
}
