package released

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// The runs of one folder go on one after another, so most also meet a target that has moved.
func TestWaitingRunsOf0ad050bGoOn(t *testing.T) {
	t.Parallel()
	r, f := restoreFrom(t, "0ad050b")
	f.checkViews(r)

	ralph(r, "approve", "--json", "--run", f.IDs["held"], "1.1").Want(0).JSON().Outcomes("landed landed")
	doneOnce(r, "draft", "printed")

	doubted := ralph(r, "approve", "--json", "--run", f.IDs["doubted"], "1.1").Want(0).JSON().Outcomes("landed")
	testkit.Equal(t, "the doubt", string(doubted.Step("1.1").Doubts[0].Kind), "edited-checks")
	doneOnce(r, "weakened")

	ralph(r, "submit", "--json", "--run", f.IDs["taken"], "1.1").Want(0).JSON().Outcomes("landed landed")
	testkit.Equal(t, "the person's edit", r.Git("show", "main:by-hand"), "finished")
	doneOnce(r, "after")
}

func TestAStepThat0ad050bHasUndoneIsDoneAgain(t *testing.T) {
	t.Parallel()
	r, _ := restoreFrom(t, "0ad050b")
	testkit.Equal(t, "the undone file is there", r.Exists("regretted"), false)
	ralph(r, "run", planPath(r, "undone")).Want(0)
	testkit.Equal(t, "the undone file", r.Git("show", "main:regretted"), "regretted")
	doneOnce(r, "kept")
}

func TestKilledRunsOf0ad050bGoOn(t *testing.T) {
	t.Parallel()
	r, f := restoreFrom(t, "0ad050b")
	r.Write(r.Note("go"), "")

	ralph(r, "resume", "--json", f.IDs["killed"]).Want(0).JSON().Outcomes("landed landed")
	doneOnce(r, "first", "slow")
	halfIsSaved(r)

	// This one was killed while the clean room checked its merge.
	ralph(r, "resume", "--json", f.IDs["merging"]).Want(0).JSON().Outcomes("landed")
	doneOnce(r, "merging")

	// This one had moved the target, and had not yet stored that.
	ralph(r, "run", "--json", planPath(r, "landing")).Want(0).JSON().Outcomes("landed landed")
	doneOnce(r, "landing", "onward")
}

func TestThePoolOf0ad050bIsCleaned(t *testing.T) {
	t.Parallel()
	r, f := restoreFrom(t, "0ad050b")
	ralph(r, "clean").Want(0)
	testkit.Equal(t, "the checkout and the taken worktree", r.Sh("git worktree list | wc -l"), "2")
	halfIsSaved(r)
	ralph(r, "diff", "--run", f.IDs["held"], "1.1").Want(0, "+draft")
}
