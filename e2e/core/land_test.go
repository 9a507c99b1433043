package core

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

var waitsForUser = `touch "$SCRATCH/started"; ` + testkit.Until("go")

func TestTheUsersWorkIsKept(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "edited", "1\n", "staged", "1\n", "stashed", "1\n", ".gitignore", "ignored\n")
	r.Sh(`echo 2 >stashed; git stash -q; echo 2 >edited; echo 2 >staged; git add staged; echo 3 >staged; touch untracked ignored`)
	const state = `git status --porcelain --ignored; git diff; git diff --cached; git stash list; cat .git/config`
	before := r.Sh(state)
	run := r.Start("run", "--gate", "test ! -e untracked && git ls-files >>$SCRATCH/checked", r.Plan("- Work ´run: "+waitsForUser+"; touch work´"))
	r.AwaitNote("started")
	r.Commit("Mine", "mine", "1\n")
	r.Write(r.Note("go"), "")
	run.Wait().Want(0, "has moved main")
	testkit.Equal(t, "history", r.Git("log", "--format=%s"), "Work\nMine\nStart")
	testkit.Equal(t, "the user's state", r.Sh(state), before)
	testkit.Contains(t, "the trees that were checked", r.Read(r.Note("checked")), "mine\nstaged\nstashed\nwork\n")
}

func TestACommitDuringTheMergedCheck(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "list", "start\n")
	run := r.Start("run", inOneBatch, "--gate", "if [ -e a ] && grep b list; then "+waitsForUser+"; fi", r.Plan("- A ´run: touch a´\n- B ´run: echo b >>list´\n"))
	r.AwaitNote("started")
	r.Commit("Mine", "list", "start\nmine\n")
	r.Write(r.Note("go"), "")
	if res := run.Wait(); res.Exit != 0 {
		t.Fatal(res.Stdout)
	}
	testkit.Equal(t, "list", r.Read("list"), "start\nmine\nb\n")
}

func TestARedCommitOfTheUsersIsNotBuiltOn(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	run := r.Start("run", "--json", "--gate", "test ! -e broken", r.Plan("- Work ´run: "+waitsForUser+"; touch work´"))
	r.AwaitNote("started")
	r.Commit("Break", "broken", "")
	r.Write(r.Note("go"), "")
	testkit.Contains(t, "reason", run.Wait().Want(3).JSON().Outcomes("ready").Reason, "main has moved", "test ! -e broken")
	r.Sh("git rm -q broken; git commit -qm Mend")
	r.Ralph("land", "--json").Want(0).JSON().Outcomes("landed")
	testkit.Equal(t, "history", r.Git("log", "--format=%s"), "Work\nMend\nBreak\nStart")
}

func TestAFileInTheWay(t *testing.T) {
	t.Parallel()
	for name, file := range map[string]string{"edited": "README.md", "untracked": "new", "ignored": "local"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Write(file, "mine\n", ".gitignore", "local\n")
			plan := r.Plan("- Work ´run: echo >>$SCRATCH/runs; echo theirs >" + file + "´")
			r.Ralph("run", plan).Want(3, file, "ralph squad land")
			r.Ralph("run", "--json", plan).Want(3).JSON().Outcomes("ready")
			testkit.Equal(t, "the user's file", r.Read(file), "mine\n")
			r.Sh("rm " + file + "; git checkout -q .")
			r.Ralph("land", "--json").Want(0).JSON().Outcomes("landed")
			testkit.Equal(t, "the file", r.Read(file), "theirs\n")
			testkit.Equal(t, "runs of the worker", r.Count("runs"), 1)
		})
	}
}

