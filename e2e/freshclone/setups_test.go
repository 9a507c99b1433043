package freshclone

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestTwelveStepsRunSetupOnceForEachBatchAndTwiceOnTheBase(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(`setup = ['test ! -d .git || echo >>"$SCRATCH/setups"']` + "\n" + `gate = ["true"]`)
	r.Config("check_jobs = 1\ncheck_retries = 0")
	// Like a real one, the agent takes longer than its proof.
	r.Agent("agent", testkit.Until("tried-$RALPH_STEP")+`; touch "file-$RALPH_STEP"; echo Done.`)
	var plan strings.Builder
	for i := range 12 {
		after := "none"
		if i >= 6 {
			after = "s0, s1, s2, s3, s4, s5"
		}
		fmt.Fprintf(&plan, "- Step %d ´id: s%[1]d´ ´after: %s´ ´accept: touch $SCRATCH/tried-s%[1]d; test -e file-s%[1]d´\n", i, after)
	}
	r.Ralph("run", "--jobs=6", r.Plan(plan.String())).Want(0, "12 landed")
	batches := len(targetHistory(r)) - 1
	setups := r.Count("setups")
	t.Logf("%d set-ups for %d batches", setups, batches)
	if setups > 2+batches {
		t.Fail()
	}
}
