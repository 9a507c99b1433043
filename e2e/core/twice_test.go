package core

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// appends returns steps that run in turn, and each add their name to one file.
func appends(names ...string) string {
	var plan strings.Builder
	for _, name := range names {
		plan.WriteString("1. Add " + name + " ´run: echo " + name + " >>$SCRATCH/runs; echo " + name + " >>list´\n")
	}
	return plan.String()
}

// rebaseMain puts a commit of someone else's below the last $n of main.
const rebaseMain = `git switch -qc up main~$n; touch theirs; git add theirs; git commit -qm Theirs
git switch -q main; git rebase -q up`

func TestRewrittenWorkIsNotDoneTwice(t *testing.T) {
	t.Parallel()
	const squash = "git reset -q --soft HEAD~3; "
	for name, c := range map[string]struct{ does, runs, list string }{
		"rebased":  {"n=3; " + rebaseMain, "d", "a b c d"},
		"reworded": {`git rebase -q HEAD~3 --exec 'git commit -q --amend -m Mine'`, "d", "a b c d"},
		"squashed": {squash + "git commit -qm All", "d", "a b c d"},
		"squashed with more, then edited": {
			squash + "echo z >>list; git commit -qam All; echo y >list; git commit -qam Edit", "d", "y d"},
		"squashed by merge, with edits": {
			"git branch old; git reset -q --hard HEAD~3; git merge -q --squash old; echo y >list; git commit -qa --no-edit",
			"d", "y d"},
		"amended": {"printf 'a\\nb\\nC\\n' >list; git commit -qa --amend -m Mine", "d", "a b C d"},
		"picked, and the originals dropped": {
			`old=$(git rev-parse HEAD); git reset -q --hard HEAD~3; git commit -q --allow-empty -m Other
			git cherry-pick $old~3..$old; git for-each-ref --format='delete %(refname)' refs/heads/ralph | git update-ref --stdin
			git reflog expire --expire=now --all; git gc -q --prune=now`, "d", "a b c d"},
		"partly reset":      {"git reset -q --hard HEAD~2", "b c d", "a b c d"},
		"reset and rewrote": {"git reset -q --hard HEAD~3; echo y >>list; git commit -qam Mine", "a b c d", "y a b c d"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, "list", "")
			r.Ralph("run", r.Plan(appends("a", "b", "c"))).Want(0)
			runs(r)
			r.Sh(c.does)
			r.Ralph("run", r.Plan(appends("a", "b", "c", "d"))).Want(0)
			testkit.Equal(t, "what ran", runs(r), c.runs)
			testkit.Equal(t, "the list", r.Sh("xargs <list"), c.list)
		})
	}
}

func TestSquashedStepsThatOverwriteEachOtherAreSpent(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "v", "0\n")
	const note = "echo x >>$SCRATCH/runs; "
	plan := r.Plan("1. One ´run: " + note + "echo 1 >v; touch tmp´\n2. Two ´run: " + note + "echo 2 >v´\n" +
		"3. Three ´run: " + note + "rm tmp´\n")
	r.Ralph("run", plan).Want(0)
	runs(r)
	r.Sh("git reset -q --hard HEAD~3")
	r.Ralph("clean").Want(0)
	testkit.Equal(t, "branches after a reset", r.Sh("git branch --list 'ralph/*' | wc -l | xargs"), "4")
	r.Sh("echo 2 >v; git commit -qam All")
	r.Ralph("clean").Want(0)
	testkit.Equal(t, "branches after a squash", r.Git("branch", "--list", "ralph/*"), "")
	r.Ralph("run", plan).Want(0)
	r.Ralph("run", plan).Want(0, "Nothing to do")
	testkit.Equal(t, "what ran", runs(r), "")
}

func TestWorkThatIsPartlyThereWaitsForAPerson(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan("- Both ´run: echo both >>$SCRATCH/runs; echo 1 >a; echo 1 >b´\n")
	r.Ralph("run", plan).Want(0)
	runs(r)
	r.Sh("git reset -q --soft HEAD~1; echo 2 >b; git commit -qam Mine")
	r.Ralph("run", plan).Want(3, "may hold that work", "approve 1.1")
	testkit.Equal(t, "unasked", runs(r), "")
	r.Ralph("approve", "1.1").Want(0)
	testkit.Equal(t, "approved", runs(r), "both")
}

