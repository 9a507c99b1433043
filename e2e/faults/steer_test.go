package faults

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// slow keeps a run live until the note "go" exists.
var slow = `touch slow "$SCRATCH/started"; ` + testkit.Until("go")

func awaitOutcome(r *testkit.Repo, step, outcome string) {
	r.T.Helper()
	r.Await(step+" "+outcome, func() bool { return string(r.Ralph("status", "--json").JSON().Step(step).Outcome) == outcome })
}

// each runs a test on a live run, on one that was interrupted and on one that was killed.
func each(t *testing.T, test func(t *testing.T, r *testkit.Repo, stop func(*testkit.Process) (live bool))) {
	t.Parallel()
	for name, sig := range map[string]syscall.Signal{"live": 0, "interrupted": syscall.SIGTERM, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, testkit.New(t), func(p *testkit.Process) bool {
				if sig != 0 {
					_ = p.Cmd.Process.Signal(sig)
					p.Wait()
				}
				return sig == 0
			})
		})
	}
}

func TestRetry(t *testing.T) {
	each(t, func(_ *testing.T, r *testkit.Repo, stop func(*testkit.Process) bool) {
		p := r.Start("run", "--attempts=1", r.Plan("- A ´run: cp $SCRATCH/mended a´\n- B ´after: 1.1´ ´run: cp a b´\n- Slow ´run: "+slow+"´"))
		r.AwaitNote("started")
		awaitOutcome(r, "1.2", "skipped")
		live := stop(p)
		r.Ralph("retry", "1.2").Want(2, "depends on 1.1")
		r.Ralph("retry", "1.3").Want(2, "has not failed")
		r.Write(r.Note("mended"), "")
		retry := r.Start("retry", "1.1")
		awaitOutcome(r, "1.1", "landed")
		r.Write(r.Note("go"), "")
		if retry.Wait().Want(0); live {
			p.Wait().Want(0)
		}
		r.Ralph("status", "--json").JSON().Outcomes("landed landed landed")
	})
}

func TestCancelAStep(t *testing.T) {
	each(t, func(t *testing.T, r *testkit.Repo, stop func(*testkit.Process) bool) {
		p := r.Start("run", r.Plan("1. Slow ´run: "+slow+"´\n2. Next ´run: touch next´"))
		r.AwaitNote("started")
		live := stop(p)
		if r.Ralph("cancel", "1.1").Want(0); live {
			p.Wait().Want(1)
		}
		step := r.Ralph("status", "--json").JSON().Outcomes("failed skipped").Step("1.1")
		testkit.Equal(t, "the saved work", r.Git("diff", "--name-only", "main", step.Branch), "slow")
		r.Write(r.Note("go"), "")
		r.Ralph("retry", "--json", "1.1").Want(0).JSON().Outcomes("landed landed")
	})
}

func TestCancelTheRun(t *testing.T) {
	each(t, func(t *testing.T, r *testkit.Repo, stop func(*testkit.Process) bool) {
		plan := r.Plan("1. First ´run: echo >>first´\n2. Slow ´run: " + slow + "´")
		p := r.Start("run", plan)
		r.AwaitNote("started")
		awaitOutcome(r, "1.1", "landed")
		live := stop(p)
		if r.Ralph("cancel").Want(0); live {
			p.Wait().Want(130)
		}
		awaitNoProcess(r)
		step := r.Ralph("status", "--json").JSON().Outcomes("landed skipped").Step("1.2")
		r.Ralph("resume").Want(2, "was canceled")
		r.Ralph("clean").Want(0)
		testkit.Equal(t, "the saved work", r.Git("diff", "--name-only", "main", step.Branch), "slow")
		r.Write(r.Note("go"), "")
		r.Ralph("run", plan).Want(0)
		testkit.Equal(t, "the first step's file", r.Read("first"), "\n")
	})
}

func TestLand(t *testing.T) {
	each(t, func(t *testing.T, r *testkit.Repo, stop func(*testkit.Process) bool) {
		p := r.Start("run", "--no-land", r.Plan("1. First ´run: echo >>first´\n2. Slow ´run: "+slow+"´"))
		r.AwaitNote("started")
		live := stop(p)
		r.Commit("Mine", "mine", "")
		r.Ralph("land").Want(map[bool]int{true: 0, false: 3}[live])
		awaitOutcome(r, "1.1", "landed")
		if r.Write(r.Note("go"), ""); !live {
			p = r.Start("resume")
		}
		p.Wait().Want(0)
		testkit.Equal(t, "the history", r.Git("log", "--format=%s"), "Slow\nFirst\nMine\nStart")
	})
}

