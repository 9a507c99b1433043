package core

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// install adds the modules that deps.txt lists and, like many real tools, removes none.
const install = `setup = ["mkdir -p modules; echo >>$SCRATCH/installs; for m in $(cat deps.txt); do touch modules/$m; done"]
cache = ["modules"]
gate = ["for m in $(cat uses.txt); do test -e modules/$m || exit 1; done"]
`

func modules(t *testing.T) *testkit.Repo {
	return testkit.New(t, ".gitignore", "modules/\n", "deps.txt", "old\n", "uses.txt", "old\n")
}

func TestAnUndeclaredModuleDoesNotLand(t *testing.T) {
	t.Parallel()
	r := modules(t)
	r.Config(install + `setup_inputs = ["deps.txt"]`)
	r.Agent("mine", keepPrompt+`
case $RALPH_STEP.$RALPH_ATTEMPT in
1.1.1) touch modules/new; echo new >>uses.txt ;;
1.1.2) echo new >>deps.txt ;;
*) touch other ;;
esac; echo done`)
	run := r.Ralph("run", "--json", "--jobs=1", r.Plan("- Use it\n- Other\n")).Want(0).JSON().Outcomes("landed landed")
	testkit.Equal(t, "attempts", run.Step("1.1").Attempts, 2)
	testkit.Equal(t, "the other's attempts", run.Step("1.2").Attempts, 1)
	testkit.Contains(t, "prompt", r.Read(r.Note("1.1.2")), "relies on something that it did not commit")
}

func TestARemovedDependencyLeavesTheCleanRoom(t *testing.T) {
	t.Parallel()
	for _, inputs := range []string{"", `setup_inputs = ["deps.txt"]`} {
		r := modules(t)
		r.Config(install + inputs)
		r.Ralph("run", "--json", "--attempts=1", r.Plan("- Drop it ´run: echo other >deps.txt´\n")).Want(1).JSON().Outcomes("failed")
	}
}

func TestAWarmCleanRoomKeepsItsCachesAndAColdOneDoesNot(t *testing.T) {
	t.Parallel()
	for room, builds := range map[string]int{"warm": 1, "cold": 3} {
		r := testkit.New(t, ".gitignore", "build/\n", "source", "")
		r.Config(fmt.Sprintf("clean_room = %q\ncache = [\"build\"]", room))
		result := r.Ralph("run", "--gate", "test -d build || { mkdir build; echo >>$SCRATCH/builds; }",
			r.Plan(strings.Repeat("1. Edit ´run: echo >>source´\n", 3))).Want(0, "3 landed")
		testkit.Equal(t, "whether the summary speaks of trust", strings.Contains(result.Stdout, "caches were trusted"), room == "warm")
		testkit.Equal(t, "builds from nothing when "+room, r.Count("builds"), builds)
	}
}

func TestACommandSeesWhatTheLastOneDidToTrackedFiles(t *testing.T) {
	t.Parallel()
	for _, config := range []string{
		`gate = ["cp schema generated", "git diff --exit-code"]`,
		"setup = [\"cp schema generated\"]\ngate = [\"git diff --exit-code\"]",
	} {
		r := testkit.New(t, "schema", "1\n", "generated", "1\n")
		r.Config(config)
		run := r.Ralph("run", "--json", "--attempts=1", r.Plan(`
1. Both ´run: echo 2 | tee schema generated´
2. Only the schema ´run: echo 3 >schema´
`)).Want(1).JSON().Outcomes("landed failed")
		testkit.Equal(t, "warnings about a file that was written as it was", len(run.Warnings), 0)
	}
}

func TestACheckThatMendsATrackedFileIsPointedOut(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "code", "tidy\n")
	run := r.Ralph("run", "--json", "--gate", "echo tidy >code", r.Plan("- Work ´run: echo mess >code´\n")).Want(0).JSON()
	if !slices.ContainsFunc(run.Warnings, func(w string) bool { return strings.Contains(w, "do not land: code") }) {
		t.Errorf("warnings: %q", run.Warnings)
	}
}

func TestASuiteRunsWhole(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, ".gitignore", "build/\n", "source", "good\n")
	r.Config(`cache = ["build"]`)
	const build = "´accept: mkdir -p build; cp source build/out´"
	r.Ralph("run", "--json", "--attempts=1", "--on-doubt=warn", r.Plan(`
1. Build ´run: touch a´ `+build+` ´accept: grep good build/out´
2. Break ´run: echo bad >source´ `+build+`
3. Test ´run: true´ `+build+` ´accept: grep good build/out´
`)).Want(1).JSON().Outcomes("landed landed failed")
}

func TestAScriptThatAStepAddsMayReadTheStep(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "outer.sh", "test ! -e inner.sh || sh inner.sh")
	r.Ralph("run", "--json", "--attempts=1", "--on-doubt=warn", r.Plan(`
1. First ´run: touch a´ ´accept: sh outer.sh´
2. Second ´run: touch b´ ´accept: sh outer.sh´
3. Add it ´run: echo 'test -e "$RALPH_STEP"' >inner.sh; touch 1.3´ ´accept: sh outer.sh´
4. Idle ´run: true´ ´accept: sh outer.sh´
`)).Want(1).JSON().Outcomes("landed landed landed failed")
}

func TestAChainRunsTheGateOnceAStep(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("mine", keepPrompt+"echo >>work; echo done")
	plan := r.Plan(strings.Repeat("1. Work ´accept: test -s work´\n", 5))
	r.Ralph("run", "--gate", "echo >>$SCRATCH/gates", plan).Want(0, "5 landed")
	testkit.Equal(t, "runs of the gate", r.Count("gates"), 6)
	r.Ralph("evidence", "1.3").Want(0, "passed, merged", "echo >>$SCRATCH/gates")
}

func TestTheEvidenceOfALoneStepHasTheGateThatItFailed(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan("- Break it ´run: touch broken´\n")
	r.Ralph("run", "--attempts=1", "--check-retries=0", "--gate", "test ! -e broken", plan).Want(1)
	r.Ralph("evidence", "1.1").Want(0, "exited 1, merged", "test ! -e broken")
}

func TestAGateThatReadsTheStepStillRunsForEachStep(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "gate.sh", `test "$RALPH_STEP" != 1.2`)
	r.Ralph("run", "--json", "--attempts=1", "--gate", "sh gate.sh", r.Plan("1. A ´run: touch a´\n2. B ´run: touch b´\n")).
		Want(1).JSON().Outcomes("landed failed")
}

func TestWorkThatBreaksSetupDoesNotLand(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "needed", "")
	r.Config(`setup = ["test -e needed"]`)
	r.Ralph("run", "--json", "--attempts=1", r.Plan("- Remove ´run: rm needed´\n")).Want(1, "set-up").JSON().Outcomes("failed")
}

func TestACulpritIsFoundAboveARedBase(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", "--json", "--attempts=1", "--allow-red-base", "--gate", "test ! -e a || test ! -e b", "--gate", "test -e mended",
		inOneBatch, r.Plan("- A ´run: touch a´\n- B ´run: touch b´\n- Mend ´run: touch mended´\n")).Want(1).JSON().Outcomes("landed failed landed")
}
