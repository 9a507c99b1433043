package core

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// failedChain runs three steps in turn, of which the first fails until it is told "say right".
func failedChain(t *testing.T) (*testkit.Repo, testkit.Run, string) {
	r := testkit.New(t, ".gitignore", "deps/\n")
	r.Write(".env", "KEY=value\n")
	r.Config("copy = [\".env\"]\nsetup = [\"mkdir -p deps; touch made\"]")
	r.Agent("mine", keepPrompt+`echo $RALPH_STEP >>$SCRATCH/calls; echo >>draft
case $PROMPT in *"say right"*) echo right >answer ;; *) [ -e answer ] || echo wrong >answer ;; esac; echo done`)
	plan := r.Plan("1. Answer it well ´accept: grep right answer´\n2. Second ´run: touch second´\n3. Third ´run: touch third´\n")
	run := r.Ralph("run", "--json", "--attempts=1", plan).Want(1).JSON().Outcomes("failed skipped skipped")
	return r, run, plan
}

func take(r *testkit.Repo, step string) string {
	r.T.Helper()
	var taken struct{ Dir string }
	if err := json.Unmarshal([]byte(r.Ralph("take", step, "--json").Want(0).Stdout), &taken); err != nil {
		r.T.Fatal(err)
	}
	return taken.Dir
}

func TestAHintFinishesAChain(t *testing.T) {
	t.Parallel()
	r, _, _ := failedChain(t)
	r.Ralph("status").Want(0, "retry 1.1 --hint", "take 1.1")
	r.Ralph("retry", "1.1", "--provider", "nobody").Want(2, `no provider "nobody"`)
	r.Ralph("retry", "1.1", "--json", "--hint", "say right").Want(0).JSON().Outcomes("landed landed landed")
	testkit.Equal(t, "agent calls", r.Count("calls"), 2)
	testkit.Equal(t, "the work of both attempts", r.Read("draft"), "\n\n")
}

func TestAFreshRetryDropsTheEarlierWork(t *testing.T) {
	t.Parallel()
	r, _, _ := failedChain(t)
	r.Ralph("retry", "1.1", "--fresh", "--hint", "say right").Want(0)
	testkit.Equal(t, "the work of one attempt", r.Read("draft"), "\n")
}

func TestAPersonFinishesAChain(t *testing.T) {
	t.Parallel()
	r, _, _ := failedChain(t)
	dir := take(r, "1.1")
	testkit.Equal(t, "the worktree", r.Sh("cd "+dir+"; cat answer .env; ls -d deps"), "wrong\nKEY=value\ndeps")
	r.Ralph("submit", "1.1", "--json").Want(3, "submit it again").JSON().Outcomes("waiting pending pending")
	r.Sh("cd " + dir + "; echo right >answer; git commit -qam Mend --author='Ada <ada@example.com>'; touch loose")
	r.Ralph("clean").Want(0)
	testkit.Equal(t, "the same worktree", take(r, "1.1"), dir)
	run := r.Ralph("submit", "1.1", "--json").Want(0).JSON().Outcomes("landed landed landed")
	testkit.Equal(t, "agent calls", r.Count("calls"), 1)
	testkit.Equal(t, "files", r.Git("ls-files"), ".gitignore\nREADME.md\nanswer\ndraft\nloose\nsecond\nthird")
	testkit.Equal(t, "author", r.Git("log", "-1", "--format=%an, %cn", run.Step("1.1").Commit), "Ada, Test")
	r.Ralph("clean", "--force").Want(0)
	testkit.Equal(t, "the worktree after clean --force", r.Exists(dir), false)
}

func TestAPersonMendsABranchAndSubmitsInTheMiddleOfAMerge(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Sh("git branch feat; git branch rival")
	for _, branch := range []string{"feat", "rival"} {
		r.Git("switch", "--quiet", branch)
		r.Commit("Write "+branch, "README.md", branch+"\n")
	}
	r.Git("switch", "--quiet", "main")
	r.Ralph("gate", "feat", "rival", "--hold", "--gate", "true").Want(3)
	dir := take(r, "feat")
	r.Ralph("approve", "rival").Want(3)
	r.Sh("cd " + dir + "; touch fix; git add fix; git commit -qm Mend --author='Ada <ada@example.com>'")
	r.Ralph("submit", "feat").Want(3, "conflicts with rival")
	r.Sh("cd " + dir + "; git merge main || echo both >README.md")
	r.Ralph("submit", "feat").Want(0)
	testkit.Equal(t, "the resolution", r.Read("README.md"), "both\n")
	testkit.Equal(t, "the fix", r.Git("show", "--format=%an: %s", "--name-only", "main"), "Ada: Fix feat\n\nfix")
}

