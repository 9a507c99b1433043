package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// neighbour returns another repository of the same user, with the same state folder.
func neighbour(r *testkit.Repo, name string) *testkit.Repo {
	other := *r
	other.Dir = r.Dir + "-" + name
	r.Git("clone", "--quiet", ".", other.Dir)
	return &other
}

// tickets counts the checks that run or wait.
func tickets(r *testkit.Repo) int {
	entries, _ := os.ReadDir(filepath.Join(r.Home, "checks"))
	return len(entries)
}

func TestEightRunsShareTheCheckSlots(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Write(r.Note("check"), "echo + >>$SCRATCH/checks; "+testkit.Until("go")+"; echo - >>$SCRATCH/checks")
	plan := r.Plan("- Work ´run: touch a´ ´accept: sh $SCRATCH/check´")
	var runs []*testkit.Process
	for i := range 8 {
		runs = append(runs, neighbour(r, fmt.Sprint(i)).Start("run", "--check-jobs=2", plan))
	}
	r.Await("two checks, and six more that wait", func() bool { return r.Count("checks") >= 2 && tickets(r) >= 8 })
	r.Write(r.Note("go"), "")
	for _, run := range runs {
		run.Wait().Want(0, "1 landed")
	}
	now, most := 0, 0
	for mark := range strings.FieldsSeq(r.Read(r.Note("checks"))) {
		now += map[string]int{"+": 1, "-": -1}[mark]
		most = max(most, now)
	}
	testkit.Equal(t, "the most checks at once", most, 2)
}

func TestACheckSlotIsFreedByAKillOrAStop(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Config("check_jobs = 1")
			other := neighbour(r, "other")
			holder := r.Start("run", r.Plan("- Hold ´run: touch a´ ´accept: touch $SCRATCH/held; sleep 1000´"))
			r.AwaitNote("held")
			plan := r.Plan("- Wait ´run: touch a´ ´accept: true´")
			waiter := other.Start("run", plan)
			r.Await("a second ticket", func() bool { return tickets(r) >= 2 })
			_ = waiter.Cmd.Process.Signal(syscall.SIGINT)
			waiter.Wait().Want(130)

			waiter = other.Start("run", plan)
			_ = holder.Cmd.Process.Signal(sig)
			waiter.Wait().Want(0, "1 landed")
		})
	}
}

func TestACheckMayRunRalph(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config("check_jobs = 1\ncontain = false")
	// Like many task runners, the script passes on only the variables that it knows.
	r.Write(r.Note("inner"), fmt.Sprintf("cd $(mktemp -d) && git clone -q %q . && echo '- Inner `run: touch b` `accept: test -e b`' |\n"+
		`env -i "PATH=$PATH" "HOME=$HOME" "RALPH_HOME=$RALPH_HOME" %q squad run -`, r.Dir, testkit.Binary()))
	r.Ralph("run", r.Plan("- Outer ´run: touch a´ ´accept: sh $SCRATCH/inner´")).Want(0, "1 landed")
}
