package core

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
)

// slowGate prints 100 lines, waits to be let go, and passes if the note "green" exists.
var slowGate = `seq -f 'line %g.' 100; touch $SCRATCH/began; ` + testkit.Until("go") + `; test -e $SCRATCH/green`

// learnsBase has a run check its base before any work starts.
const learnsBase = "allow_known_failures = true\njunit = [\"report.xml\"]"

func TestABaseCheckBeforeTheRunCanBeWatchedAndItsLogIsKept(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(learnsBase)
	plan := r.Plan("- A ´run: touch a´\n")
	running := r.Start("run", "--gate", slowGate, plan)
	r.AwaitNote("began")
	status := r.Ralph("status", "--json").Want(0).JSON().Outcomes("pending")
	testkit.Equal(t, "state", status.State, squad.RunRunning)
	testkit.Equal(t, "checking the base", status.CheckingBase, true)
	r.Ralph("status").Want(0, "It is checking main")
	r.Ralph("list").Want(0, status.Run)
	watching := r.Start("watch")
	following := r.Start("logs", "--merge", "--follow")
	r.Await("the views", func() bool {
		return strings.Contains(watching.Output(), "checking main") && strings.Contains(following.Output(), "line 100.")
	})

	r.Write(r.Note("go"), "")
	refusal := running.Wait().Want(2, "the gate is already red")
	watching.Wait().Want(2, "was refused", "the gate is already red")
	following.Wait().Want(0)
	log := regexp.MustCompile(`\S+merge\.log`).FindString(refusal.Stderr)
	testkit.Contains(t, "the log", r.Read(log), "line 1.", "line 100.")
	r.Ralph("logs", "--merge").Want(0, "line 1.")

	r.Ralph("list").Want(0, "no runs yet")
	r.Ralph("resume").Want(2, "no runs yet")
	r.Ralph("resume", status.Run).Want(2, "was refused")
	r.Ralph("retry", "--run", status.Run, "1.1").Want(2, "was refused")
	r.Write(r.Note("green"), "")
	again := r.Ralph("run", "--json", "--gate", slowGate, plan).Want(0).JSON().Outcomes("landed")
	testkit.Equal(t, "the refused run was resumed", again.Run == status.Run, false)
}

func TestStoppingARunInItsBaseCheck(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(learnsBase)
	plan := r.Plan("- A ´run: touch $SCRATCH/ran´\n")
	killed := r.Start("run", "--gate", slowGate, plan)
	r.AwaitNote("began")
	if err := killed.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	killed.Wait()
	r.Ralph("resume").Want(2, "no runs yet")

	r.Sh(`rm "$SCRATCH/began"`)
	canceled := r.Start("run", "--gate", slowGate, plan)
	r.AwaitNote("began")
	r.Ralph("cancel")
	canceled.Wait().Want(130, "was canceled")
	testkit.Equal(t, "the step ran", r.Exists(r.Note("ran")), false)
}

func TestABaseCheckThatTimesOutSaysWhatToDo(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", "--gate", "sleep 60", "--check-timeout", "100ms", r.Plan("- A ´run: touch a´\n")).
		Want(2, "pass --check-timeout 300ms", "`gate` is at fault", "merge.log")
}

func TestARedBaseCostsOneRoundOfAgents(t *testing.T) {
	t.Parallel()
	const gate = "test ! -e broken -a ! -e $SCRATCH/down"
	for name, c := range map[string]struct {
		breaks, mends, says string
		exit                int
	}{
		"a commit breaks it": {"touch broken; git add .; git commit -qm Break", "git revert --no-edit HEAD", "already red on main", 2},
		"a tool breaks":      {"touch $SCRATCH/down", "rm $SCRATCH/down", "no step is to blame", 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Config(`outage_wait = "0s"`)
			r.Agent("agent", countingAgent)
			r.Ralph("run", "--gate", gate, r.Plan("- First ´run: touch first´\n")).Want(0)
			r.Sh(c.breaks)
			r.Ralph("run", "--jobs=2", "--gate", gate, r.Plan("- A\n- B\n- C\n- D\n- E\n")).Want(c.exit, c.says)
			r.Ralph("resume").Want(c.exit, c.says)
			testkit.Equal(t, "calls while it is red", r.Count("calls"), 2)
			r.Sh(c.mends)
			r.Ralph("resume").Want(0, "5 landed")
			testkit.Equal(t, "calls in all", r.Count("calls"), 5)
		})
	}
}
