package core

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// waits is a step that is at work until the note "go" exists.
var waits = "- Wait ´id: wait´ ´run: touch $SCRATCH/began; " + testkit.Until("go") + "; touch waited´\n"

// startLive starts a run, and returns once it has printed each phrase.
func startLive(r *testkit.Repo, plan string, phrases ...string) *testkit.Process {
	p := r.Start("run", "--json", "--attempts=1", r.Plan(plan))
	r.Await("the step that waits", func() bool { return p.Ended() || r.Exists(r.Note("began")) })
	if p.Ended() {
		r.T.Fatalf("the run has ended:\n%s", p.Output())
	}
	for _, phrase := range phrases {
		r.Await(phrase, func() bool { return p.Ended() || strings.Contains(p.Output(), phrase) })
	}
	return p
}

func finishLive(r *testkit.Repo, p *testkit.Process) testkit.Result {
	r.Write(r.Note("go"), "")
	return p.Wait()
}

func filesOnMain(r *testkit.Repo) string {
	return r.Sh("git ls-tree --name-only main | grep -v README | xargs")
}

func TestALiveRunTakesTheWholeEdit(t *testing.T) {
	t.Parallel()
	const hangs = "- A ´id: a´ ´run: touch a; sleep 600´\n"
	for name, c := range map[string]struct {
		before, seen, after string
		exit                int
		outcomes, files     string
	}{
		"a step is deleted, and a check tightened": {
			"## Then\n- A ´run: touch a´\n- B ´run: touch b´ ´accept: true´\n", "",
			"## Then\n- B ´run: touch b´ ´accept: test -s b´\n", 1, "landed skipped failed", "waited"},
		"a step at work is deleted":  {hangs, "[a] started", "", 0, "landed skipped", "waited"},
		"a step at work is reworded": {hangs, "[a] started", "- A ´id: a´ ´run: touch b´\n", 0, "landed landed", "b waited"},
		"a step at work is ticked":   {hangs, "[a] started", strings.Replace(hangs, "- A", "- [x] A", 1), 0, "landed unchanged", "waited"},
		"held work gets a check": {"- A ´run: touch a´ [hold]\n", "is held",
			"- A ´run: touch a´ ´accept: test -s a´ [hold]\n", 1, "landed failed", "waited"},
		"a failed step is mended": {"- A ´id: a´ ´run: touch a´ ´accept: false´\n- B ´after: a´ ´run: cp a b´\n", "skipped",
			"- A ´id: a´ ´run: touch a´ ´accept: true´\n- B ´after: a´ ´run: cp a b´\n", 0, "landed landed landed", "a b waited"},
		"a failed step is deleted": {"- A ´id: a´ ´run: false´\n- B ´after: a´ ´run: touch b´\n", "skipped",
			"- B ´run: touch b´\n", 0, "landed skipped landed", "b waited"},
		"a step gets a hold": {"## Then\n- A ´run: touch a´\n", "", "## Then\n- A ´run: touch a´ [hold]\n", 3, "landed waiting", "waited"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			p := startLive(r, "## First\n"+waits+c.before, c.seen)
			r.Ralph("run", r.Plan("## First\n"+waits+c.after)).Want(0, "has taken the edit")
			finishLive(r, p).Want(c.exit).JSON().Outcomes(c.outcomes)
			testkit.Equal(t, "the files", filesOnMain(r), c.files)
		})
	}
}

func TestAnEditThatComesTooLateIsNamed(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	p := startLive(r, "## First\n"+counted("a", "true")+counted("b", "true")+"## Then\n"+waits)
	plan := r.Plan("## First\n" + counted("b", "test -s b") + "## Then\n" + strings.Replace(waits, "\n", " ´after: none´\n", 1))
	r.Ralph("run", plan).Want(0, "too late for step 1.1", "undo 1.1", "its new checks run as step 1.1-2")
	r.Ralph("run", plan).Want(2, "running already")
	finishLive(r, p).Want(0).JSON().Outcomes("landed landed landed unchanged")
	testkit.Equal(t, "what ran", runs(r), "a b")
	r.Ralph("run", plan).Want(0, "Nothing to do")
}

func TestAStepThatWaitsForApprovalWaitsForANewOneToo(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	p := startLive(r, waits+"- Last ´run: cp new last´ [approval]\n", "waits for approval")
	r.Ralph("run", r.Plan(waits+"- New ´id: new´ ´after: wait´ ´run: touch new´\n"+
		"- Last ´after: new´ ´run: cp new last´ [approval]\n")).Want(0, "has taken in new")
	r.Ralph("approve", "1.2").Want(0)
	finishLive(r, p).Want(0).JSON().Outcomes("landed landed landed")
}

func TestAGatheredStepThatIsDeletedDoesNotLand(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	const section = "## Both [together]\n1. Keep ´run: touch kept´\n"
	last := strings.Replace(waits, "-", "1.", 1)
	p := startLive(r, section+"1. Drop ´run: touch dropped´\n"+last)
	r.Ralph("run", r.Plan(section+last)).Want(0)
	finishLive(r, p).Want(0)
	testkit.Equal(t, "the files", filesOnMain(r), "kept waited")
}

func TestTheStepsForDeletedFindingsAreDropped(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "a.txt", " it is bad\n")
	r.Agent("mine", "touch $SCRATCH/began; sleep 600")
	const other = "- Other ´run: touch other´\n"
	p := startLive(r, "- Mend ´findings: ! grep -Hn bad a.txt´\n"+other)
	r.Ralph("run", r.Plan(other)).Want(0)
	p.Wait().Want(0).JSON().Outcomes("skipped landed skipped")
}

func TestAStepThatIsDeletedDuringItsMergeDoesNotLand(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	const other = "- B ´run: touch b´\n"
	p := r.Start("run", "--json", "--gate", "test ! -e a || { touch $SCRATCH/began; sleep 600; }", r.Plan("- A ´run: touch a´\n"+other))
	r.AwaitNote("began")
	r.Ralph("run", r.Plan(other)).Want(0)
	p.Wait().Want(0).JSON().Outcomes("skipped landed")
	r.Ralph("retry", "1.1").Want(2, "taken out of the plan")
}
