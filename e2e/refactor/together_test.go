package refactor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// agree is a gate that passes only if lib and its users hold the same version.
const agree = `echo >>"$SCRATCH/gates"; for f in use/*; do cmp lib $f || exit 1; done`

const upgrade = `## Upgrade [together]
- Upgrade lib ´id: lib´ ´run: echo 2 >lib´ ´accept: grep 2 lib´
- Upgrade a ´id: a´ ´after: lib´ ´run: cp lib use/a´ ´accept: cmp lib use/a´
`

const upgradeB = "- Upgrade b ´id: b´ ´after: lib´ ´run: cp lib use/b´ ´accept: cmp lib use/b´\n"

func versioned(t *testing.T) *testkit.Repo {
	t.Parallel()
	r := testkit.New(t, "lib", "1\n", "use/a", "1\n", "use/b", "1\n")
	r.Config(fmt.Sprintf("gate = [%q]", agree))
	return r
}

func wantSubjects(r *testkit.Repo, newestFirst ...string) {
	r.T.Helper()
	testkit.Equal(r.T, "the commits", r.Git("log", "--format=%s", "main"), strings.Join(newestFirst, "\n"))
}

func TestAChangedSignatureLandsAsOneCommit(t *testing.T) {
	t.Parallel()
	files := []string{
		"go.mod", "module example.com/m\n\ngo 1.21\n",
		"util/util.go", "package util\n\nfunc Rank(name string, n int) int { return len(name) + n }\n",
	}
	for _, p := range []string{"a", "b", "c"} {
		files = append(files, p+"/use.go",
			"package "+p+"\n\nimport \"example.com/m/util\"\n\nvar X = util.Rank(\"x\", 1)\n")
	}
	r := testkit.New(t, files...)
	r.Agent("mine", `echo "$PROMPT" >"$SCRATCH/prompt-$RALPH_STEP"; echo >>"$SCRATCH/calls"
case $RALPH_STEP in
util) sed -i.old 's/name string, n int/n int, name string/' util/util.go; rm util/*.old ;;
a|b|c) grep -q 'n int, name' util/util.go && sed -i.old 's/"x", 1/1, "x"/' $RALPH_STEP/use.go; rm $RALPH_STEP/*.old ;;
esac; echo RALPH_NO_CHANGE: I am done`)
	plan := "## Swap the arguments [together]\n- Swap them ´id: util´ ´paths: util/**´ ´accept: go build ./util´\n"
	caller := func(p string) string {
		return fmt.Sprintf("- Update %s ´id: %[1]s´ ´after: util´ ´paths: %[1]s/**´ ´accept: go build ./%[1]s´\n", p)
	}
	plan += caller("a") + caller("b")

	run := r.Ralph("run", "--json", "--attempts", "1", "--gate", "go build ./...", r.Plan(plan)).
		Want(1).JSON().Outcomes("skipped skipped skipped failed")
	wantSubjects(r, "Start")
	testkit.Contains(t, "the reason", run.Step("together").Reason, "c/use.go")
	testkit.Contains(t, "the repair's prompt", r.Read(r.Note("prompt-together")), "cannot land", "c/use.go", "Swap them")
	testkit.Equal(t, "a member is asked for the gate", strings.Contains(r.Read(r.Note("prompt-a")), "./..."), false)
	testkit.Equal(t, "verified", run.Step("util").Verified, false)
	testkit.Equal(t, "agent calls", r.Count("calls"), 4)

	run = r.Ralph("run", "--json", "--gate", "go build ./...", r.Plan(plan+caller("c"))).
		Want(0).JSON().Outcomes("landed landed landed landed landed")
	wantSubjects(r, "Swap the arguments", "Start")
	testkit.Equal(t, "agent calls", r.Count("calls"), 5)
	for _, step := range run.Steps {
		testkit.Equal(t, "commit", step.Commit, r.Git("rev-parse", "main"))
		testkit.Equal(t, "verified", step.Verified, true)
		testkit.Contains(t, "trailers", r.Git("log", "-1", "--format=%(trailers)")+"\n", "Ralph-Step: "+step.ID+"\n")
	}
	r.Sh(`git clone -q . "$SCRATCH/fresh"; cd "$SCRATCH/fresh"; go build ./...`)
}

func TestAStepThatBreaksOnlyOtherFilesFailsAtOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		output, flag string
		atOnce       bool
	}{
		"a compiler's error":    {"use/a:3:9: too few arguments", "--plain", true},
		"before a batch":        {"use/a(3,9): error TS2554: too few arguments", "--hold", true},
		"an error in its paths": {"use/a:3:9: too few arguments\nlib:1:1: undefined", "--plain", false},
		"a test that fails":     {"use/a:3: AssertionError", "--plain", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := versioned(t)
			r.Write(r.Note("output"), c.output+"\n")
			r.Agent("mine", "echo 2 >>lib; echo done")
			gate := `cmp -s lib use/a || { cat "$SCRATCH/output"; false; }`
			step := r.Ralph("run", "--json", "--attempts=2", c.flag, "--gate", gate, r.Plan("- Upgrade ´paths: lib´")).
				Want(1).JSON().Steps[0]
			testkit.Equal(t, "it had one attempt", step.Attempts == 1, c.atOnce)
			testkit.Equal(t, "it names [together]", strings.Contains(step.Reason, "[together]"), c.atOnce)
		})
	}
}

