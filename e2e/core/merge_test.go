package core

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
)

func atOneAndEightJobs(t *testing.T, test func(t *testing.T, jobs string)) {
	t.Parallel()
	for _, jobs := range []string{"1", "8"} {
		t.Run("jobs "+jobs, func(t *testing.T) {
			t.Parallel()
			test(t, jobs)
		})
	}
}

func TestStepsThatBreakTheGateTogether(t *testing.T) {
	atOneAndEightJobs(t, func(t *testing.T, jobs string) {
		const gate = `if [ -e a ] && [ -e b ]; then echo a and b "clash"; exit 1; fi`
		r := testkit.New(t)
		r.Agent("mine", keepPrompt+`
case $PROMPT in
*"a and b clash"*) ls >"$SCRATCH/seen"; mv "$RALPH_STEP" "$RALPH_STEP.mended" ;;
*) touch "$RALPH_STEP" ;;
esac; echo done`)
		run := r.Ralph("run", "--json", "--jobs", jobs, "--gate", gate, r.Plan("- A ´id: a´\n- B ´id: b´\n- C ´id: c´\n")).
			Want(0).JSON().Outcomes("landed landed landed")
		testkit.Equal(t, "attempts", run.Step("a").Attempts+run.Step("b").Attempts, 3)
		testkit.Contains(t, "the retry's worktree", r.Read(r.Note("seen")), "a\n", "b\n")
		neverRed(r, gate)

		r = testkit.New(t)
		r.Ralph("run", "--jobs", jobs, "--gate", gate, r.Plan("- A ´run: touch a´\n- B ´run: touch b´\n")).Want(1)
		testkit.Equal(t, "exactly one landed", r.Exists("a"), !r.Exists("b"))
		neverRed(r, gate)
	})
}

func TestAStepThatBreaksASiblingsCheck(t *testing.T) {
	atOneAndEightJobs(t, func(t *testing.T, jobs string) {
		r := testkit.New(t, "limit", "10\n")
		r.Agent("mine", keepPrompt+`
case $RALPH_STEP.$RALPH_ATTEMPT in
1.1.1) echo 5 >use ;;
1.2.1) echo 1 >limit ;;
1.2.2) cat use >limit ;;
esac; echo done`)
		const fits = `test $(cat use) -le $(cat limit) || { echo over the "limit"; false; }`
		run := r.Ralph("run", "--json", "--jobs", jobs, inOneBatch, r.Plan("- Use ´accept: "+fits+"´\n- Lower ´accept: test $(cat limit) -lt 10´\n")).
			Want(0).JSON().Outcomes("landed landed")
		testkit.Equal(t, "attempts", run.Step("1.2").Attempts, 2)
		testkit.Contains(t, "prompt", r.Read(r.Note("1.2.2")), "1.1, whose check it breaks", "over the limit")
		neverRed(r, "test ! -e use || "+fits)
	})
}

