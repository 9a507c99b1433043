package refactor

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const (
	checker = "sh check.sh"
	// reportBad has a finding for each line that starts with "bad".
	reportBad = `grep -Hn ^bad $(git ls-files '*.src') /dev/null | sed 's/:bad/: error: bad/'`
	mend      = `sed s/bad/good/ "$RALPH_STEP" >tmp; mv tmp "$RALPH_STEP"; echo mended`
)

// linted returns a repository whose checker prints what a script does, and fails if that is anything.
func linted(t *testing.T, report, agent string, files ...string) *testkit.Repo {
	t.Parallel()
	script := "git rev-parse HEAD^{tree} >>$SCRATCH/checked\n! {\n" + report + "\n} | grep .\n"
	r := testkit.New(t, append(files, "check.sh", script)...)
	r.Agent("agent", "echo $RALPH_STEP >>$SCRATCH/called\n"+agent)
	return r
}

func TestFixCallsAnAgentForEachFileAndChecksEachTreeOnce(t *testing.T) {
	var files []string
	for i := range 24 {
		files = append(files, fmt.Sprintf("%02d.src", i), "bad one\nbad two\n")
	}
	r := linted(t, reportBad, `echo "$PROMPT" >$SCRATCH/$RALPH_STEP.prompt; cp $RALPH_FINDINGS $SCRATCH/$RALPH_STEP.json; `+mend, files...)
	run := r.Ralph("fix", checker, "--json").Want(0, "round 1: 48 findings, and 24 steps", "0 of 48 findings left").JSON()
	run.Outcomes("unchanged" + strings.Repeat(" landed", 24))
	testkit.Equal(t, "agent calls", r.Count("called"), 24)
	testkit.Equal(t, "trees that were checked twice", r.Sh("sort $SCRATCH/checked | uniq -d"), "")
	if runs := r.Count("checked"); runs > 12 {
		t.Errorf("the command ran %d times", runs)
	}
	testkit.Equal(t, "verified", run.Step("fix").Verified && run.Step("07.src").Verified, true)
	testkit.Equal(t, "the count", fmt.Sprint(*run.Step("fix").Findings), "{1 48 0}")
	testkit.Contains(t, "the prompt", r.Read(r.Note("07.src.prompt")), "07.src:2: bad two")
	testkit.Contains(t, "the JSON", r.Read(r.Note("07.src.json")), `"file": "07.src"`, `"line": 2`)
	r.Ralph("report").Want(0, "0 of 48 findings left")
	r.Ralph("report", "--html").Want(0, "0 of 48 findings left")
	r.Ralph("evidence", "07.src").Want(0, "no findings in its files")
	r.Ralph("fix", checker, "--json").Want(0).JSON().Outcomes("unchanged")
	testkit.Equal(t, "agent calls", r.Count("called"), 24)
}

func TestAFailureWithNoFindingIsAnError(t *testing.T) {
	r := linted(t, "echo the licence has expired", mend)
	r.Ralph("fix", checker).Want(1, "printed no finding", "the licence has expired")
	r.Ralph("fix", checker, "--print").Want(2, "the licence has expired")
	testkit.Equal(t, "agent calls", r.Count("called"), 0)
}

func TestLateFindingsGoToTheNextRound(t *testing.T) {
	r := linted(t, reportBad+" | head -1", mend, "a.src", "bad\n", "b.src", "bad\n")
	run := r.Ralph("fix", checker, "--attempts=1", "--json").Want(0, "round 2").JSON().Outcomes("unchanged landed landed")
	testkit.Equal(t, "attempts", run.Step("a.src").Attempts, 1)
}

func TestFurtherFindingsInItsOwnFileCostAStepNoAttempt(t *testing.T) {
	r := linted(t, reportBad+" | head -1", `line=$(sed -n 's/.*"line": \([0-9]*\).*/\1/p' $RALPH_FINDINGS)
sed "${line}s/bad/good/" a.src >tmp; mv tmp a.src`, "a.src", "bad one\nbad two\n")
	r.Ralph("fix", checker, "--attempts=1", "--json").Want(0, "now reports 1 finding").JSON().Outcomes("unchanged landed")
}

