package core

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// counted returns a step that appends to a file, and notes that it ran.
func counted(name, accept string) string {
	return "- " + name + " ´run: echo " + name + " >>$SCRATCH/runs; echo x >>" + name + "´ ´accept: " + accept + "´\n"
}

func runs(r *testkit.Repo) string {
	return strings.Join(strings.Fields(r.Sh(`touch "$SCRATCH/runs"; sort "$SCRATCH/runs"; : >"$SCRATCH/runs"`)), " ")
}

func TestRunningAPlanAgain(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	a, c := counted("a", "test -e a"), "## Then\n"+counted("c", "true")
	plan := r.Plan("## First\n" + a + counted("b", "false") + c)
	first := r.Ralph("run", "--json", "--attempts", "1", plan).Want(1).JSON().Outcomes("landed failed skipped")
	testkit.Equal(t, "first run", runs(r), "a b")
	r.Ralph("run", "--json", "--attempts", "1", plan).Want(1).JSON().Outcomes("landed failed skipped")
	testkit.Equal(t, "after a failure", runs(r), "b")
	r.Ralph("retry", "--run", first.Run, "1.2").Want(2, "has taken the plan over")

	r.Plan("## First, renamed\n" + counted("new", "true") + a + counted("b", "true") + c)
	run := r.Ralph("run", "--json", plan).Want(0).JSON().Outcomes("landed landed landed landed")
	testkit.Equal(t, "after an edit", runs(r), "b c new")
	testkit.Equal(t, "the carried commit", run.Step("1.2").Commit, first.Step("1.1").Commit)

	tip := r.Git("rev-parse", "main")
	r.Ralph("run", plan).Want(0, "Nothing to do", "--again")
	testkit.Equal(t, "the run shown", r.Ralph("run", "--json", plan).Want(0).JSON().Run, run.Run)
	r.Ralph("resume").Want(0, "Nothing to do")
	testkit.Equal(t, "when finished", runs(r), "")
	testkit.Equal(t, "main", r.Git("rev-parse", "main"), tip)

	r.Ralph("run", "--again", plan).Want(0)
	testkit.Equal(t, "with --again", runs(r), "a b c new")
	testkit.Equal(t, "a", r.Read("a"), "x\nx\n")
}

func TestCarriedChecksStillBind(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	a := counted("a", "test -e a")
	r.Ralph("run", r.Plan(a)).Want(0)
	r.Ralph("run", "--json", "--attempts", "1", r.Plan(a+"- Undo ´run: rm a´\n")).Want(1).JSON().Outcomes("landed failed")
	r.Sh("git rm -q a; git commit -qm Mine")
	r.Ralph("run", "--json", r.Plan(a+counted("b", "true"))).Want(0, "do not bind").JSON().Outcomes("landed landed")
}

func TestAPlanWhoseCommitsWereRewritten(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan(counted("a", "true"))
	r.Ralph("run", plan).Want(0)
	runs(r)
	r.Git("commit", "--quiet", "--amend", "--message", "Reworded")
	r.Ralph("run", "--json", plan).Want(0).JSON().Outcomes("unchanged")
	testkit.Equal(t, "after a rewording", runs(r), "")
	r.Git("reset", "--quiet", "--hard", "HEAD~1")
	r.Ralph("run", "--json", plan).Want(0).JSON().Outcomes("landed")
	testkit.Equal(t, "after a reset", runs(r), "a")
}

func TestWorkThatIsReadyIsNotDoneTwice(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan("## First\n" + counted("a", "test -e a") + "## Then\n" + counted("b", "test -e a"))
	r.Ralph("run", "--no-land", plan).Want(0)
	runs(r)
	r.Ralph("run", "--json", plan).Want(0).JSON().Outcomes("landed landed")
	testkit.Equal(t, "workers", runs(r), "")
}

func TestTickedStepsKeepTheOrder(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	run := r.Ralph("run", "--json", r.Plan("1. [ ] A ´run: touch a´\n2. [x] B ´run: touch b´ ´accept: false´\n3. [ ] C ´run: cp a c´\n")).
		Want(0).JSON().Outcomes("landed unchanged landed")
	testkit.Equal(t, "attempts", run.Step("1.3").Attempts, 1)
	testkit.Equal(t, "a tick verifies", run.Step("1.2").Verified, false)
}

func TestNewChecksOnALandedStepRunBeforeItsWorkDoes(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	for accept, want := range [][2]string{{"true", "a"}, {"test -s a", ""}, {"test $(wc -l <a) = 2", "a"}} {
		r.Ralph("run", r.Plan(counted("a", want[0]))).Want(0)
		testkit.Equal(t, fmt.Sprint("the work for check ", accept), runs(r), want[1])
	}
}

func TestAClosingStepFollowsNewWork(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	last := "## Then\n" + counted("last", "true")
	r.Ralph("run", r.Plan("# Plan\n## First\n"+counted("a", "true")+last)).Want(0)
	r.Ralph("run", r.Plan("# Plan\n## First\n"+counted("b", "true")+last)).Want(0)
	testkit.Equal(t, "with its work replaced", runs(r), "a b last last")
	r.Ralph("run", r.Plan("# Plan\n## First\n"+counted("b", "true")+counted("c", "true")+last)).Want(0, "does not run again")
	testkit.Equal(t, "with work added", runs(r), "c")
}

func TestRetrySaysThatItKeepsTheOldPlan(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Write("README.md", "Not committed")
	r.Ralph("run", "--attempts=1", r.Plan(counted("a", "false"))).Want(1, "do not see your uncommitted changes")
	r.Plan(counted("a", "true"))
	r.Ralph("retry", "1.1").Want(1, "plan.md has changed", "run the plan again")
}
