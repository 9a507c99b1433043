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
	r.Ralph("gate", "f/*", gate, "--json").Want(0).JSON().Outcomes("landed landed")
	r.Git("merge-base", "--is-ancestor", "f/1", "main")
}

func TestGoodBranchesCostOneRunOfTheGateAndMergedOnesNone(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	branches(r, "f/1", "touch 1", "f/2", "touch 2", "f/3", "touch 3")
	const counting = "--gate=echo >>$SCRATCH/gates"
	r.Ralph("gate", "f/*", counting).Want(0, "3 landed")
	again := r.Ralph("gate", "f/1", counting, "--json").Want(0).JSON().Outcomes("unchanged")
	testkit.Equal(t, "verified, on a commit that has passed", again.Steps[0].Verified, true)
	r.Commit("Mine", "mine", "")
	again = r.Ralph("gate", "f/1", counting, "--json").Want(0).JSON().Outcomes("unchanged")
	testkit.Equal(t, "verified, on one that nothing has checked", again.Steps[0].Verified, false)
	testkit.Equal(t, "runs of the gate", r.Count("gates"), 1)
}

func TestABranchThatCannotBeCheckedOutStopsNoOther(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	branches(r, "good", "touch good")
	r.Sh(`export GIT_INDEX_FILE=$SCRATCH/index; git read-tree main
git update-index --add --cacheinfo 100644,$(git rev-parse main:README.md),$(printf %0300d 0)
git branch bad $(git commit-tree -p main -m Bad $(git write-tree))`)
	r.Ralph("gate", "good", "bad", gate, "--json").Want(1).JSON().Outcomes("landed failed")
}
