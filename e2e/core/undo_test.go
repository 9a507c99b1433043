package core

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// racingPlan returns steps of which some append to one file, and so land out of the plan's order.
func racingPlan(rng *rand.Rand) string {
	var plan strings.Builder
	for section := range 1 + rng.IntN(2) {
		fmt.Fprintf(&plan, "## Section %d\n", section)
		for step := range 2 + rng.IntN(3) {
			name := fmt.Sprintf("s%d%d", section, step)
			work := []string{"echo NAME >>list´ ´accept: grep NAME list", "echo NAME >>list", "echo NAME >NAME´ ´accept-file: NAME"}
			fmt.Fprintf(&plan, "- Add %s ´run: %s´\n", name, strings.ReplaceAll(work[rng.IntN(len(work))], "NAME", name))
		}
	}
	if rng.IntN(2) == 0 {
		plan.WriteString("## Last\n- Only check ´run: true´ ´accept: cat list s00 2>/dev/null | grep s00´\n")
	}
	return plan.String()
}

func TestAnUnrelatedCommitNeverBlocksLandingAndUndoGivesTheBase(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, "list", "start\n")
			r.Ralph("run", "--no-land", "--jobs=8", r.Plan(racingPlan(rand.New(rand.NewPCG(seed, 0))))).Want(0)
			r.Commit("Unrelated", "unrelated", "")
			base := r.Git("rev-parse", "main^{tree}")
			r.Ralph("land").Want(0)
			testkit.Equal(t, "nothing has landed", r.Git("rev-parse", "main^{tree}") == base, false)
			r.Ralph("undo").Want(0)
			testkit.Equal(t, "the tree", r.Git("rev-parse", "main^{tree}"), base)
		})
	}
}

func TestAStepIsNotUndoneUntilItsUndoLands(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", r.Plan("- A ´id: a´ ´run: echo 1 >a´\n")).Want(0)
	r.Write("a", "mine\n")
	r.Ralph("undo", "--json").Want(3).JSON().Outcomes("landed ready")
	r.Git("checkout", "a")
	testkit.Equal(t, "undone", r.Ralph("land", "--json").Want(0).JSON().Step("a").Undone, true)
}
