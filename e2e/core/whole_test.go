package core

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// stoppingRunner is testRunner, but ends at the first failure if there is a file named bail.
var stoppingRunner = strings.Replace(testRunner, "\tdone\n", "\t\t[ $status = 0 -o ! -e bail ] || break\n\tdone\n", 1)

func TestARunnerThatStopsAtAKnownFailureExcusesNothing(t *testing.T) {
	t.Parallel()
	r := withTests(t, "cases/old", "fail\n", "cases/right", "pass\n")
	r.Commit("Stop early", "test.sh", stoppingRunner, "bail", "")
	r.Config("gate = ['./test.sh']\nallow_known_failures = true\ncheck_retries = 0")
	plan := r.Plan("- Break a later test ´run: touch bail; echo fail >cases/right´\n- Harmless ´run: touch a´")
	r.Ralph("run", plan).Want(2, "not excused: no test ran after the one that failed")

	r.Sh("git rm -q bail; git commit -qm 'Go on'")
	run := r.Ralph("run", "--json", "--attempts=1", plan).Want(1).JSON().Outcomes("failed landed")
	testkit.Contains(t, "the reason", run.Step("1.1").Reason, "the runner may have stopped there")
}

func TestAWorkspaceThatStopsAtOneProjectExcusesNothing(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, ".gitignore", "out/\n", "test.sh", testRunner,
		"a/test.sh", testRunner, "a/cases/old", "fail\n", "a/cases/right", "pass\n",
		"b/test.sh", testRunner, "b/cases/good", "pass\n",
		"stop.sh", "for p in a b; do (cd $p; ./test.sh) || exit; done",
		"all.sh", "for p in a b; do (cd $p; ./test.sh) || status=1; done; exit $status")
	r.Config("junit = ['*/out/*.xml']\nallow_known_failures = true\ncheck_retries = 0")
	plan := r.Plan("- Break a later project ´run: echo fail >b/cases/good´\n- Harmless ´run: touch c´")
	r.Ralph("run", "--gate=sh stop.sh", plan).Want(2, "b has tests and no report")
	r.Ralph("run", "--gate=sh all.sh", "--json", "--attempts=1", plan).Want(1).JSON().Outcomes("failed landed")
}