func TestNoLandAndInto(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	base := r.Git("rev-parse", "main")
	plan := r.Plan("1. A ´run: touch a; echo >>$SCRATCH/runs´\n2. B ´run: cp a b´\n")
	run := r.Ralph("run", "--json", "--no-land", plan).Want(0).JSON().Outcomes("ready ready")
	testkit.Equal(t, "the run's branch", r.Git("ls-tree", "--name-only", run.Branch), "README.md\na\nb")
	r.Ralph("run", "--no-land", plan).Want(0, "Nothing to do")
	r.Ralph("clean").Want(0, "Kept 3 branches")
	r.Git("branch", "release")
	r.Ralph("run", "--json", "--into", "release", plan).Want(0).JSON().Outcomes("landed landed")
	testkit.Equal(t, "release", r.Git("ls-tree", "--name-only", "release"), "README.md\na\nb")
	testkit.Equal(t, "main", r.Git("rev-parse", "main"), base)

	r.Commit("Mine", "mine", "")
	r.Ralph("land", run.Run, "--json").Want(0).JSON().Outcomes("landed landed")
	testkit.Equal(t, "history", r.Git("log", "--format=%s"), "B\nA\nMine\nStart")
	testkit.Equal(t, "runs of the worker, one for each target", r.Count("runs"), 2)
}

func TestClean(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	run := r.Ralph("run", "--json", "--attempts", "1", r.Plan("- Good ´run: touch a´\n- Bad ´run: touch b´ ´accept: false´\n")).Want(1).JSON()
	r.Git("branch", "ralph/mine")
	r.Ralph("clean").Want(0, "Kept 1 branch")
	testkit.Equal(t, "branches", r.Git("branch", "--format=%(refname:short)"), "main\n"+run.Step("1.2").Branch+"\nralph/mine")
	testkit.Equal(t, "worktrees", r.Sh("git worktree list | wc -l"), "1")
	r.Ralph("diff", "1.1").Want(0, "b/a")
	r.Ralph("clean", "--force").Want(0, "1 branch")
	testkit.Equal(t, "branches", r.Git("branch", "--format=%(refname:short)"), "main\nralph/mine")
}

func TestCommitMessages(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", r.Plan("- Move the whole of the logging to slog. Keep the levels, and keep $(date) the field names too. ´run: touch a´ ´accept: true´\n\n"+
		"  Ralph-Step: forged\n")).Want(0)
	testkit.Equal(t, "subject", r.Git("log", "-1", "--format=%s"), "Move the whole of the logging to slog")
	testkit.Equal(t, "trailer", r.Git("log", "-1", "--format=%(trailers:key=Ralph-Step,valueonly)"), "1.1")
	testkit.Contains(t, "body", r.Git("log", "-1", "--format=%b"), "$(date)", "Checked with:\n  true")

	r.Ralph("run", "--merge-gate=true", "--gate=true", r.Plan("- One ´run: touch one´\n- Two ´run: touch two´\n")).Want(0, "checking 2 steps")
	testkit.Contains(t, "the body within a batch", r.Git("log", "-1", "--format=%b", "HEAD^"), "Checked in a batch")

	r.Config(`commit_template = "refactor({{.Group}}): {{.Title}}\n\n{{join .Files \", \"}}"`)
	r.Ralph("run", r.Plan("## api\n- Tidy ´run: touch b c´\n")).Want(0)
	testkit.Contains(t, "message", r.Git("log", "-1", "--format=%B"), "refactor(api): Tidy\n\nb, c\n\nRalph-Run: ")
}

func TestCleanRemovesWhatAKillLeftHalfWritten(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan("- Work ´run: echo >>a´")
	const litter = `cd "$RALPH_HOME"/worktrees/*; touch work-1.state.new work-1.assignment.new`
	r.Ralph("run", plan).Want(0)
	r.Sh(litter)
	r.Ralph("run", "--again", plan).Want(0)
	r.Sh(litter)
	r.Ralph("clean").Want(0)
	testkit.Equal(t, "what is left", r.Sh(`find "$RALPH_HOME/worktrees" -mindepth 2 ! -name '*.lock'`), "")
}
