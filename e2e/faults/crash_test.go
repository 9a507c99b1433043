package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// a and b conflict, retry passes at its second try, bad never does, and count
// would add a second line if it were applied twice.
const crashPlan = `# Crash
- Add a. ´id: a´ ´accept: grep -qx a list´
- Add b. ´id: b´ ´accept: grep -qx b list´
- Try twice. ´id: retry´ ´accept: test "$(wc -l <retry)" -eq 2´
- Fail. ´id: bad´ ´accept: false´
- Count. ´id: count´ ´after: a, b´ ´run: grep -c . list >>count´
- Never. ´id: never´ ´after: bad´ ´run: touch never´
`

// The agent tells its task from its worktree, since RALPH_ATTEMPT also goes up
// after an interruption.
const crashAgent = `case $RALPH_STEP in
a | b)
	task=add; grep -q '^<<<' list && task=resolve
	{ grep -v '^[<=>]' list; echo $RALPH_STEP; } | sort -u >"$TMPDIR/list"; cat "$TMPDIR/list" >list ;;
*)
	echo line >>$RALPH_STEP; task=try$(grep -c . $RALPH_STEP) ;;
esac
echo "$RALPH_STEP-try-$RALPH_ATTEMPT $RALPH_STEP:$task" >>"$SCRATCH/calls"`

// A trial is one repository in which the crash plan runs until it has ended.
type trial struct {
	*testkit.Repo
	run    []string
	intact func()
	// cut holds the attempts that a kill caught before they had submitted.
	cut map[string]bool
	// stored is set once the run exists, and ended once it has its verdict.
	stored, ended bool
}

func newTrial(t *testing.T) *trial {
	r := testkit.New(t, "list", "0\n")
	r.Agent("agent", crashAgent)
	return &trial{Repo: r, intact: dirty(r), cut: map[string]bool{},
		run: []string{"run", r.Plan(crashPlan), "--provider=agent", "--attempts=2", "--gate=test -s list", "--json"}}
}

// next returns one of the two ways to go on.
func (tr *trial) next(rng *rand.Rand) []string {
	if tr.ended || tr.stored && rng.IntN(2) == 0 {
		return []string{"resume", "--json"}
	}
	return tr.run
}

// killAt runs ralph until its n-th failpoint, and reports whether it got there.
func (tr *trial) killAt(n int, args []string) bool {
	cmd := tr.Command(args...)
	cmd.Env = append(slices.Clone(cmd.Env), "RALPH_FAILPOINT="+strconv.Itoa(n))
	return tr.survey(tr.Launch(cmd).Wait())
}

// survey notes what a ralph has left, and reports whether it was killed.
func (tr *trial) survey(res testkit.Result) (killed bool) {
	tr.T.Log(res.Stderr)
	if res.Exit != -1 {
		res.Want(1)
	}
	status := tr.Ralph("status", "--json")
	if tr.stored = status.Exit != 2; tr.stored {
		run := status.JSON()
		tr.ended = run.State == "failed"
		branches := strings.Fields(tr.Git("for-each-ref", "--format=%(refname:lstrip=4)", "refs/heads/ralph"))
		for _, step := range run.Steps {
			if attempt := fmt.Sprintf("%s-try-%d", step.ID, step.Attempts); step.Phase == "working" && !slices.Contains(branches, attempt) {
				tr.cut[attempt] = true
			}
		}
	}
	return res.Exit == -1
}

// finish ends the run, and checks that no kill has left a trace.
func (tr *trial) finish(args []string) {
	t := tr.T
	res := tr.Ralph(args...)
	t.Log(res.Stderr)
	run := res.Want(1).JSON().Outcomes("landed landed landed failed landed skipped")
	testkit.Equal(t, "the warnings", strings.Join(run.Warnings, "\n"), "")
	testkit.Equal(t, "the tree", tr.Sh(`git diff --name-only mine main; git show main:list main:retry main:count`),
		"count\nlist\nretry\n0\na\nb\nline\nline\n3")
	testkit.Equal(t, "the landed steps", tr.Sh(`git log --format='%(trailers:key=Ralph-Step,valueonly,separator=%x2C)' mine..main | sort`), "a\nb\ncount\nretry")
	testkit.Equal(t, "the run's branch", tr.Git("rev-parse", run.Branch), tr.Git("rev-parse", "main"))
	testkit.Equal(t, "the failed step's work", tr.Git("show", run.Step("bad").Branch+":bad"), "line\nline")
	done := map[string]bool{}
	for line := range strings.Lines(tr.Read(tr.Note("calls"))) {
		if attempt, task, _ := strings.Cut(line, " "); done[task] {
			t.Fatalf("an agent did submitted work again:\n%s", tr.Read(tr.Note("calls")))
		} else if !tr.cut[attempt] {
			done[task] = true
		}
	}
	tr.intact()
	awaitNoProcess(tr.Repo)
	tr.Ralph("clean").Want(0)
	testkit.Equal(t, "what is left", tr.Sh(`git fsck --strict --no-dangling 2>&1; git worktree list | sed 1d
		find .git -name '*.lock' -o -name 'ralph-*'; find "$RALPH_HOME/worktrees" -mindepth 2 ! -name '*.lock'`), "")
}

