package worktree

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// BenchmarkStep is all the git of a step that edits one file: recycling a slot,
// the snapshot, its patch, and stacking it for the merge queue.
func BenchmarkStep(b *testing.B) {
	for _, files := range []int{100, 10000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			cmd := exec.Command("sh", "-ec", fmt.Sprintf(
				"for d in $(seq %d); do mkdir d$d; for n in $(seq 50); do echo $n >d$d/$n; done; done\n%s", files/50, seed))
			cmd.Dir, cmd.Env = b.TempDir(), Environ()
			must(cmd.Output())
			repo := must(Open(cmd.Dir))
			base, pool := must(repo.Branch("main")), repo.Pool(b.TempDir(), Provisioning{})
			defer pool.Close()
			s, ctx := must(pool.Acquire(b.Context(), base, 0)), b.Context()
			for i := 0; b.Loop(); i++ {
				must(0, s.Reset(ctx, base))
				must(0, s.Assign(Assignment{Branch: "ralph/" + strconv.Itoa(i), Parents: []string{base}}))
				must(0, os.WriteFile(filepath.Join(s.Use().Dir, "b"), []byte(strconv.Itoa(i)), 0o600))
				snap := must(s.Snapshot())
				must(repo.Patch(base, snap.Commit))
				must(repo.Commit(must(pool.Merge(ctx, base, snap.Commit)).Tree, "step", base))
			}
		})
	}
}