func TestARunGoesOnAfterARewrite(t *testing.T) {
	t.Parallel()
	waits := "1. Wait ´run: touch $SCRATCH/started; " + testkit.Until("go") + "; echo c >>list´\n"
	t.Run("live", func(t *testing.T) {
		t.Parallel()
		r := testkit.New(t, "list", "")
		p := r.Start("run", r.Plan(appends("a", "b")+waits))
		r.AwaitNote("started")
		r.Await("the second landing", func() bool { return strings.Count(p.Output(), "landed 1 step") == 2 })
		r.Sh("n=2; " + rebaseMain)
		r.Write(r.Note("go"), "")
		p.Wait().Want(0)
		testkit.Equal(t, "main", r.Sh("git log -4 --format=%s | xargs; xargs <list"), "Wait Add b Add a Theirs\na b c")
	})
	for name, c := range map[string]struct{ does, runs string }{
		"stopped, squashed": {"git reset -q --soft HEAD~2; git commit -qm All", "c"},
		"stopped, reset":    {"git reset -q --hard HEAD~1", "b c"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, "list", "")
			plan := r.Plan(appends("a", "b") + strings.Replace(appends("c"), "Add", "[approval] Add", 1))
			r.Ralph("run", plan).Want(3)
			runs(r)
			r.Sh(c.does)
			r.Ralph("run", plan).Want(3)
			r.Ralph("approve", "1.3").Want(0)
			testkit.Equal(t, "what ran", runs(r), c.runs)
			testkit.Equal(t, "the list", r.Sh("xargs <list"), "a b c")
		})
	}
}

func TestReadyWorkThatTheUserSquashedHasLanded(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "list", "")
	run := r.Ralph("run", "--json", "--no-land", r.Plan(appends("a", "b", "c"))).Want(0).JSON()
	r.Sh("git merge -q --squash " + run.Branch + "; git commit -qm All")
	r.Ralph("land", "--json").Want(0).JSON().Outcomes("landed landed landed")
	testkit.Equal(t, "the list", r.Sh("xargs <list"), "a b c")
}

func TestAnOldRunIsNotRevivedBesideANewOne(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	step := counted("a", "test -e $SCRATCH/mended")
	oldest := r.Ralph("run", "--json", "--attempts=1", r.Plan(step)).Want(1).JSON().Run
	r.Ralph("run", "--attempts=1", r.Plan(counted("other", "false"))).Want(1)
	r.Write(r.Note("mended"), "")
	p := r.Start("run", "--gate", "touch $SCRATCH/started; "+testkit.Until("go"), r.Plan(step))
	r.AwaitNote("started")
	r.Ralph("retry", "--run", oldest, "1.1").Want(2, "running already")
	r.Ralph("resume", oldest).Want(2, "running already")
	r.Write(r.Note("go"), "")
	p.Wait().Want(0)
	r.Ralph("retry", "--run", oldest, "1.1").Want(2, "has taken the plan over")
	testkit.Equal(t, "a", r.Read("a"), "x\n")
}

func TestARevertedStepIsNamedAndCanBeRedone(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan("## First\n" + counted("a", "true") + "## Then\n" + counted("b", "true"))
	r.Ralph("run", plan).Want(0)
	runs(r)
	r.Git("revert", "--no-edit", "HEAD~1")
	r.Ralph("run", plan).Want(0, "Step 1.1 was reverted", "--redo 1.1")
	r.Git("revert", "--no-edit", "HEAD")
	r.Ralph("run", plan).Want(0, "Nothing to do")
	r.Sh("git revert -n HEAD~3; git commit -qm Without; n=5; " + rebaseMain)
	r.Ralph("run", plan).Want(0, "was reverted", "--redo 1.1")
	testkit.Equal(t, "unasked", runs(r), "")
	r.Ralph("run", "--redo", "9", plan).Want(2, `no step "9"`)
	r.Ralph("run", "--redo", "1.1", plan).Want(0)
	r.Ralph("run", plan).Want(0, "Nothing to do")
	testkit.Equal(t, "redone", runs(r), "a")
	testkit.Equal(t, "a", r.Read("a"), "x\n")
}

func TestStepsWithTheSameTextAreToldApart(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	const step = "- Add tests. ´run: echo $RALPH_STEP >>$SCRATCH/runs; echo x >>list´\n"
	for _, c := range []struct{ headings, runs, says string }{
		{"api", "1.1", ""},
		{"db,api", "1.1", ""},
		{"storage,api", "", "Nothing to do"},
		{"cli,db,The API", "1.1", ""},
		{"cli,db,web,docs", "4.1", "--redo 3.1"},
	} {
		var plan strings.Builder
		for heading := range strings.SplitSeq(c.headings, ",") {
			plan.WriteString("## " + heading + "\n" + step)
		}
		r.Ralph("run", r.Plan(plan.String())).Want(0, c.says)
		testkit.Equal(t, "under "+c.headings, runs(r), c.runs)
	}
}

func TestIDsThatDifferByCaseShareNoName(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "api", "", "API/x", "")
	run := r.Ralph("each", "--json", "--run", "echo said $RALPH_STEP", "api", "API").Want(0).JSON()
	if strings.EqualFold(run.Step("api").Branch, run.Step("API").Branch) {
		t.Errorf("both steps are on %s", run.Step("api").Branch)
	}
	r.Ralph("logs", "api").Want(0, "said api")
	r.Ralph("logs", "API").Want(0, "said API")
}