func TestLandedChecksBindUntilADependentLands(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", "--json", "--attempts", "1", "--on-doubt=warn", r.Plan(`
- Shim ´id: shim´ ´run: touch shim´ ´accept: test -e shim´
- Keep ´id: keep´ ´run: touch keep´ ´accept: test -e keep´
- Drop the shim ´id: drop´ ´after: shim´ ´run: rm shim´ ´accept: test ! -e shim´
- Look ´id: look´ ´after: keep´ ´run: touch "$SCRATCH/kept"´
- Wait ´id: wait´ ´after: drop´ ´run: `+testkit.Until("kept")+`; touch waited´
- Drop what it does not depend on ´after: wait´ ´run: rm keep´
`)).Want(1).JSON().Outcomes("landed landed landed unchanged landed failed")
}

func TestConflicts(t *testing.T) {
	atOneAndEightJobs(t, func(t *testing.T, jobs string) {
		plan := "- A ´id: a´ ´accept: grep a line´\n- B ´id: b´ ´accept: grep b line´\n"
		// Whichever is second works on the base of the first, and so conflicts.
		const first = `[ $RALPH_ATTEMPT = 1 ] && { echo $RALPH_STEP >line; echo done; exit; }` + "\n"
		r := testkit.New(t, "line", "-\n")
		r.Agent("mine", keepPrompt+first+`cp line "$SCRATCH/seen"; echo ab >line; echo done`)
		r.Ralph("run", "--json", "--jobs", jobs, inOneBatch, r.Plan(plan)).Want(0).JSON().Outcomes("landed landed")
		testkit.Equal(t, "line", r.Read("line"), "ab\n")
		testkit.Contains(t, "the retry's file", r.Read(r.Note("seen")), "<<<<<<<", "a\n=======\nb\n")
		testkit.Contains(t, "prompt", r.Read(r.Note("b.2")), "conflicts with a in line", "Conflicts to resolve")

		for _, careless := range []string{"true", "sed -e '/^[<>]/d' line >new; mv new line"} {
			r = testkit.New(t, "line", "-\n")
			r.Agent("mine", first+careless+"; echo resolved")
			run := r.Ralph("run", "--json", "--jobs", jobs, "--attempts", "2", inOneBatch, r.Plan(plan)).Want(1).JSON().Outcomes("landed failed")
			testkit.Contains(t, "reason", run.Step("b").Reason, "conflict markers are left at line:")
			testkit.Equal(t, "line", r.Read("line"), "a\n")
		}
	})
}

func TestCommandsThatConflictRunAgain(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "list", "start\n")
	var plan strings.Builder
	for i := range 6 {
		fmt.Fprintf(&plan, "- Add %d ´run: echo %[1]d >>list´ ´accept: grep %[1]d list´\n", i)
	}
	r.Ralph("run", "--attempts", "1", "--jobs", "8", r.Plan(plan.String())).Want(0)
	testkit.Equal(t, "list", r.Sh("sort list | tr '\\n' ' '"), "0 1 2 3 4 5 start")
}

func TestChecksGrowLinearly(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	var plan strings.Builder
	for i := range 40 {
		fmt.Fprintf(&plan, "- Step %d ´run: touch f%[1]d´ ´accept: echo >>$SCRATCH/checks; test -e f%[1]d´\n", i)
	}
	r.Ralph("run", "--jobs", "8", r.Plan(plan.String())).Want(0, "40 landed")
	if n := r.Count("checks"); n < 79 || n > 240 {
		t.Errorf("%d checks ran", n)
	}
}

func TestBisectionIsLogarithmic(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	var plan strings.Builder
	for i := range 32 {
		fmt.Fprintf(&plan, "- Step %d ´run: touch f%[1]d´\n", i)
	}
	// Only trees of two steps or more count, and only one that holds f3 and f21 fails.
	const gate = `set -- f*; [ $# -lt 2 ] && exit; if [ -e f3 ] && [ -e f21 ]; then echo >>$SCRATCH/red; false; else echo >>$SCRATCH/green; fi`
	res := r.Ralph("run", "--attempts", "1", "--jobs", "8", "--check-jobs", "1", "--gate", gate, r.Plan(plan.String())).Want(1, "31 landed, 1 failed")
	// A slow machine lands in several batches, each with a run of its own.
	further := r.Count("red") + r.Count("green") - strings.Count(res.Stdout, "merged, as")
	// Five runs find the step, and each of its two attempts has four for retries and a control. The
	// step alone counts too, if others had landed when it began.
	if further > 5+2*4+1 || r.Count("red") == 0 {
		t.Errorf("%d further runs of the gate found the culprit\n%s", further, res.Stdout)
	}
}

func TestTheCleanRoomRunsASuiteOnceOnACommit(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", "--gate", "echo >>$SCRATCH/checks", r.Plan("1. One ´run: touch a´\n2. Nothing ´run: true´\n")).Want(0)
	testkit.Equal(t, "runs, on the one new tree", r.Count("checks"), 1)
}

func TestRedBase(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	const gate = "test -e mended || { echo still broken; false; }"
	plan := r.Plan("1. Other ´run: touch other´\n2. Mend ´run: touch mended´\n")
	r.Ralph("run", "--gate", gate, plan).Want(2, "already red on main", "still broken", "--allow-red-base")
	testkit.Equal(t, "the run", r.Ralph("status", "--json").JSON().Outcomes("waiting pending").State, squad.RunWaiting)
	r.Ralph("run", "--json", "--gate", gate, "--allow-red-base", plan).Want(0).JSON().Outcomes("landed landed")
	testkit.Equal(t, "moves of main", len(strings.Fields(r.Git("reflog", "show", "--format=%H", "main"))), 2)

	r = testkit.New(t)
	base := r.Git("rev-parse", "main")
	r.Ralph("run", "--json", "--gate", gate, "--allow-red-base", r.Plan("1. Other ´run: touch other´\n2. Not mend ´run: touch x´\n")).
		Want(1, "still broken").JSON().Outcomes("ready failed")
	r.Ralph("land").Want(1, "the gate is still red")
	testkit.Equal(t, "main", r.Git("rev-parse", "main"), base)
}

// Light checks run in a row on a merged tree. One that only there leaves a file,
// or changes one, must still hide nothing from the next.
func TestAMergedCheckSeesNothingThatAnotherLeft(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ leaves, sees string }{
		"a new file":             {"touch junk", "test -e junk"},
		"a file that goes again": {"touch junk", "rm junk"},
		"a changed file":         {"echo junk >README.md", "grep junk README.md"},
		"a temporary file":       {"touch $TMPDIR/junk", "test -e $TMPDIR/junk"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			plan := "- Leave ´run: touch a´ ´accept: test ! -e b || " + c.leaves + "´\n- Lean ´run: touch b´ ´accept: test ! -e a || " + c.sees + "´\n"
			for i := range 4 {
				plan += fmt.Sprintf("- Other ´run: touch f%d´ ´accept: test -e f%[1]d´\n", i)
			}
			r.Ralph("run", "--attempts=1", "--jobs=8", r.Plan(plan)).Want(1, "5 landed, 1 failed")
		})
	}
}

func TestAFailedStepsAttributesMergeNothing(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "file", "0\n")
	r.Agent("agent", `echo $RALPH_STEP >file; echo done`)
	r.Ralph("run", "--json", "--jobs=1", "--attempts=1", r.Plan("- Y\n- Z\n- X ´run: echo '* merge=union' >.gitattributes´ ´accept: false´")).Want(1)
	testkit.Equal(t, "the lines of the file", strings.Count(r.Read("file"), "\n"), 1)
}
