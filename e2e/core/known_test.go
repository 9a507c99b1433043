package core

import (
	"fmt"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestKnownFailuresAreExcusedUntilTheyAreMended(t *testing.T) {
	t.Parallel()
	r := withTests(t, "cases/old", "fail\n", "cases/older", "fail\n")
	r.Config(`gate = ["./test.sh"]`)
	r.Agent("mine", keepPrompt+"sed -i.old s/status/code/ test.sh; rm test.sh.old; echo done")
	const plan = `## First
- Harmless
- Mend ´run: echo pass >cases/old´
## Then
- Break it again ´run: echo fail >cases/old´ [approval]
- Break another ´run: echo fail >cases/good´
- Promise a mend ´run: touch promise´ ´accept: ./test.sh´
`
	r.Ralph("run", r.Plan("- Try ´run: touch try´\n")).Want(2, "2 failed tests: c::old, c::older", "--allow-known-failures")
	r.Ralph("run", "--allow-known-failures", "--attempts=1", r.Plan(plan)).
		Want(1, "Excused, and still failing: c::older\n", "no longer failing: c::old\n")
	testkit.Contains(t, "prompt", r.Read(r.Note("1.1.1")), "c::older")

	// This is another process, which has only the store to go by.
	run := r.Ralph("approve", "--json", "2.1").Want(1).JSON().Outcomes("landed landed failed failed failed")
	testkit.Equal(t, "doubts", len(run.Step("1.1").Doubts), 0)
	testkit.Contains(t, "reason", run.Step("2.1").Reason, "1 newly failed test: c::old")
	testkit.Contains(t, "reason", run.Step("2.2").Reason, "1 newly failed test: c::good")
	testkit.Contains(t, "reason", run.Step("2.3").Reason, "the check `./test.sh` exited 1")
	testkit.Equal(t, "known failures", fmt.Sprint(run.KnownFailures), "[{c::old ./test.sh false} {c::older ./test.sh true}]")

	r.Ralph("report").Want(0, "`c::older`: excused, and still failing")
	r.Ralph("report", "--html").Want(0, "<code>c::older</code>: excused, and still failing")
	r.Ralph("report", "--junit").Want(0, `name="c::older"`, `<skipped message="excused`)

	// A pass with excuses does not stand for a pass in a later run.
	r.Ralph("run", r.Plan("- Later ´run: touch later´\n")).Want(2, "already red")
}

func TestOnlyACompleteAndFreshReportExcuses(t *testing.T) {
	t.Parallel()
	r := withTests(t, "cases/old", "fail\n", "cases/right", "pass\n", "gate.sh", "./test.sh\n")
	r.Config(`gate = ["sh gate.sh"]
cache = ["out"]
check_retries = 0
allow_known_failures = true`)
	plan := r.Plan(`- Leave the old report ´run: echo 'exit 1' >gate.sh´
- Commit a report ´run: ./test.sh; : >.gitignore; mv out/junit.xml out/old.xml; echo 'exit 1' >gate.sh´
- Crash ´run: echo './test.sh; kill -SEGV $$' >gate.sh´
- Fail elsewhere ´run: echo pass >cases/old; echo './test.sh; exit 1' >gate.sh´
`)
	run := r.Ralph("run", "--json", "--attempts=1", plan).Want(1).JSON().Outcomes("failed failed failed failed")
	testkit.Contains(t, "reason", run.Step("1.1").Reason, "not excused: it wrote no report")
	testkit.Contains(t, "reason", run.Step("1.2").Reason, "not excused: it wrote no report")
	testkit.Contains(t, "reason", run.Step("1.3").Reason, "not excused: it did not run to its end")
	testkit.Contains(t, "reason", run.Step("1.4").Reason, "not excused: its report names no failed test")

	r.Ralph("run", "--gate=false", plan).Want(2, "already red", "it wrote no report")
	testkit.New(t).Ralph("run", "--allow-known-failures", plan).Want(2, "needs `junit`")
}

func TestAKnownFailureDoesNotTurnALostRaceIntoAFault(t *testing.T) {
	t.Parallel()
	r := withTests(t, "cases/old", "fail\n", "cases/right", "pass\n")
	r.Config(`gate = ["./test.sh", "test ! -e a -o ! -e b"]
check_retries = 0
allow_known_failures = true`)
	r.Agent("mine", `if test -e a; then rm b; touch c; else `+testkit.Until("landed")+`; touch b; fi; echo done`)
	r.Ralph("run", "--attempts=1", r.Plan(`- Mend ´id: a´ ´run: echo pass >cases/old; touch a´
- Tell ´after: a´ ´run: touch $SCRATCH/landed´
- Race
`)).Want(0, "it passes alone, but not merged")
}

func TestATestThatTheUserMendsDuringTheRunIsNoLongerExcused(t *testing.T) {
	t.Parallel()
	r := withTests(t, "cases/old", "fail\n", "cases/right", "pass\n", "gate.sh", "test ! -e breaks || echo fail >cases/old; ./test.sh\n")
	plan := r.Plan("- Break it ´run: " + waitsForUser + "; touch breaks´\n")
	running := r.Start("run", "--json", "--attempts=1", "--allow-known-failures", "--gate", "sh gate.sh", plan)
	r.AwaitNote("started")
	r.Commit("Mend", "cases/old", "pass\n")
	r.Write(r.Note("go"), "")
	run := running.Wait().Want(1).JSON().Outcomes("failed")
	testkit.Contains(t, "the reason", run.Steps[0].Reason, "failed test: c::old")
}
