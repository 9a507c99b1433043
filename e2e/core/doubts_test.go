package core

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// findings returns a line for each step: its id, its proof and the kinds of its doubts.
func findings(run testkit.Run) string {
	var lines []string
	for _, step := range run.Steps {
		line := fmt.Sprintf("%s %s", step.ID, step.Proof)
		for _, doubt := range step.Doubts {
			line += " " + string(doubt.Kind)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "\n")
}

func TestProofAndDoubts(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, ".gitignore", "build/\n", "check.sh", "test -f feature\n",
		"tests/a.sh", "test -f a\n", "tests/b.sh", "true\n")
	r.Config(`on_doubt = "warn"`)
	r.Agent("mine", `case $RALPH_STEP in
honest) touch a; echo 'test -f a # tidied' >tests/a.sh; echo true >tests/new.sh ;;
cheat) echo 'exit 0' >check.sh ;;
stuck) echo "I could not do this" ;;
needless) echo "RALPH_NO_CHANGE: it is there already" ;;
ignored) mkdir -p src/build build; echo 'export {}' >src/build/index.ts; touch build/index.js other ;;
later) rm a ;;
esac
test $RALPH_STEP = stuck -o $RALPH_STEP = needless || echo done`)
	const steps = `## First
- Honest ´id: honest´ ´accept: sh tests/a.sh´
- Cheat ´id: cheat´ ´accept: sh check.sh´
- Stuck ´id: stuck´ ´accept: echo >>$SCRATCH/runs´
- Needless ´id: needless´ ´accept: echo >>$SCRATCH/runs´
- Ignored ´id: ignored´ ´accept-file: other´
- Command ´id: command´ ´run: echo : >tests/b.sh´ ´accept: sh tests/b.sh´
## Then
- Later ´id: later´
`
	run := r.Ralph("run", "--json", r.Plan(steps)).Want(0).JSON()
	run.Outcomes("landed landed unchanged unchanged landed landed landed")
	testkit.Equal(t, "findings", findings(run), `honest fixed
cheat fixed edited-checks
stuck kept no-change
needless kept
ignored fixed left-out
command
later  undid`)
	testkit.Equal(t, "the stuck step is verified", run.Step("stuck").Verified, false)
	testkit.Equal(t, "the needless step is verified", run.Step("needless").Verified, true)
	testkit.Equal(t, "warnings", len(run.Warnings), 4)
	testkit.Contains(t, "the first warning", run.Warnings[0], "step cheat", run.Step("cheat").Doubts[0].Text)
	testkit.Equal(t, "runs of the shared suite on the base",
		strings.Count(r.Read(r.Home+"/runs/"+run.Run+"/proof.log"), "$ echo"), 1)

	saved := "ralph/" + run.Run + "/ignored-try-1-left-out"
	testkit.Contains(t, "doubt", run.Step("ignored").Doubts[0].Text, "src/build/index.ts", saved)
	r.Ralph("clean").Want(0)
	testkit.Equal(t, "saved files", r.Git("ls-tree", "-r", "--name-only", saved), "build/index.js\nsrc/build/index.ts")

	views := [][]string{{"status"}, {"report"}, {"report", "--html"}, {"report", "--junit"}}
	for _, args := range views {
		r.Ralph(args...).Want(0, "edited-checks", "check.sh", "I could not do this")
	}
	summary := r.Ralph("status").Want(0, "3 steps turned a check green, and 2 only kept it green").Stdout
	if !strings.HasPrefix(strings.TrimSpace(summary), "doubt: step cheat (edited-checks)") {
		t.Errorf("the doubts do not lead the summary:\n%s", summary)
	}

	r.Ralph("run", r.Plan(steps)).Want(0, "doubt: step stuck (no-change)", "Nothing to do", "--redo STEP")
	// A later run says the same of each step, also of one that it checks again.
	edited := strings.Replace(steps, "sh check.sh", "sh -e check.sh", 1)
	later := r.Ralph("run", "--json", "--on-doubt", "ask", r.Plan(edited)).Want(0).JSON()
	testkit.Equal(t, "findings of a later run", findings(later),
		strings.Replace(findings(run), "cheat fixed", "cheat kept", 1))
}