func TestTakingAStepStopsItsWorker(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	p := r.Start("run", r.Plan("1. Slow ´run: touch half $SCRATCH/began; sleep 600´ ´accept: test -e whole´\n2. Next ´run: touch next´\n"))
	r.AwaitNote("began")
	dir := take(r, "1.1")
	p.Wait().Want(3, "submit 1.1")
	r.Write(filepath.Join(dir, "whole"), "")
	r.Ralph("submit", "1.1").Want(0)
	testkit.Equal(t, "files", r.Git("ls-files"), "README.md\nhalf\nnext\nwhole")
}

func TestARetryCallsNoAgentForWhatAPersonHasMended(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(r *testkit.Repo, branch string){
		"on the step's branch": func(r *testkit.Repo, branch string) {
			r.Sh("git switch -q " + branch + "; echo right >answer; git commit -qam Mend; git switch -q main")
		},
		"on the target": func(r *testkit.Repo, _ string) { r.Commit("Mend", "answer", "right\n") },
	} {
		r, run, _ := failedChain(t)
		mend(r, run.Step("1.1").Branch)
		r.Ralph("retry", "1.1").Want(0)
		testkit.Equal(t, "agent calls after a fix "+name, r.Count("calls"), 1)
		testkit.Equal(t, "the last step has landed", r.Exists("third"), true)
	}
}

func TestAnEditedStepGoesOnFromItsWork(t *testing.T) {
	t.Parallel()
	r, _, plan := failedChain(t)
	r.Write(plan, strings.Replace(r.Read(plan), "grep right", "grep -x right", 1))
	r.Ralph("run", "--attempts=1", plan).Want(1)
	r.Write(plan, strings.Replace(r.Read(plan), "Answer it well", "Answer it, and say right", 1))
	r.Ralph("run", "--attempts=1", plan).Want(0)
	testkit.Equal(t, "the work of all three runs", r.Read("draft"), "\n\n\n")
}

func TestHeldWork(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(`notify = "cat >>$SCRATCH/told; exit 1"`)
	r.Agent("mine", `case $PROMPT in *"too plain"*) echo fancy ;; *) echo plain ;; esac >$RALPH_STEP; echo done`)
	plan := r.Plan("- A ´id: a´\n- B ´id: b´\n- C ´id: c´\n- After A ´id: d´ ´after: a´ ´run: true´\n")
	run := r.Ralph("run", "--json", "--hold", "--attempts=1", plan).Want(3).JSON().Outcomes("waiting waiting waiting pending")
	testkit.Equal(t, "state", run.Step("a").State, "input-required")
	testkit.Contains(t, "warnings", strings.Join(run.Warnings, "\n"), "notify command exited 1")
	testkit.Contains(t, "notifications", r.Read(r.Note("told")), `{"event":"needs-you","run":"`+run.Run+`","step":"b"`, `"event":"ended"`)
	r.Ralph("diff").Want(0, "+++ b/a", "+++ b/c")
	r.Ralph("approve", "a", "--json").Want(3).JSON().Outcomes("landed waiting waiting unchanged")
	r.Ralph("reject", "b", "too plain", "--json").Want(3).JSON().Outcomes("landed waiting waiting unchanged")
	r.Ralph("cancel", "c").Want(0)
	r.Ralph("approve", "b", "--json").Want(1).JSON().Outcomes("landed landed failed unchanged")
	testkit.Equal(t, "files", r.Sh("ls; cat b"), "README.md\na\nb\nfancy")
	testkit.Equal(t, "the run's diff", r.Ralph("diff").Stdout, r.Git("diff", "--binary", run.Base, "main")+"\n")
}