// setting reads a number that scripts/soak sets.
func setting(t *testing.T, name string, fallback int) int {
	if os.Getenv(name) == "" {
		return fallback
	}
	n, err := strconv.Atoi(os.Getenv(name))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

func seeded(t *testing.T, stream int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(setting(t, "RALPH_SOAK_SEED", 1)), uint64(stream)))
}

func TestUndisturbedRunHasAConflictAndARetry(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	tr.finish(tr.run)
	testkit.Contains(t, "the calls", tr.Read(tr.Note("calls")), ":resolve")
	testkit.Equal(t, "the number of calls", tr.Count("calls"), 7)
}

// TestKillAtFailpoints goes through the failpoints in strides until a run
// outlasts them. A third of the resumes are killed too.
func TestKillAtFailpoints(t *testing.T) {
	t.Parallel()
	const lanes = 2
	stride := setting(t, "RALPH_SOAK_STRIDE", 24)
	var first, second atomic.Int64
	t.Cleanup(func() {
		if t.Logf("figures: %d runs and %d resumes killed at failpoints", first.Load(), second.Load()); first.Load() == 0 {
			t.Error("no failpoint was reached")
		}
	})
	for lane := range lanes {
		t.Run(fmt.Sprint("lane", lane), func(t *testing.T) {
			t.Parallel()
			for from, more := 1+lane*stride, true; more; from += lanes * stride {
				rng := seeded(t, from)
				n := from + rng.IntN(stride)
				more = false
				t.Run(strconv.Itoa(n), func(t *testing.T) {
					tr := newTrial(t)
					if more = tr.killAt(n, tr.run); more {
						first.Add(1)
					}
					if rng.IntN(3) == 0 && tr.killAt(1+rng.IntN(50), tr.next(rng)) {
						second.Add(1)
					}
					tr.finish(tr.next(rng))
				})
			}
		})
	}
}

// TestKillAtRandomTimes also catches git and the workers half way. Half of the
// kills take every process of the run, as when a container is stopped.
func TestKillAtRandomTimes(t *testing.T) {
	t.Parallel()
	undisturbed := newTrial(t)
	began := time.Now()
	undisturbed.Ralph(undisturbed.run...).Want(1)
	span := time.Since(began)
	kills, whole, runs := 0, 0, 0
	for want := setting(t, "RALPH_SOAK_KILLS", 3); kills < want && runs < 20*want; runs++ {
		t.Run(strconv.Itoa(runs), func(t *testing.T) {
			tr, rng := newTrial(t), seeded(t, runs)
			for i := 0; i < 3 && kills < want && !tr.ended; i++ {
				p, all := tr.Start(tr.next(rng)...), rng.IntN(2) == 0
				time.Sleep(time.Duration(rng.Int64N(int64(span) >> i)))
				_ = p.Cmd.Process.Kill() // it may have ended
				if all {
					for pid := range processes(tr.Repo) {
						_ = syscall.Kill(pid, syscall.SIGKILL)
					}
				}
				if tr.survey(p.Wait()) {
					if kills++; all {
						whole++
					}
				}
			}
			tr.finish(tr.next(rng))
		})
	}
	if t.Logf("figures: %d kills at random times in %d runs, %d of them of every process", kills, runs, whole); kills == 0 {
		t.Error("every run ended before its kill")
	}
}

func TestAKillHidesNoFaultOfAWorker(t *testing.T) {
	t.Parallel()
	// The worker's end is stored first, and then its worktree is saved.
	for _, n := range []int{1, 3, 5, 7, 9, 11} {
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Commit("Second", "second", "")
			r.Write(r.Note("bin/git"), `#!/bin/sh
if [ -e "$SCRATCH/ended" ] && echo >>"$SCRATCH/calls" && [ $(wc -l <"$SCRATCH/calls") -eq `+strconv.Itoa(n)+` ]; then kill -9 $PPID; exit 1; fi
exec '`+r.Sh("command -v git")+`' "$@"`)
			r.Env = append(r.Env, "PATH="+r.Note("bin")+":"+os.Getenv("PATH"))
			plan := r.Plan("- Work ´run: git checkout -q HEAD~1; touch work $SCRATCH/ended´")
			r.Ralph("run", "--attempts=1", plan)
			r.Write(r.Note("calls"), strings.Repeat("\n", 99))
			r.Ralph("resume").Want(1, "undid later commits")
		})
	}
}
