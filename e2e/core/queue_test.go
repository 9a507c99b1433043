package core

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// countingAgent makes a file named after its step, and counts its calls.
const countingAgent = `echo >>$SCRATCH/calls; touch $RALPH_STEP; echo done`

// failsOnce returns a command that fails the first time that a condition holds.
func failsOnce(condition string) string {
	return fmt.Sprintf(`if %s && mkdir $SCRATCH/flaked; then exit 1; fi`, condition)
}

func TestAFlakeBlamesNobody(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ when, step, plan string }{
		"on the base":        {"test ! -e a -a ! -e b", "", "- A ´id: a´\n- B ´id: b´\n"},
		"with one step":      {"test -e b", "b", "1. A ´id: a´\n2. B ´id: b´\n"},
		"on the merged tree": {"test -e a -a -e b", "", "- A ´id: a´\n- B ´id: b´\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Agent("agent", countingAgent)
			gate := failsOnce(c.when)
			run := r.Ralph("run", "--json", "--gate", gate, "--merge-gate", "true", r.Plan(c.plan)).
				Want(0).JSON().Outcomes("landed landed")
			testkit.Equal(t, "calls", r.Count("calls"), 2)
			testkit.Equal(t, "flakes", len(run.Flakes), 1)
			testkit.Equal(t, "the flake", run.Flakes[0].Command+run.Flakes[0].Step, gate+c.step)
			pointedOut := strings.Contains(strings.Join(run.Warnings, "\n"), "step b may have brought a new flake")
			testkit.Equal(t, "the step is pointed out", pointedOut, c.step == "b")
			if c.step != "" {
				r.Ralph("status").Want(0, "flaky: ")
				r.Ralph("report").Want(0, "**Flaky:**")
				testkit.Contains(t, "doctor", r.Ralph("doctor").Stdout, "is flaky")
			}
		})
	}
}

func TestNoRetries(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", "--check-retries=0", "--gate", failsOnce("true"), r.Plan("- A ´run: touch a´\n")).Want(1, "1 failed")
}

func TestStepsWaitForAService(t *testing.T) {
	t.Parallel()
	const up = "test ! -e $SCRATCH/down"
	for name, c := range map[string]struct{ gate, accept, acceptB string }{
		"that the gate needs":              {up, "true", "true"},
		"that a landed step's check needs": {"true", up, up + " -a -e b"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Config(`outage_wait = "0s"`)
			r.Agent("agent", `test $RALPH_STEP = a || touch $SCRATCH/down; `+countingAgent)
			plan := r.Plan("- A ´id: a´ ´accept: " + c.accept + "´\n- Wait ´id: w´ ´after: a´ ´run: true´\n" +
				"- B ´id: b´ ´after: x´ ´accept: " + c.acceptB + "´\n- C ´id: c´ ´after: x´\n" +
				"- X ´id: x´ ´run: " + testkit.Until("go") + "´\n")
			process := r.Start("run", "--json", "--gate", c.gate, plan)
			r.Await("a to land", func() bool { return r.Exists("a") })
			r.Write(r.Note("go"), "")
			run := process.Wait().Want(3).JSON()
			testkit.Contains(t, "the reason", run.Step("b").Reason, "no step is to blame", up)
			r.Sh("rm $SCRATCH/down")
			run = r.Ralph("resume", "--json").Want(0).JSON().Outcomes("landed unchanged landed landed unchanged")
			testkit.Equal(t, "calls", r.Count("calls"), 3)
			testkit.Equal(t, "flakes", len(run.Flakes), 0)
		})
	}
}

func TestAStepWaitsForAServiceThatOnlyItsOwnCheckNeeds(t *testing.T) {
	t.Parallel()
	const up = "test ! -e $SCRATCH/down"
	const goDown = "mkdir $SCRATCH/went 2>/dev/null && touch $SCRATCH/down"
	for name, c := range map[string]struct{ agent, accept string }{
		"the check passed on the base": {
			agent:  "if test $RALPH_STEP = a; then " + testkit.Until("asked") + "; " + goDown + "; fi",
			accept: up + " && touch $SCRATCH/asked",
		},
		"the check passed on the step's work": {
			agent:  "true",
			accept: up + " && test -e a && { " + goDown + "; true; }",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Config("outage_wait = \"0s\"\ncheck_retries = 0")
			r.Agent("agent", c.agent+"; "+countingAgent)
			plan := r.Plan("- A ´id: a´ ´accept: " + c.accept + "´\n- B ´id: b´\n")
			run := r.Ralph("run", "--json", plan).Want(3).JSON().Outcomes("waiting landed")
			testkit.Contains(t, "the reason", run.Step("a").Reason, "no step is to blame", "where it passed before")
			r.Ralph("resume").Want(3, "where it passed before")
			r.Sh("rm $SCRATCH/down")
			r.Ralph("resume", "--json").Want(0).JSON().Outcomes("landed landed")
			testkit.Equal(t, "calls", r.Count("calls"), 2)
		})
	}
}

func TestARunOutlastsAShortOutage(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(`outage_wait = "10m"`)
	r.Agent("agent", testkit.Until("checked")+`; touch $SCRATCH/down; `+countingAgent)
	process := r.Start("run", "--gate", "test ! -e $SCRATCH/down && touch $SCRATCH/checked", r.Plan("- A\n"))
	r.Await("the warning", func() bool { return strings.Contains(process.Output(), "the cause is outside the run") })
	r.Sh("rm $SCRATCH/down")
	process.Wait().Want(0, "1 landed")
	testkit.Equal(t, "calls", r.Count("calls"), 1)
}