func TestAFindingInAFinishedFile(t *testing.T) {
	for name, c := range map[string]struct{ inB, outcomes string }{
		"blames the step that caused it":                {"bad", "failed landed failed"},
		"blames nobody if a syntax error had hidden it": {"bad syntax error", "unchanged landed landed landed"},
	} {
		t.Run(name, func(t *testing.T) {
			r := linted(t, reportBad+"\nif grep -q good b.src && ! grep -q again a.src; then echo a.src:1: error: wrong type; fi",
				"grep -q 'wrong type' $RALPH_FINDINGS && [ $RALPH_STEP != b.src ] && { echo again >>a.src; exit; }\n"+mend,
				"a.src", "bad\n", "b.src", c.inB+"\n")
			run := r.Ralph("fix", checker, "--order=serial", "--attempts=1", "--json").JSON().Outcomes(c.outcomes)
			if b := run.Step("b.src"); b.Outcome == "failed" {
				testkit.Contains(t, "the reason", b.Reason, "newly reports 1 finding in a.src")
			}
		})
	}
}

func TestAStepThatHidesOtherFindingsCompletesNobody(t *testing.T) {
	for name, hidden := range map[string]string{"a syntax error": "a.src:1: error: syntax error", "a crash": "out of memory"} {
		t.Run(name, func(t *testing.T) {
			r := linted(t, "if grep -q broken a.src; then echo "+hidden+"; else "+reportBad+"; fi",
				`case $PROMPT in *"Try harder"*) echo good >$RALPH_STEP; exit ;; esac
case $RALPH_STEP in a.src) echo broken >a.src ;; b.src) echo idle >>b.src ;; *) `+mend+` ;; esac`,
				"a.src", "bad\n", "b.src", "bad\n", "c.src", "bad\n")
			run := r.Ralph("fix", checker, "--attempts=1", "--json").Want(1, "2 findings left").JSON().Outcomes("failed failed failed landed")
			testkit.Contains(t, "the reason", run.Step("a.src").Reason, strings.TrimPrefix(hidden, "a.src:1: error: "))

			r.Ralph("retry", "fix", "--hint=Try harder", "--json").Want(0).JSON().Outcomes("unchanged landed landed landed")
		})
	}
}

func TestFindingsThatNoAgentShouldMendAreNamed(t *testing.T) {
	r := linted(t, "mkdir -p out; touch out/x.src; echo out/x.src:1: error: bad; echo /usr/include/y.h:1: error: bad\n"+reportBad, mend,
		".gitignore", "out\n", "a.src", "bad\n", "gen.src", "// Code generated by hand. DO NOT EDIT.\nbad\n")
	r.Ralph("fix", checker, "--json").
		Want(1, "gen.src is generated", "out/x.src is ignored", "y.h is outside the repository").JSON().Outcomes("failed landed")
}

func TestFixByFolderFromASubfolderWithACommand(t *testing.T) {
	r := linted(t, reportBad, "exit 1", "web/x/a.src", "bad\n", "web/x/b.src", "bad\n", "web/y/a.src", "bad\n", "x/a.src", "bad\n")
	args := []string{"-C", "web", "fix", "sh ../check.sh", "--by=dir", `--run=test -s $RALPH_FINDINGS && for f in {}*; do echo good >$f; done`}
	r.Write(r.Note("plan.md"), r.Ralph(append(args, "--print")...).Want(0, "web/x/b.src:1: bad").Stdout)
	testkit.Equal(t, "the printed steps", r.Ralph("plan", "--json", r.Note("plan.md")).Want(0).JSON().IDs(), "web/x web/y fix")
	testkit.Equal(t, "the steps", r.Ralph(append(args, "--json")...).Want(0).JSON().IDs(), "fix web/x web/y")
	testkit.Equal(t, "the files", r.Sh("cat web/*/* x/*"), "good\ngood\ngood\nbad")
}

func TestAFindingsStepIsExpandedWhenItsTurnComes(t *testing.T) {
	r := linted(t, reportBad, `echo "$PROMPT" >$SCRATCH/prompt; `+mend)
	plan := r.Plan("1. Add it ´run: echo bad >a.src´\n2. Use kind words ´findings: sh check.sh´\n3. End ´run: cp a.src end´\n")
	r.Ralph("run", plan, "--json").Want(0).JSON().Outcomes("landed unchanged landed landed")
	testkit.Equal(t, "what the last step saw", r.Read("end"), "good\n")
	testkit.Contains(t, "the prompt", r.Read(r.Note("prompt")), "Use kind words")
	r.Ralph("run", plan).Want(0, "Nothing to do")
	r.Ralph("undo", "1.3", "a.src").Want(0)
	r.Ralph("run", plan).Want(0)
	testkit.Equal(t, "the file", r.Read("a.src"), "good\n")
}

