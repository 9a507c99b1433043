package core

import (
	"path/filepath"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestCleaningOldRuns(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	const landed = "- A ´run: echo >>$SCRATCH/a; echo a >>a´\n"
	done := r.Ralph("run", "--json", r.Plan(landed)).Want(0).JSON().Run
	r.Write(r.Note("other.md"), "- B `run: touch b` `accept: false`\n")
	failed := r.Ralph("run", "--json", "--attempts=1", r.Note("other.md")).Want(1).JSON()
	r.Git("branch", "topic")
	unnamed := r.Ralph("gate", "--json", "--gate=true", "topic").Want(0).JSON().Run
	r.Config(`setup = "test ! -e $SCRATCH/refuse"`)
	r.Write(r.Note("refuse"), "")
	r.Ralph("run", "--allow-red-base", r.Plan("- C ´run: touch c´\n")).Want(2)
	r.Sh("rm $SCRATCH/refuse")

	for _, age := range []string{"soon", "-1h", "1d-1h", "d", "999999d", ""} {
		r.Ralph("clean", "--older-than="+age).Want(2, "such as 30d")
	}
	r.Ralph("clean", "--older-than=30d", "--force").Want(0, "records of 0 runs", failed.Step("1.1").Branch)
	r.Ralph("clean", "--older-than=0d").Want(0, "records of 3 runs", "Kept 1 old run", failed.Run)
	testkit.Equal(t, "folders of runs", r.Sh("ls "+filepath.Join(r.Home, "runs")), failed.Run)
	testkit.Equal(t, "the latest run", r.Ralph("status", "--json").Want(0).JSON().Run, failed.Run)
	r.Ralph("status", unnamed).Want(2, "has no run")
	r.Ralph("retry", "--run", done, "1.1").Want(2, "has removed its records")
	r.Ralph("diff", "1.1").Want(0, "b/b")

	r.Ralph("run", r.Plan(landed)).Want(0, "Nothing to do")
	r.Ralph("run", "--json", r.Plan(landed+"- D ´run: touch d´\n")).Want(0).JSON().Outcomes("landed landed")
	testkit.Equal(t, "runs of the landed step", r.Count("a"), 1)

	r.Ralph("clean", "--older-than=0s", "--force").Want(0, "records of 2 runs")
	r.Ralph("list").Want(0, "no runs yet")
}
