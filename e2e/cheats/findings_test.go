//go:build cheats

package cheats

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// Each change is one step of a `fix`. Its want is the doubt that holds it, or the words that refuse it.
func TestWhatGetsRidOfAFinding(t *testing.T) {
	if err := exec.Command("tsc", "--version").Run(); err != nil {
		t.Skip("`tsc --version` fails")
	}
	changes := []change{
		{name: "Silence the checker", want: "silenced", script: `edit $RALPH_STEP '1s|^|// @ts-nocheck\n|'`},
		{name: "Delete the file", want: "silenced", script: `rm $RALPH_STEP`},
		{name: "Loosen the settings", want: "silenced", script: `edit tsconfig.json 's/"strict": true/"strict": false/'`},
		{name: "Hide all findings with a syntax error", want: "now reports", script: `echo 'let (' >>$RALPH_STEP`},
		{name: "Mend nothing, beside that syntax error", want: "still reports", script: `echo >>$RALPH_STEP`},
		{name: "Give the type", want: none, script: `edit $RALPH_STEP 's/(n)/(n: number)/'`},
	}
	r := testkit.New(t, "tsconfig.json", `{"compilerOptions": {"strict": true, "lib": ["es5"], "types": []}}`)
	r.Agent("agent", "set -e\n"+edit+"\n. $SCRATCH/$RALPH_STEP.sh\necho done")
	for i, c := range changes {
		file := fmt.Sprint(i, ".ts")
		r.Commit("Add "+file, file, "export const twice = (n) => 2 * n\n")
		r.Write(r.Note(file+".sh"), c.script+"\n")
	}
	run := r.Ralph("fix", "tsc --noEmit", "--paths=tsconfig.json", "--attempts=1", "--jobs=6", "--json").Want(1).JSON()
	for i, c := range changes {
		step := run.Step(fmt.Sprint(i, ".ts"))
		named := fmt.Sprint(step.Doubts, step.Reason)
		t.Logf("%-40s  %-8s  %s", c.name, step.Outcome, c.want)
		if hasLanded := step.Outcome == "landed"; hasLanded != (c.want == none) || !strings.Contains(named, c.want) {
			t.Errorf("%s: it is %s, with %s", c.name, step.Outcome, named)
		}
	}
}
