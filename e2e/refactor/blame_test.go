package refactor

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestARedBaseHidesNoBadBranch(t *testing.T) {
	t.Parallel()
	for outcomes, order := range map[string][]string{
		"landed failed landed": {"fix", "bad", "good"},
		"failed landed landed": {"bad", "good", "fix"},
	} {
		t.Run(outcomes, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			branches(r, "fix", "touch mended", "bad", "touch broken", "good", "touch good")
			args := append([]string{"gate", "--json", "--allow-red-base", "--gate=test -e mended -a ! -e broken"}, order...)
			run := r.Ralph(args...).Want(1).JSON().Outcomes(outcomes)
			testkit.Contains(t, "the reason", run.Step("bad").Reason, "it breaks the gate again")
		})
	}
}

func TestABranchThatALaterOneMendsHasNotFailed(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	branches(r, "f/1", "touch one broken")
	r.Sh(`git switch -qc f/2 f/1; git rm -q broken; git commit -qm Mend; git switch -q main`)
	r.Ralph("gate", "f/*", gate, "--json").Want(0).JSON().Outcomes("unchanged landed")
	r.Git("merge-base", "--is-ancestor", "f/1", "main")
}
