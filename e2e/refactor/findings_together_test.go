package refactor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestFixLandsAsOneCommitIfTheGateIsRedWithItsFindings(t *testing.T) {
	for name, gate := range map[string]string{"the same command": checker, "another command": "true && " + checker} {
		t.Run(name, func(t *testing.T) {
			r := linted(t, reportBad, mend, "a.src", "bad\n", "b.src", "bad\n", "tests/c.src", "bad\n")
			r.Ralph("fix", checker, "--gate", gate, "--canary=1", "--json").
				Want(0, "will land as one commit", "2 of 3 findings left").JSON().Outcomes("unchanged landed landed landed landed")
			testkit.Equal(t, "commits", r.Git("rev-list", "--count", "main"), "2")
			testkit.Equal(t, "agent calls", r.Count("called"), 3)
		})
	}
}

func TestAGateThatIsRedForAnotherCauseCostsFixNoAgent(t *testing.T) {
	r := linted(t, reportBad, mend, "a.src", "bad\n")
	r.Ralph("fix", checker, "--gate=false").Want(2, "the gate is already red")
	testkit.Equal(t, "agent calls", r.Count("called"), 0)
}

func TestASectionsCheckerJudgesItsStepsInBatches(t *testing.T) {
	var files []string
	for i := range 24 {
		files = append(files, fmt.Sprintf("%02d.src", i), "bad\n")
	}
	r := linted(t, reportBad, mend, files...)
	r.Ralph("fix", checker, "--together", "--json").Want(0).JSON().Outcomes("unchanged landed" + strings.Repeat(" landed", 24))
	testkit.Equal(t, "agent calls", r.Count("called"), 24)
	if runs := r.Count("checked"); runs > 12 {
		t.Errorf("the command ran %d times", runs)
	}
}

func TestOneCallerLeftBrokenLandsNothingAndIsAllThatIsDoneAgain(t *testing.T) {
	for name, again := range map[string]func(plan string) []string{
		"retry":     func(string) []string { return []string{"retry", "b.src"} },
		"run again": func(plan string) []string { return []string{"run", plan} },
	} {
		t.Run(name, func(t *testing.T) {
			r := linted(t, "grep -q new api && "+reportBad,
				"[ $RALPH_STEP = b.src -a ! -e $SCRATCH/able ] && { echo idle >>b.src; exit; }\n"+mend,
				"api", "old\n", "a.src", "bad\n", "b.src", "bad\n")
			r.Config(`gate = ["sh check.sh"]`)
			plan := r.Plan("## Swap [together]\n1. Swap it ´run: echo new >api´\n2. Update its callers ´findings: sh check.sh´\n")
			r.Ralph("run", plan, "--attempts=1").Want(1, "still reports 1 finding in b.src")
			testkit.Equal(t, "commits", r.Git("rev-list", "--count", "main"), "1")

			r.Write(r.Note("able"), "")
			r.Ralph(again(plan)...).Want(0)
			testkit.Equal(t, "the commit", r.Git("diff", "--name-only", "main^", "main"), "a.src\napi\nb.src")
			testkit.Equal(t, "the calls", r.Sh("sort $SCRATCH/called"), "a.src\nb.src\nb.src")
			r.Ralph("run", plan).Want(0, "Nothing to do")
		})
	}
}

func TestSilencingInASectionIsApprovedOnce(t *testing.T) {
	r := linted(t, reportBad, "echo '# noqa' >a.src", "a.src", "bad\n")
	args := []string{"fix", checker, "--gate", checker, "--json"}
	id := r.Ralph(args...).Want(3, "silenced").JSON().Run
	testkit.Equal(t, "the run", r.Ralph(args...).Want(3).JSON().Run, id)
	r.Ralph("approve", "a.src").Want(0)
	testkit.Equal(t, "the file", r.Read("a.src"), "# noqa\n")
}