func TestTwoProcessesNeverDriveOneRun(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan("- Slow ´run: echo >>$SCRATCH/runs; " + slow + "´")
	p := r.Start("run", plan)
	r.AwaitNote("started")
	r.Ralph("run", plan).Want(2, "running already")
	r.Ralph("resume").Want(2, "running already")
	r.Ralph("clean", "--force").Want(0)
	_ = p.Cmd.Process.Kill()
	p.Wait()
	rivals := []*testkit.Process{r.Start("resume"), r.Start("run", plan), r.Start("resume"), r.Start("resume")}
	r.Await("all but one to be refused", func() bool {
		return len(slices.DeleteFunc(slices.Clone(rivals), func(p *testkit.Process) bool { return strings.Contains(p.Output(), "running already") })) == 1
	})
	r.Write(r.Note("go"), "")
	exits := 0
	for _, rival := range rivals {
		exits += rival.Wait().Exit
	}
	testkit.Equal(t, "the sum of the exit codes", exits, 6)
	testkit.Equal(t, "runs of the worker", r.Count("runs"), 2)
}

func TestRunsAtOnce(t *testing.T) {
	t.Parallel()
	r, other := testkit.New(t), testkit.New(t)
	other.Env = r.Env
	var runs []*testkit.Process
	for i, repo := range []*testkit.Repo{r, r, r, other} {
		var plan strings.Builder
		for step := range 3 {
			fmt.Fprintf(&plan, "- Step `run: pwd >>$SCRATCH/dirs; echo $RALPH_PORT >>$SCRATCH/ports; %s; echo >>f%d%d`\n", testkit.Until("go"), i, step)
		}
		path := r.Note(fmt.Sprint(i, ".md"))
		r.Write(path, plan.String())
		runs = append(runs, repo.Start("run", "--gate=git rev-parse HEAD^{tree} >>$SCRATCH/checked", path))
	}
	r.Await("every worker", func() bool { return r.Count("ports") == 12 })
	testkit.Equal(t, "shared worktrees and ports", r.Sh(`sort "$SCRATCH/dirs" "$SCRATCH/ports" | uniq -d`), "")
	r.Write(r.Note("go"), "")
	for _, p := range runs {
		p.Wait().Want(0)
	}
	testkit.Equal(t, "the files", r.Sh(`cat f* | grep -c ''; git status --porcelain`), "9")
	testkit.Equal(t, "the other's files", other.Sh(`echo f*`), "f30 f31 f32")
	trees := strings.Fields(r.Git("reflog", "--format=%T", "main"))
	for _, tree := range trees[:len(trees)-1] { // the last is the base's
		testkit.Contains(t, "the checked trees", r.Read(r.Note("checked")), tree)
	}
}

// The stand-in for git holds each fast-forward until the other has come, or has had ample time to.
func TestRunsThatLandAtOnceLeaveTheCheckoutClean(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Write(r.Note("bin/git"), `#!/bin/sh
case "$*" in *--ff-only*)
	mkdir "$SCRATCH/landing" || touch "$SCRATCH/overlap"
	for i in $(seq 50); do [ -e "$SCRATCH/overlap" ] || sleep 0.01; done
	rmdir "$SCRATCH/landing" ;;
esac
exec '`+r.Sh("command -v git")+`' "$@"`)
	r.Env = append(r.Env, "PATH="+r.Note("bin")+":"+os.Getenv("PATH"))
	var runs []*testkit.Process
	for _, name := range []string{"a", "b", "c"} {
		r.Write(r.Note(name+".md"), "- Add `run: touch "+name+" $SCRATCH/"+name+"; "+testkit.Until("a")+"; "+testkit.Until("b")+"; "+testkit.Until("c")+"`")
		runs = append(runs, r.Start("run", r.Note(name+".md")))
	}
	for _, run := range runs {
		run.Wait().Want(0)
	}
	testkit.Equal(t, "two landings overlapped", r.Exists(r.Note("overlap")), false)
	testkit.Equal(t, "the checkout", r.Sh("git status --porcelain; ls | xargs"), "README.md a b c")
}

func TestLandAfterACancel(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", "--no-land", r.Plan("- A ´run: touch a´\n- B ´run: true´ [approval]")).Want(3)
	r.Ralph("cancel").Want(0)
	r.Ralph("land").Want(0, "1 landed")
}
