package core

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func planOf(steps ...string) string {
	return strings.ReplaceAll("# Plan\n"+strings.Join(steps, ""), "´", "`")
}

func renameFolder(r *testkit.Repo) {
	r.Sh(`mv "$PWD" "$PWD-renamed"`)
	r.Dir += "-renamed"
}

func deleteState(r *testkit.Repo) { r.Sh(`chmod -R u+w "$RALPH_HOME"; rm -rf "$RALPH_HOME"`) }

func TestFinishedStepsAreKnownByTheirTrailers(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]func(*testkit.Repo){
		"a renamed folder":       renameFolder,
		"a deleted state folder": deleteState,
		"a second clone": func(r *testkit.Repo) {
			r.Git("clone", "--quiet", ".", r.Dir+"-clone")
			r.Dir += "-clone"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := counted("a", "test -e a")
			r := testkit.New(t, "plan.md", planOf(a, counted("b", "true")))
			r.Ralph("run", "plan.md").Want(0)
			runs(r)
			move(r)
			r.Write("plan.md", planOf(counted("new", "true"), a, counted("b", "test -s b")))
			r.Ralph("run", "--json", "plan.md").Want(0).JSON().Outcomes("landed landed unchanged")
			r.Ralph("run", "plan.md").Want(0, "Nothing to do")
			testkit.Equal(t, "what ran", runs(r), "new")
		})
	}
}

func TestWhatTrailersDoNotStandFor(t *testing.T) {
	t.Parallel()
	plan := planOf(counted("a", "true"), counted("b", "true"), counted("c", "true"))
	r := testkit.New(t, "plan.md", plan, "other.md", plan)
	run := r.Ralph("run", "--json", "plan.md").Want(0).JSON()
	r.Ralph("undo", "1.1").Want(0)
	r.Git("revert", "--no-edit", run.Step("1.2").Commit)
	runs(r)
	deleteState(r)
	r.Ralph("run", "--redo=1.3", "plan.md").Want(0, "step 1.2 landed in run "+run.Run+" and was reverted")
	testkit.Equal(t, "the undone step and the redone one", runs(r), "a c")
	r.Ralph("run", "other.md").Want(0)
	testkit.Equal(t, "another plan", runs(r), "a b c")
}

func TestARunDoesNotGoOnWithWhatAnotherCloneHasLanded(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "plan.md", planOf(strings.Replace(counted("a", "true"), "\n", " [approval]\n", 1)))
	other := *r
	other.Dir += "-clone"
	r.Git("clone", "--quiet", ".", other.Dir)
	r.Ralph("run", "plan.md").Want(3)
	other.Ralph("run", "plan.md").Want(3)
	other.Ralph("approve", "1.1").Want(0)
	r.Git("pull", "--quiet", other.Dir, "main")
	r.Ralph("approve", "1.1").Want(2, "another clone has landed step 1.1")
	r.Ralph("run", "plan.md").Want(0)
	testkit.Equal(t, "what ran", runs(r), "a")
}

func TestRunsFollowARenamedFolder(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "plan.md", planOf("- Held ´run: touch held´ [hold]\n", "- Mine ´run: false´\n"))
	run := r.Ralph("run", "--json", "--attempts=1", "plan.md").Want(1).JSON()
	dir := take(r, "1.2")
	renameFolder(r)
	r.Ralph("list").Want(0, run.Run)
	r.Ralph("approve", "1.1").Want(3)
	r.Sh("cd " + dir + "; touch mine; git add mine")
	r.Ralph("submit", "--json", "1.2").Want(0).JSON().Outcomes("landed landed")
	r.Ralph("run", "plan.md").Want(0, "Nothing to do")
	r.Ralph("clean", "--force").Want(0)
	testkit.Equal(t, "worktrees", r.Sh("git worktree list | wc -l | xargs"), "1")
}

func TestATaskIsKnownWhateverItsSubtasksSay(t *testing.T) {
	t.Parallel()
	const tasks = `{"master": {"tasks": [{"id": 1, "title": "Log", "status": "pending", "dependencies": [],
		"subtasks": [{"id": 1, "title": "First", "status": "pending"}]}]}}`
	r := testkit.New(t, "tasks.json", tasks)
	r.Agent("mine", "echo x >>log; echo done")
	r.Ralph("run", "tasks.json").Want(0)
	r.Write("tasks.json", strings.Replace(tasks, `"pending"}`, `"done", "updatedAt": "2026-01-01"}`, 1))
	r.Ralph("run", "tasks.json").Want(0, "Nothing to do")
}