func TestAStoppedFixGoesOn(t *testing.T) {
	r := linted(t, reportBad, "[ $RALPH_STEP = b.src ] && { touch $SCRATCH/began; "+testkit.Until("go")+"; }\n"+mend,
		"a.src", "bad\n", "b.src", "bad\n")
	args := []string{"fix", checker, "--order=serial", "--json"}
	first := r.Start(args...)
	r.AwaitNote("began")
	r.Ralph("status").Want(0, "1 of 2 findings left")
	if err := first.Cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	id := first.Wait().Want(130).JSON().Run
	r.Write(r.Note("go"), "")
	testkit.Equal(t, "the run", r.Ralph(args...).Want(0).JSON().Outcomes("unchanged landed landed").Run, id)
	testkit.Equal(t, "the calls", r.Read(r.Note("called")), "a.src\nb.src\nb.src\n")
}

func TestNoAgentIsCalledForAFileThatOtherWorkHasMended(t *testing.T) {
	r := linted(t, reportBad+"\ngrep -q bad a.src && echo b.src:1: error: follows", mend, "a.src", "bad\n", "b.src", "\n")
	r.Ralph("fix", checker, "--canary=1", "--json").Want(0).JSON().Outcomes("unchanged landed unchanged")
	testkit.Equal(t, "agent calls", r.Count("called"), 1)
}

func TestSilencingIsInDoubt(t *testing.T) {
	r := linted(t, "grep -q strict.*false tsconfig.json || "+reportBad, `case $RALPH_STEP in
a.src) echo '// @ts-ignore' >a.src ;;
b.src) rm b.src ;;
c.src) echo '{"strict": false}' >tsconfig.json ;;
d.src) echo 'good # noqa' >d.src ;;
esac`, "a.src", "bad\n", "b.src", "bad\n", "c.src", "bad\n", "d.src", "bad # noqa\n", "tsconfig.json", `{"strict": true}`)
	run := r.Ralph("fix", checker, "--paths=tsconfig.json", "--json").Want(3).JSON().Outcomes("pending waiting waiting waiting landed")
	for id, want := range map[string]string{"a.src": "`@ts-ignore` to a.src", "b.src": "deleted", "c.src": "tsconfig.json adds"} {
		testkit.Contains(t, "the doubts of "+id, fmt.Sprint(run.Step(id).Doubts), "silenced", want)
	}
}

func TestMendingATestThatIsTheStepsItemRaisesNoDoubt(t *testing.T) {
	r := linted(t, reportBad, mend, "tests/a.src", "bad\n")
	args := []string{"each", "tests/*", "--prompt=Mend {}", "--accept=" + checker, "--no-land", "--json"}
	r.Ralph(append(args, "--gate=true")...).Want(0).JSON().Outcomes("ready")
	r.Ralph(append(args, "--again", "--gate=! git diff --quiet $RALPH_BASE -- tests || [ -z \"$RALPH_STEP\" ]")...).Want(3, "edited-checks")
}

func TestAPromptHasALimitHoweverManyFindingsThereAre(t *testing.T) {
	r := linted(t, reportBad, `echo "$PROMPT" >$SCRATCH/prompt; grep -c '"line"' $RALPH_FINDINGS >$SCRATCH/given; echo >>a.src`,
		"a.src", strings.Repeat("bad, and a long line at that\n", 3000))
	r.Ralph("fix", checker, "--attempts=2").Want(1)
	testkit.Equal(t, "the findings as JSON", r.Read(r.Note("given")), "3000\n")
	if size := len(r.Read(r.Note("prompt"))); size > 16<<10 {
		t.Errorf("the prompt has %d bytes", size)
	}
}

func TestTwentyThousandFindingsArePlanned(t *testing.T) {
	r := linted(t, reportBad, mend)
	for i := range 2000 {
		r.Write(fmt.Sprintf("%d/%d.src", i%40, i), strings.Repeat("bad\n", 10))
	}
	r.Sh("git add . && git -c gc.auto=0 commit --quiet --message Many")
	began := time.Now()
	printed := r.Ralph("fix", checker, "--print").Want(0).Stdout
	t.Logf("planned in %s", time.Since(began))
	testkit.Equal(t, "steps", strings.Count(printed, "The findings:"), 2000)
	testkit.Equal(t, "findings", strings.Count(printed, ": bad"), 20000)
}
