package environment

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// withCounter returns a repository in which `$COUNTER serve` and `$COUNTER count` work.
func withCounter(t *testing.T, files ...string) *testkit.Repo {
	t.Parallel()
	r := testkit.New(t, files...)
	r.Env = append(r.Env, "COUNTER="+testkit.Counter(""))
	return r
}

// awaitServicesGone waits until no process that is noted in $SCRATCH/pids runs.
func awaitServicesGone(r *testkit.Repo) {
	for pid := range strings.FieldsSeq(r.Read(r.Note("pids"))) {
		r.Await("a service to end", func() bool { return r.Sh("kill -0 "+pid+" 2>/dev/null || echo gone") == "gone" })
	}
}

func TestEachWorkerAndSuiteHasItsOwnServices(t *testing.T) {
	r := withCounter(t)
	r.Config(`services = [
	  "mkdir $TMPDIR/data && echo $$ >>$SCRATCH/pids && exec $COUNTER serve",
	  "test ! -e dump.rdb || exit; touch service.pid; trap 'touch dump.rdb' TERM; $COUNTER serve & wait",
	]
	gate = ["test $($COUNTER count) = 1", "test $($COUNTER count) = 2", "test $(RALPH_PORT=$((RALPH_PORT+1)) $COUNTER count) = 1"]`)
	plan := ""
	for _, steps := range []string{"a b", "b a"} {
		own, other, _ := strings.Cut(steps, " ")
		plan += fmt.Sprintf("- Work ´run: $COUNTER count >%s; touch $SCRATCH/%[1]s; %s´ ´accept: test $($COUNTER count) = 1´\n",
			own, testkit.Until(other))
	}
	r.Ralph("run", "--attempts=1", "--check-retries=0", r.Plan(plan)).Want(0, "2 landed")
	testkit.Equal(t, "what has landed", r.Git("grep", "", "main"), "main:README.md:# Test\nmain:a:1\nmain:b:1")
	testkit.Equal(t, "the files", r.Sh("git ls-files | xargs"), "README.md a b")
	awaitServicesGone(r)
}

func TestAServiceThatFailsIsNamed(t *testing.T) {
	r := withCounter(t, "serve.sh", "echo $$ >$TMPDIR/../service; exec $COUNTER serve\n")
	r.Config(`services = ["sh serve.sh"]
	gate = ["$COUNTER count"]`)
	plan := r.Plan("- Break ´run: echo 'echo no database; exit 3' >serve.sh´\n- Good ´run: touch a´")
	run := r.Ralph("run", "--json", "--attempts=1", plan).Want(1).JSON().Outcomes("failed landed")
	testkit.Contains(t, "the reason", run.Step("1.1").Reason, "the service `sh serve.sh` exited 3 before it was ready", "no database")

	// Ralph removes the service's own folder once it knows of its end.
	const kill = `kill $(cat $TMPDIR/service); until [ "$(ls $TMPDIR)" = service ]; do sleep 0.02; done; false`
	plan = r.Plan("- More ´run: touch b´")
	r.Ralph("run", "--check-retries=0", "--gate", kill, plan).Want(2, "the service `sh serve.sh` exited 143 while it was needed")

	r.Commit("Detach", "serve.sh", "true &\n")
	r.Ralph("run", plan).Want(2, "exited 0 before it was ready", "stay in the foreground")
	r.Commit("Use another port", "serve.sh", "sleep 1000\n")
	r.Ralph("run", "--check-retries=0", "--check-timeout=100ms", plan).Want(2, "did not answer on $RALPH_PORT")
}

func TestServicesEndWithAKilledRun(t *testing.T) {
	r := withCounter(t)
	r.Config(`services = ["echo $$ >>$SCRATCH/pids; exec $COUNTER serve"]`)
	p := r.Start("run", r.Plan("- Work ´run: touch $SCRATCH/working; sleep 1000´"))
	r.AwaitNote("working")
	_ = p.Cmd.Process.Signal(syscall.SIGKILL)
	p.Wait()
	if r.Count("pids") == 0 {
		t.Error("no service has started")
	}
	awaitServicesGone(r)
}

func TestAtMostNineServices(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config("services = [" + strings.Repeat("'true',", 10) + "]")
	r.Ralph("run", r.Plan("- Work ´run: touch a´")).Want(2, "at most 9")
}
