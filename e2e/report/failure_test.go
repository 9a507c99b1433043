package report

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const firstError = "wall_test.go:9: the wall is crooked"

// failsMerged has a branch, and then a step, fail the gate on the merged tree: in one
// test, after which 300 pass. It returns the ids of the two runs.
func failsMerged(t *testing.T) (r *testkit.Repo, ofBranch, ofStep string) {
	r = testkit.New(t, "gate", `if [ -e crooked ]; then echo '--- FAIL: TestWall (0.00s)'; echo '    `+firstError+`'; fi
		seq 300 | sed 's/.*/--- PASS: TestSomethingThatHasALongName& (0.00s)/'
		[ ! -e crooked ]`)
	r.Git("switch", "-qc", "wall")
	r.Commit("Build a wall", "crooked", "")
	r.Git("switch", "-q", "-")
	ofBranch = r.Ralph("gate", "--json", "--gate", "sh gate", "wall").Want(1).JSON().Run
	plan := r.Plan("- Build ´id: wall´ ´run: touch crooked´ ´accept: true´\n- Paint ´run: touch paint´")
	ofStep = r.Ralph("run", "--json", "--attempts=1", "--gate", "sh gate", plan).Want(1).JSON().Outcomes("failed landed").Run
	return r, ofBranch, ofStep
}

func TestAFailureOnTheMergedTreeIsItsSteps(t *testing.T) {
	t.Parallel()
	r, ofBranch, ofStep := failsMerged(t)
	s := serve(r)
	for _, run := range []string{ofBranch, ofStep} {
		status := r.Ralph("status", "--json", run).JSON()
		testkit.Contains(t, "the reason", status.Step("wall").Reason, firstError)
		lacks(t, "the reason", status.Step("wall").Reason, "PASS")
		testkit.Equal(t, "the cause", status.Causes[0].Text, status.Step("wall").Reason)

		// Each view repeats the reason, so the error must also be in the part after that.
		for part, view := range map[string]string{
			"Ralph ran":        r.Ralph("evidence", "--run", run, "wall").Want(0).Stdout,
			"<h4>Attempt":      r.Ralph("report", "--html", run).Want(0).Stdout,
			`<section id="che`: s.want(200, s.request("GET", "/runs/"+run+"/step?id=wall", nil)),
		} {
			_, checks, _ := strings.Cut(view, part)
			checks, _, _ = strings.Cut(checks, "<h2 id=\"gate\">")
			checks, _, _ = strings.Cut(checks, `<section id="log">`)
			testkit.Contains(t, part, checks, "exited 1", firstError)
		}
		r.Ralph("logs", "--run", run, "--attempt=1", "wall").Want(0, firstError)
		top, _, _ := strings.Cut(r.Ralph("report", "--html", run).Stdout, "<h2>Timeline")
		testkit.Contains(t, "the top of the report", top, "Step wall failed", firstError)
	}
}

func TestABrokenStepIsAFailureInEveryView(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan("1. Make ´id: a´ ´run: touch a´ ´accept: ls a´\n2. Go on ´run: touch b´\n" +
		"3. Further ´run: touch c´\n4. Remove ´run: rm a´")
	r.Ralph("run", plan).Want(1, "Step a is broken, and not verified", "3 landed, 1 broken", "--redo a")
	r.Ralph("logs", "a").Want(0, "on the run's last commit")
	r.Ralph("evidence", "a").Want(0, "is completed, and not verified", "exited")
	r.Ralph("report").Want(0, "**broken**")
	r.Ralph("report", "--junit").Want(0, `failures="1"`)
	r.Ralph("report", "--html").Want(0, "Step a is broken")
	r.Ralph("run", plan, "--redo", "a").Want(0)
}

func TestTheHTMLReportListsEveryFileOfACutDiff(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", r.Plan("- Fill ´run: seq 90000 >big; seq 7 >later´")).Want(0)
	r.Ralph("report", "--html").Want(0, "+90000", "<code>later</code>", "+7", "There is no room")
}
