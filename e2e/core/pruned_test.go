package core

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// The objects are deleted as `git gc --prune=now` does it, when it has looked before their branch was there.
func TestWorkThatGitHasPrunedIsDoneAgain(t *testing.T) {
	t.Parallel()
	for name, object := range map[string]string{"its commit": "", "its tree": "^{tree}", "a file": ":a"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			held := r.Ralph("run", "--json", "--hold", r.Plan(counted("a", "test -s a"))).Want(3).JSON().Step("1.1")
			id := r.Git("rev-parse", held.Snapshot+object)
			r.Sh("rm -f .git/objects/" + id[:2] + "/" + id[2:])
			r.Ralph("resume").Want(3, "git has lost")
			r.Ralph("approve", "1.1").Want(0)
			testkit.Equal(t, "what ran", runs(r), "a a")
			r.Git("fsck", "--full")
		})
	}
}

func TestAPruneDuringTheGateLosesNothing(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	gate := "test ! -e a || { touch $SCRATCH/began; " + testkit.Until("go") + "; }"
	p := r.Start("run", "--gate", gate, r.Plan(counted("a", "true")))
	r.AwaitNote("began")
	r.Git("gc", "--quiet", "--prune=now")
	r.Write(r.Note("go"), "")
	p.Wait().Want(0)
	testkit.Equal(t, "the files", filesOnMain(r), "a")
	r.Git("fsck", "--full")
}
