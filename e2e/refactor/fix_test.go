package refactor

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestAnAgentsFixIsACommitOfItsOwn(t *testing.T) {
	for name, c := range map[string]struct{ meanwhile, resolves, shared string }{
		"merges cleanly":       {"0\n", "true", "1\n"},
		"conflicts":            {"2\n", "echo 12 >shared", "12\n"},
		"conflicts, is pruned": {"2\n", "rm shared", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, "shared", "0\n")
			branches(r, "feat", "echo 1 >shared; echo assertion >broken")
			r.Commit("Meanwhile", "later", "", "shared", c.meanwhile)
			r.Agent("agent", "rm broken; "+c.resolves)
			r.Ralph("gate", "feat", gate, "--fix").Want(0)
			testkit.Equal(t, "the fix", r.Git("show", "--format=%s", "--name-status", "main"), "Fix feat\n\nD\tbroken")
			testkit.Equal(t, "what is merged", r.Git("rev-parse", "main^^2"), r.Git("rev-parse", "feat"))
			testkit.Equal(t, "the resolution", r.Read("shared"), c.shared)
			patch := r.Ralph("diff", "feat").Want(0, "deleted file", "# -assertion").Stdout
			r.Ralph("evidence", "feat").Want(0, "The fix", "  broken")
			r.Ralph("evidence", "feat", "--json").Want(0, "-assertion")
			r.Ralph("report").Want(0, "the fix", "changed `broken`")
			r.Ralph("report", "--html").Want(0, "-assertion")
			r.Ralph("clean").Want(0)
			testkit.Equal(t, "our branches", r.Git("branch", "--list", "ralph/*"), "")
			r.Write(r.Note("patch"), patch)
			r.Sh(`git switch -q --detach main~2; git apply --index "$SCRATCH/patch"`)
			testkit.Equal(t, "the patch", r.Git("write-tree"), r.Git("rev-parse", "main^{tree}"))
		})
	}
}