func TestOtherStepsGoOnBesideASection(t *testing.T) {
	r := versioned(t)
	p := r.Start("run", "--json", r.Plan(upgrade+
		"- Upgrade b ´id: b´ ´after: lib´ ´run: "+testkit.Until("go")+"; cp lib use/b´\n"+
		"- Needs both ´id: both´ ´after: a, other´ ´run: cat other use/a >both´\n"+
		"## Other\n- Other ´id: other´ ´after: none´ ´run: echo o >other´\n"+
		"- Later ´id: later´ ´after: a´ ´run: cp use/b later´\n"))
	r.Await("the other step", func() bool { return r.Exists("other") || p.Ended() })
	testkit.Equal(t, "lib", r.Read("lib"), "1\n")
	r.Write(r.Note("go"), "")
	p.Wait().Want(0).JSON().Outcomes("landed landed landed landed landed landed landed")
	wantSubjects(r, "Later", "Upgrade", "Other", "Start")
	testkit.Equal(t, "files", r.Read("both")+r.Read("later"), "o\n2\n2\n")
}

func TestASectionWithNoAgentFailsWhole(t *testing.T) {
	r := versioned(t)
	r.Ralph("run", "--json", r.Plan(upgrade+"## Next\n- Next ´run: touch next´\n")).
		Want(1, "no agent to repair").JSON().Outcomes("skipped skipped failed skipped")
	wantSubjects(r, "Start")

	r.Git("rm", "-q", "use/b")
	r.Git("commit", "-qm", "Drop b")
	r.Ralph("retry", "--json", "together").Want(0).JSON().Outcomes("landed landed landed landed")
	wantSubjects(r, "Next", "Upgrade", "Drop b", "Start")
}

func TestAnAgentIsNamedForAFailedSection(t *testing.T) {
	r := versioned(t)
	r.Agent("mine", "cp lib use/b; echo done")
	r.Ralph("run", r.Plan(upgrade)).Want(1)
	r.Ralph("retry", "--json", "--provider", "mine", "together").Want(0).JSON().Outcomes("landed landed landed")

	r.Git("revert", "--no-edit", "main")
	r.Ralph("run", r.Plan(upgrade)).Want(0, "--redo together")
	r.Ralph("run", "--redo", "together", r.Plan(upgrade+upgradeB)).Want(0)
	wantSubjects(r, "Upgrade", `Revert "Upgrade"`, "Upgrade", "Start")
}

func TestAFailedMemberKeepsItsSectionOut(t *testing.T) {
	r := versioned(t)
	plan := r.Plan(upgrade + "- Upgrade b ´id: b´ ´after: lib´ ´run: false´\n")
	r.Ralph("run", "--json", "--attempts", "1", plan).Want(1).JSON().Outcomes("skipped skipped failed skipped")
	wantSubjects(r, "Start")

	r.Ralph("take", "a").Want(2, "has given its work to step together")
	dir := takenFolder(r, "b")
	testkit.Equal(t, "the person's lib", r.Read(dir+"/lib"), "2\n")
	r.Write(dir+"/use/b", "2\n")
	run := r.Ralph("submit", "--json", "b").Want(0).JSON().Outcomes("landed landed landed landed")
	testkit.Equal(t, "b's files", fmt.Sprint(run.Step("b").FilesChanged), "[use/b]")
	wantSubjects(r, "Upgrade", "Start")
}

func takenFolder(r *testkit.Repo, step string) string {
	r.T.Helper()
	_, rest, _ := strings.Cut(r.Ralph("take", "--json", step).Want(0).Stdout, `"dir": "`)
	dir, _, _ := strings.Cut(rest, `"`)
	return dir
}

func TestTheRepairOfASection(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		repair, outcomes, news string
		exit                   int
	}{
		"lands with it":         {"cp lib use/b", "landed landed landed", "", 0},
		"keeps the acceptances": {"cp lib use/b; rm use/a", "skipped skipped failed", "the acceptance of step a fails", 1},
		"takes no work back":    {"echo 1 | tee lib >use/a; touch x", "pending pending waiting", "takes back", 3},
	} {
		t.Run(name, func(t *testing.T) {
			r := versioned(t)
			r.Agent("mine", c.repair+"; echo done")
			r.Ralph("run", "--json", "--attempts", "1", "--provider", "mine", r.Plan(upgrade)).
				Want(c.exit, c.news).JSON().Outcomes(c.outcomes)
			testkit.Equal(t, "it has landed", r.Read("lib") == "2\n", c.exit == 0)
		})
	}
}