func TestUndo(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan(`
- List ´id: list´ ´run: echo 1 >list´
- Append ´id: append´ ´after: list´ ´run: echo 2 >>list´
- Lib ´id: lib´ ´run: touch lib´ ´accept: test -e lib´
- App ´id: app´ ´after: lib´ ´run: touch app´ ´accept: test -e lib´
`)
	base := r.Git("rev-parse", "main")
	r.Ralph("run", plan).Want(0)
	landed := r.Git("rev-parse", "main")
	r.Ralph("undo", "list").Want(2, "together with append")
	r.Ralph("undo", "lib").Want(1, "app, whose check it breaks")
	r.Ralph("run", plan).Want(0, "Nothing to do")
	testkit.Equal(t, "main after two refusals", r.Git("rev-parse", "main"), landed)
	r.Ralph("undo", "lib", "app").Want(0, "2 undone")
	r.Ralph("undo", "app").Want(2, "undone already")
	testkit.Equal(t, "files", r.Git("ls-files"), "README.md\nlist")
	r.Ralph("undo").Want(0)
	testkit.Equal(t, "the tree", r.Git("diff", base, "main"), "")
	testkit.Equal(t, "history", r.Git("rev-parse", "main~2"), landed)
	second := r.Ralph("run", "--json", plan).Want(0).JSON().Outcomes("landed landed landed landed")
	testkit.Equal(t, "the tree after another run", r.Git("diff", landed, "main"), "")

	// An undo counts also where a later run has found the step done.
	r.Write(plan, r.Read(plan)+"- More `run: touch more`\n")
	r.Ralph("run", plan).Want(0)
	r.Ralph("undo", "--run", second.Run, "app").Want(0)
	r.Ralph("run", plan).Want(0)
	testkit.Equal(t, "the step is done again", r.Exists("app"), true)
}

func TestNewStepsJoinALiveRun(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	slow := "1. Slow ´run: touch $SCRATCH/began; " + testkit.Until("go") + "; echo slow >>order´\n"
	const last = "1. Last ´run: echo last >>order´\n"
	p := r.Start("run", "--json", r.Plan(slow+last))
	r.AwaitNote("began")
	r.Ralph("run", r.Plan(slow+last)).Want(2, "running already")
	plan := r.Plan(slow + "1. Between ´run: echo between >>order´\n" + last)
	r.Ralph("run", plan).Want(0, "has taken in 1.2-2")
	r.Write(r.Note("go"), "")
	p.Wait().Want(0).JSON().Outcomes("landed landed landed")
	testkit.Equal(t, "order", r.Read("order"), "slow\nbetween\nlast\n")
	r.Ralph("run", plan).Want(0, "Nothing to do")
}

func TestANewRunKeepsWhatWaitsForAPerson(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	const held = "- Held ´run: touch held´\n"
	r.Ralph("run", "--hold", r.Plan(held+"- Mine ´id: mine´ ´run: false´\n")).Want(1)
	dir := take(r, "mine")
	r.Ralph("run", "--json", r.Plan(held+"- In other words ´id: mine´ ´run: true´\n")).Want(3).JSON().Outcomes("waiting waiting")
	testkit.Equal(t, "the person's worktree", take(r, "mine"), dir)
}

func TestTakingAgainGivesTheAgentsLaterWork(t *testing.T) {
	t.Parallel()
	r, _, _ := failedChain(t)
	take(r, "1.1")
	r.Ralph("retry", "1.1").Want(1)
	dir := take(r, "1.1")
	testkit.Equal(t, "the work of both attempts", r.Read(filepath.Join(dir, "draft")), "\n\n")
	r.Sh("cd " + dir + "; echo right >answer; git add made .env")
	r.Ralph("submit", "1.1").Want(0)
	testkit.Equal(t, "what the person has added", r.Git("ls-files", "made", ".env"), "made")
}

func TestNothingGoesOnFromAnUndoneStep(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", "--attempts=1", r.Plan("1. A ´run: touch a´\n2. B ´run: false´\n")).Want(1)
	r.Ralph("undo", "1.1").Want(0)
	r.Ralph("retry", "1.2").Want(2, "which has been undone")
}