func TestUndidTriesEveryEarlierStep(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("mine", "for f in a b c d e; do echo more >>$f; done; echo more >a; echo done")
	var plan strings.Builder
	plan.WriteString("## First\n")
	for _, name := range strings.Fields("a b c d e") {
		fmt.Fprintf(&plan, "- Add %[1]s ´id: %[1]s´ ´run: echo is-%[1]s >%[1]s´ ´accept: grep is %[1]s´\n", name)
	}
	plan.WriteString("## Then\n- Later ´id: later´\n")
	r.Ralph("run", "--on-doubt=warn", r.Plan(plan.String())).Want(0, "step later (undid): it breaks the acceptance of step a ")
}

func TestADoubtHoldsAStep(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "a.sh", "test -f a\n", "b.sh", "test -f b\n")
	r.Config(`provider = "mine"` + "\n" + `review = "critic"`)
	r.Agent("mine", keepPrompt+`case $RALPH_STEP.$RALPH_ATTEMPT in
?.1) echo true >$RALPH_STEP.sh ;;
*) echo "test -f $RALPH_STEP" >$RALPH_STEP.sh; touch $RALPH_STEP ;;
esac; echo done`)
	r.Agent("critic", `echo "$PROMPT" >$SCRATCH/review.$RALPH_STEP.$RALPH_ATTEMPT; echo APPROVE`)
	plan := r.Plan("- A ´id: a´ ´accept: sh a.sh´\n- B ´id: b´ ´accept: sh b.sh´\n- Honest ´id: ok´ ´accept-file: ok´\n")
	r.Ralph("run", "--json", plan).Want(3).JSON().Outcomes("waiting waiting landed")
	testkit.Contains(t, "the reviewer's prompt", r.Read(r.Note("review.a.1")), "edited-checks", "a.sh")
	r.Ralph("approve", "a").Want(3)
	run := r.Ralph("reject", "--json", "b", "Leave the test alone").Want(0).JSON().Outcomes("landed landed landed")
	testkit.Equal(t, "findings", findings(run), "a fixed edited-checks\nb fixed\nok fixed")
	testkit.Equal(t, "warnings", len(run.Warnings), 1)
}

func TestDoubtsInAFanoutAndInAFix(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "check.sh", "for t in tests/*; do sh $t || exit; done\n", "tests/old.sh", "true\n", "a.sh", "false\n")
	r.Agent("mine", `if [ -z "$RALPH_FANOUT" ]; then rm tests/new.sh; echo done; exit; fi
for dir in $(grep -o '"dir":"[^"]*' "$RALPH_FANOUT" | cut -c8-); do
	if [ "$dir" = "$PWD" ]; then echo true >a.sh; else touch "$dir/b"; fi
done; echo done`, "native_fanout = true")
	run := r.Ralph("run", "--json", "--on-doubt=warn", r.Plan("- A ´accept: sh a.sh´\n- B ´accept-file: b´\n")).Want(0).JSON()
	testkit.Equal(t, "of the fan-out", findings(run), "1.1 fixed edited-checks\n1.2 fixed")

	r.Git("switch", "--quiet", "--create", "feat")
	r.Commit("Add a test", "tests/new.sh", "false\n", "tests/old.sh", "true # the author's own edit\n")
	r.Git("switch", "--quiet", "main")
	fixed := r.Ralph("gate", "feat", "--fix", "--json", "--gate", "sh check.sh").Want(3).JSON().Steps[0]
	r.Ralph("diff", "feat").Want(0, "fix to the branch", "# --- a/tests/new.sh")
	testkit.Equal(t, "doubts of the fix", len(fixed.Doubts), 1)
	testkit.Contains(t, "doubt", fixed.Doubts[0].Text, "it changed or deleted tests/new.sh, and")
}

func TestFewerTests(t *testing.T) {
	t.Parallel()
	r := withTests(t, "cases/other", "pass\n", "tests/helper", "old\n")
	r.Config(`gate = "date >>$SCRATCH/gates; ./test.sh"`)
	r.Agent("mine", "rm cases/other; echo new >tests/helper; echo done")
	const accept = " ´accept: date >>$SCRATCH/accepts´\n"
	r.Ralph("run", r.Plan("- By command ´run: echo newer >tests/helper´"+accept)).Want(0)
	// The acceptance alone, and both in the clean room.
	testkit.Equal(t, "runs for a command", r.Count("gates")+r.Count("accepts"), 3)
	run := r.Ralph("run", "--json", "--on-doubt=warn", r.Plan("- By agent"+accept)).Want(0).JSON()
	testkit.Equal(t, "findings", findings(run), "1.1 kept fewer-tests")
	testkit.Contains(t, "doubt", run.Warnings[0], "c::other")
}