func TestACheckThatIsTooSlowWithoutTheStepCostsNoAttempt(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("agent", countingAgent)
	plan := r.Plan("- A ´id: a´ ´accept: sleep 0.5; test -e $SCRATCH/may-end || sleep 600´\n")
	r.Ralph("run", "--check-timeout=100ms", "--check-retries=0", plan).Want(3, "resume --check-timeout")
	r.Write(r.Note("may-end"), "")
	r.Ralph("retry", "a", "--check-timeout=5m").Want(0, "1 landed")
	testkit.Equal(t, "calls", r.Count("calls"), 1)
}

func TestSpoiltCachesBlameNoStep(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, ".gitignore", "cache\n")
	r.Config(`cache = ["cache"]`)
	r.Agent("agent", `mkdir -p cache; touch cache/spoilt; `+countingAgent)
	r.Ralph("run", "--attempts=1", r.Plan("- A ´accept: test ! -e cache/spoilt´\n")).Want(0, "1 landed")
}

func TestOnlyARunThatPaysAgentsChecksItsBase(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("agent", keepPrompt+countingAgent)
	const slow = "echo >>$SCRATCH/slow"
	r.Ralph("run", "--merge-gate", slow, r.Plan("- A ´id: a´\n- B\n- C\n")).Want(0)
	testkit.Equal(t, "slow runs, with the base's", r.Count("slow"), 2)
	testkit.Contains(t, "the prompt", r.Read(r.Note("a.1")), slow)
	r.Commit("Mine", "mine", "")
	r.Ralph("run", "--merge-gate", slow, r.Plan("- D ´run: touch d´\n- E ´run: touch e´\n")).Want(0)
	testkit.Equal(t, "slow runs", r.Count("slow"), 3)
	r.Ralph("report").Want(0, "Passed on that commit:\n\n- `"+slow)
}

func TestACommandThatAlwaysBreaksTheGateIsJudgedOnce(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan("- Break ´run: echo >>$SCRATCH/runs; touch broken´\n")
	r.Ralph("run", "--gate", "echo >>$SCRATCH/gates; echo it is $((6*7)); test ! -e broken", plan).Want(1, "same work again")
	testkit.Equal(t, "runs of the command, and of the gate", fmt.Sprint(r.Count("runs"), r.Count("gates")), "2 4")
	r.Ralph("logs", "1.1").Want(0, "it is 42")
	r.Ralph("retry", "1.1").Want(1)
	testkit.Equal(t, "runs of the gate, once a person has asked", r.Count("gates"), 8)
}

func TestChecksThatCollideBlameNobody(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	// The first check keeps the port until another runs into it, and so does one of the two that run at once.
	r.Write(r.Note("test.sh"), `cd $SCRATCH
mkdir port || { touch port/collided; exit 1; }
if mkdir first || { grep -q 'twice at once' $RALPH_HOME/runs/*/*.log && mkdir pair; }; then
	until test -e port/collided; do sleep 0.02; done
fi
mv port "$(mktemp -d freed.XXXXXX)"`)
	step := "- Work ´run: echo >>$SCRATCH/runs; touch $RALPH_STEP´ ´accept: RALPH_HOME=" + r.Home + " sh $SCRATCH/test.sh´\n"
	run := r.Ralph("run", "--json", "--gate=true", "--check-jobs=2", r.Plan(step+step)).Want(0).JSON().Outcomes("landed landed")
	testkit.Contains(t, "the warnings", strings.Join(run.Warnings, "\n"), "collides with other checks")
	testkit.Equal(t, "runs, and flakes", fmt.Sprint(r.Count("runs"), len(run.Flakes)), "2 0")
}

func TestStepsThatTakeTheSameNumberAllLand(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("agent", `echo >>$SCRATCH/calls; rm -f m*-$RALPH_STEP; touch m$(ls | grep -c '^m')-$RALPH_STEP; echo done`)
	const unique = `test -z "$(ls | grep '^m' | cut -d- -f1 | uniq -d)"`
	r.Ralph("run", "--attempts=1", "--jobs=8", "--gate", unique, r.Plan("- A\n- B\n- C\n- D\n")).Want(0, "4 landed")
	if calls := r.Count("calls"); calls > 7 {
		t.Errorf("there were %d calls", calls)
	}
}

func TestTwoRunsTakeTurns(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Write(r.Note("slow.md"), "- Slow `run: touch slow`\n")
	gate := "test -e slow || exit 0; echo >>$SCRATCH/checked; " + testkit.Until("go")
	slow := r.Start("run", "--gate", gate, r.Note("slow.md"))
	r.AwaitNote("checked")
	quick := r.Start("run", r.Plan("- Quick ´run: touch quick´\n"))
	r.Await("the quick run to wait", func() bool { return strings.Contains(quick.Output(), "waiting for its turn") })
	r.Write(r.Note("go"), "")
	slow.Wait().Want(0)
	quick.Wait().Want(0)
	testkit.Equal(t, "checks of the slow run", r.Count("checked"), 1)
}