func TestASectionIsHeldAndUndoneWhole(t *testing.T) {
	r := versioned(t)
	plan := r.Plan(upgrade + upgradeB)
	r.Ralph("run", "--json", "--hold", plan).Want(3).JSON().Outcomes("pending pending pending waiting")
	r.Ralph("diff").Want(0, "b/lib", "b/use/a", "b/use/b")
	r.Ralph("approve", "--json", "together").Want(0).JSON().Outcomes("landed landed landed landed")
	testkit.Equal(t, "files in the run's diff", strings.Count(r.Ralph("diff").Stdout, "diff --git"), 3)
	testkit.Equal(t, "files in a member's diff", strings.Count(r.Ralph("diff", "a").Stdout, "diff --git"), 1)

	r.Ralph("undo", "a").Want(2, "ralph squad undo together")
	r.Ralph("undo", "together").Want(0)
	testkit.Equal(t, "the tree", r.Git("diff", "main", "main~2"), "")
	r.Ralph("run", plan).Want(0)
	wantSubjects(r, "Upgrade", `Revert "Upgrade"`, "Upgrade", "Start")
	r.Ralph("clean").Want(0)
	testkit.Equal(t, "branches left", r.Git("branch", "--list", "ralph/*"), "")
}

func TestRunningASectionAgain(t *testing.T) {
	r := versioned(t)
	r.Agent("mine", `echo >>"$SCRATCH/calls"; cp lib use/b; echo done`)
	r.Ralph("run", "--json", "--no-land", "--provider", "mine", r.Plan(upgrade)).Want(0).JSON().Outcomes("ready ready ready")
	r.Commit("Meanwhile", "other", "")
	r.Ralph("run", "--json", "--provider", "mine", r.Plan(upgrade)).Want(0).JSON().Outcomes("landed landed landed")
	testkit.Equal(t, "repairs", r.Count("calls"), 1)

	r.Git("commit", "--amend", "-q", "--date=2001-01-01T00:00:00", "--no-edit")
	more := strings.Replace(upgrade, "Upgrade [", "Go on [", 1) + "- Add c ´id: c´ ´run: cp lib use/c´\n"
	run := r.Ralph("run", "--json", r.Plan(more)).Want(0).JSON()
	testkit.Equal(t, "attempts at what had landed", run.Step("lib").Attempts+run.Step("a").Attempts, 0)
	r.Ralph("run", r.Plan(strings.Replace(more, "Go on", "Renamed", 1))).Want(0)
	wantSubjects(r, "Go on", "Upgrade", "Meanwhile", "Start")
}

func TestASectionOutlivesAKill(t *testing.T) {
	r := versioned(t)
	plan := r.Plan(strings.Replace(upgrade, "echo 2", `echo >>"$SCRATCH/libs"; echo 2`, 1) +
		"- Upgrade b ´after: a´ ´run: touch \"$SCRATCH/began\"; " + testkit.Until("go") + "; cp lib use/b´\n")
	p := r.Start("run", plan)
	r.AwaitNote("began")
	if err := p.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	p.Wait()
	r.Commit("Meanwhile", "other", "")
	r.Write(r.Note("go"), "")
	r.Ralph("resume", "--json").Want(0).JSON().Outcomes("landed landed landed landed")
	testkit.Equal(t, "runs of the first step", r.Count("libs"), 1)
	wantSubjects(r, "Upgrade", "Meanwhile", "Start")
}

func TestEachTogether(t *testing.T) {
	r := versioned(t)
	each := []string{"each", "lib", "use/*", "--run", "echo 2 >{}", "--title", "Upgrade {}", "--together"}
	r.Ralph(append(each, "--json")...).Want(0).JSON().Outcomes("landed landed landed landed")
	testkit.Equal(t, "commits", r.Git("rev-list", "--count", "main"), "2")
	testkit.Equal(t, "runs of the gate", r.Count("gates"), 1)
	r.Ralph(each...).Want(0)
	testkit.Equal(t, "commits", r.Git("rev-list", "--count", "main"), "2")
}

func TestMembersThatConflict(t *testing.T) {
	r := versioned(t)
	line := "- Add %s ´run: touch \"$SCRATCH/%[1]s\"; " + testkit.Until("x") + "; " + testkit.Until("y") + "; echo %[1]s >>list´\n"
	r.Ralph("run", "--together", "--jobs", "2", r.Plan("# Both\n"+fmt.Sprintf(line, "x")+fmt.Sprintf(line, "y"))).Want(0, "conflicts with")
	testkit.Equal(t, "the list", r.Sh("sort list"), "x\ny")
	wantSubjects(r, "Both", "Start")
}