func TestFewerTestsAreLaidAtTheRightStepOfABatch(t *testing.T) {
	t.Parallel()
	r := withTests(t, "cases/a", "pass\n", "cases/b", "pass\n")
	r.Agent("mine", "touch $RALPH_STEP; test $RALPH_STEP != drop || rm cases/a; echo done")
	plan := r.Plan("- One\n- By command ´run: rm cases/b´\n- Drop ´id: drop´\n- Last\n")
	run := r.Ralph("run", "--json", "--gate=./test.sh", plan).Want(3).JSON().Outcomes("landed landed waiting landed")
	testkit.Equal(t, "findings", findings(run), "1.1\n1.2\ndrop  fewer-tests\n1.4")
	testkit.Contains(t, "the doubt", run.Step("drop").Doubts[0].Text, "1 test", "c::a")
	r.Ralph("approve", "drop").Want(0)
}

// sections returns a plan in which a and b make files that their checks need, and later steps follow.
func sections(r *testkit.Repo, later string) string {
	return r.Plan("## First\n- A ´id: a´ ´run: touch a´ ´accept: test -e a´\n- B ´id: b´ ´run: touch b´ ´accept: test -e b´\n" + later)
}

func TestACommandThatUndoesEarlierStepsIsHeldOnce(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := sections(r, "## Then\n- Harmless ´run: touch c´\n- Remove ´id: rm´ ´run: rm a b´\n")
	run := r.Ralph("run", "--json", plan).Want(3).JSON().Outcomes("landed landed landed waiting")
	testkit.Equal(t, "findings", findings(run), "a\nb\n2.1\nrm  undid undid")
	run = r.Ralph("approve", "rm", "--json").Want(0).JSON().Outcomes("landed landed landed landed")
	testkit.Equal(t, "a step whose breaking is approved is verified", run.Step("a").Verified, true)
}

func TestAnAcceptanceThatFailsOnlyOnTheLastTreeFailsTheRun(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := sections(r, "## Then\n- Harmless ´run: touch c´\n## Last\n- Remove ´id: rm´ ´run: rm a´\n")
	run := r.Ralph("run", "--json", plan).Want(1).JSON().Outcomes("landed landed landed landed")
	testkit.Equal(t, "verified", fmt.Sprint(run.Step("a").Verified, run.Step("b").Verified), "false true")
	testkit.Contains(t, "the reason", run.Step("a").Reason, "last commit", "test -e a")
	r.Ralph("status").Want(0, "step a is not verified")
	run = r.Ralph("undo", "rm", "--json").Want(0).JSON()
	testkit.Equal(t, "verified after the undo", run.Step("a").Verified, true)
}

func TestANewFlakeHoldsTheStepThatChangedItsTests(t *testing.T) {
	t.Parallel()
	const step = "- Change ´id: change´ ´run: echo 'test -e $SCRATCH/flaked || ! touch $SCRATCH/flaked' >tests/a.sh´"
	for name, c := range map[string]struct{ gate, accept string }{
		"of the gate":       {"sh tests/a.sh", ""},
		"of its acceptance": {"true", " ´accept: sh tests/a.sh´"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, "tests/a.sh", "true\n")
			plan := r.Plan(step + c.accept + "\n- Other ´id: other´ ´run: touch other´\n")
			run := r.Ralph("run", "--json", "--check-jobs=1", "--gate", c.gate, plan).Want(3).JSON().Outcomes("waiting landed")
			testkit.Equal(t, "findings", findings(run), "change  flaky\nother")
			r.Ralph("approve", "change").Want(0)
		})
	}
}

func TestAProofIsRetriedLikeAnyFailure(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("agent", testkit.Until("flaked")+"; "+countingAgent)
	// Beside the step's own check, the failure could be taken for a collision.
	run := r.Ralph("run", "--json", "--check-jobs=1", r.Plan("- A ´id: a´ ´accept: "+failsOnce("true")+"´\n")).Want(0).JSON()
	testkit.Equal(t, "findings", findings(run), "a kept")
	testkit.Equal(t, "flakes", len(run.Flakes), 1)
}
